"""Which options the real examples bear out, and which they contradict.

An option's votes are taken out of the tuned grammar, and put back at its written share. So one that
has only lost its share to a better one does no harm here.
"""

from math import log
from typing import Literal

import torch
from attrs import frozen
from torch import Tensor
from torch.nn.functional import pad

from genc.compiler.example import Example
from genc.runtime.tuning.ballots import Ballots, chance, summed
from genc.runtime.tuning.objective import USUAL_SHARE, Objective

BAR = log(3)
"""The evidence that a verdict needs."""

_FEWEST_USES, _MOST_OPTIONS, _MOST_ANSWERS = 8, 1000, 3000

_SLIGHT_ON_ANSWER, _SLIGHT, _SLIGHT_PER_SHARE = 0.02, 0.05, 0.4
"""Slight changes to many real examples add up to a sum that shows only skew, so they are left out.
Over all its answers an option makes larger ones, and more so the more of the votes it has."""

_TYPICAL, _TYPICAL_LEAD = 0.8, 1 / 3
"""An option is tested on an answer that this share of its examples give, and so much less of the
rest. A rule that only holds a wrong branch among right ones does not settle the answer."""


@frozen
class Finding:
    """What the real examples say of one option."""

    evidence: float
    """log((helped + 1) / (misled + 1)). These count real examples, each by how far the option
    moves the chance of its right answer."""
    verdict: Literal["helped", "hurt"] | None = None
    generated: Example | None = None
    """With a verdict: one of the option's examples."""
    real: Example | None = None
    """The real example that this one helps or misleads most."""


@frozen
class _Effects:
    """A row for each test of an option, and a column for each held-out example."""

    options: Tensor
    questions: Tensor
    answers: Tensor
    """The answer whose votes were put back, or -1 for all."""
    helped: Tensor
    misled: Tensor

    @property
    def evidence(self) -> Tensor:
        return _evidence(self.helped, self.misled)


def findings(objective: Objective, point: Tensor) -> dict[int, Finding]:
    """By option number, for the options that the pool uses often enough to judge."""
    trial = _Trial(objective, point)
    found: dict[int, Finding] = {}

    def judge(suspects: Tensor) -> tuple[int | None, Tensor]:
        """Names the worst of them, if any hurts. Also returns the others that seem to."""
        effects = trial.effects(suspects)
        overall = trial.overall(effects)
        found.update((option, Finding(float(overall[option]))) for option in suspects.tolist())
        guilty = (effects.evidence <= -BAR) & (overall[effects.options] < BAR)
        if not guilty.any():
            return None, suspects[:0]
        # Options that go with a wrong one share its harm. It has the most for its size.
        harm = effects.misled.sum(1).square() / trial.mass()[effects.options]
        worst = int(harm.masked_fill(~guilty, -1).argmax())
        option = int(effects.options[worst])
        found[option] = trial.finding(effects, worst, float(effects.evidence[worst]))
        return option, torch.unique(effects.options[guilty & (effects.options != option)])

    suspects, named = torch.arange(len(trial.options)), list[int]()
    while len(suspects):
        option, suspects = judge(suspects)
        named += [] if option is None else [option]
        trial.leave_out(named)
    # A common option may have done its harm only along with a rarer one that is named too.
    for option in sorted(named, key=lambda option: -int(trial.users[option].sum())):
        trial.leave_out([other for other in named if other != option])
        if judge(torch.tensor([option]))[0] is None:
            named.remove(option)
    trial.leave_out(named)

    helpful = [option for option, finding in found.items() if finding.evidence >= BAR]
    if helpful:
        effects = trial.effects(torch.tensor(helpful))
        for option in helpful:
            best = int((effects.helped.sum(1) * (effects.options == option)).argmax())
            found[option] = trial.finding(effects, best, found[option].evidence)
    return {int(trial.options[option]): finding for option, finding in found.items()}


class _Trial:
    """Options are numbered by their place in `options`."""

    def __init__(self, objective: Objective, point: Tensor) -> None:
        self.objective, pool = objective, objective.pool
        self.examples = [*objective.setting.real, *pool.examples]
        self.options, used = pool.common_options(_FEWEST_USES, _MOST_OPTIONS)
        self.users = pad(used, (len(objective.setting.real), 0))
        self.weights = self._tuned = objective.weights(point, USUAL_SHARE)
        written, tuned = (pool.parameters.choices.log_odds(at) for at in (0 * point, point))
        self.restoring = (written - tuned)[self.options].clamp(min=0).exp().float()
        """What gives each option at least its written share of its site."""

    def mass(self) -> Tensor:
        return self.restoring * (self.users.float() @ self.weights)

    def leave_out(self, options: list[int]) -> None:
        self.weights = self._tuned.masked_fill(self.users[options].any(0), 0)

    def effects(self, options: Tensor) -> _Effects:
        questions = range(len(self.objective.ballots))
        parts = [part for question in questions for part in self._effects(question, options)]
        return _Effects(*(torch.cat(each) for each in zip(*parts, strict=True)))

    def overall(self, effects: _Effects) -> Tensor:
        """Each option's evidence from all its votes."""
        whole = effects.answers < 0
        sums = torch.zeros(len(self.options), effects.helped.shape[1])
        helped, misled = (
            sums.index_add(0, effects.options[whole], each[whole]).clamp(max=1)
            for each in (effects.helped, effects.misled)
        )
        return _evidence(helped, misled)

    def finding(self, effects: _Effects, row: int, evidence: float) -> Finding:
        helps = evidence > 0
        ballots = self.objective.ballots[int(effects.questions[row])]
        judge = int((effects.helped if helps else effects.misled)[row].argmax())
        rows = self.users[effects.options[row], ballots.voters]
        rows &= (ballots.given == effects.answers[row]) | (effects.answers[row] < 0)
        votes = ballots.votes[:, ballots.judges == judge] * self.weights[ballots.voters, None]
        agrees = ballots.given[:, None] == ballots.wanted[ballots.judges == judge]
        sway = (votes / (1 + votes.sum(0)) * (agrees == helps)).sum(1)
        example = self.examples[int(ballots.voters[sway.masked_fill(~rows, -1).argmax()])]
        shown = Example(example.text, example.target, example.spans)
        return Finding(evidence, "helped" if helps else "hurt", shown, self.examples[judge])

    def _effects(self, question: int, options: Tensor) -> list[tuple[Tensor, ...]]:
        ballots = self.objective.ballots[question]
        tested, answers = self._typical_answers(ballots, options)
        tests = [
            (options, torch.full_like(options, -1), self._whole_changes(question, options)),
            (tested, answers, self._answer_changes(question, tested, answers)),
        ]

        def counts(changes: Tensor) -> Tensor:
            sums = ballots.by_judge(changes.clamp(min=0), self.objective.setting.judges)
            return sums.clamp(max=1)

        return [
            (each, torch.full_like(each, question), answers, counts(changes), counts(-changes))
            for each, answers, changes in tests
        ]

    def _whole_changes(self, question: int, options: Tensor) -> Tensor:
        """What each option does to the chances of the true answers, against as many other votes.

        Otherwise a fault of the whole grammar would count against each common option.
        """
        real, generated = self.weights.tensor_split([len(self.objective.setting.real)])
        groups, users = self.users[options].nonzero().T
        restoring, mass = self.restoring[options, None], self.mass()[options, None]
        filling = 1 + mass / (generated.sum() - mass / restoring).clamp(min=0.01)
        present, absent = [], []
        for table in self.objective.tables[question]:
            own = summed(table, users, groups, len(options), self.weights[users])
            others = (generated @ table[len(real) :] - own).clamp(min=0)
            present.append(real @ table[: len(real)] + others + restoring * own)
            absent.append(real @ table[: len(real)] + filling * others)
        changes = self._changes(question, present, absent)
        slight = (_SLIGHT_PER_SHARE * mass / (mass + self.weights.sum())).clamp(min=_SLIGHT)
        return changes - changes.clamp(-slight, slight)

    def _answer_changes(self, question: int, options: Tensor, answers: Tensor) -> Tensor:
        """What each option's votes for one answer do to the chances of the true answers."""
        ballots = self.objective.ballots[question]
        chosen = self.users[options][:, ballots.voters] & (ballots.given == answers[:, None])
        groups, rows = chosen.nonzero().T
        votes = summed(
            ballots.votes, rows, groups, len(options), self.weights[ballots.voters[rows]]
        )
        owned = votes * (answers[:, None] == ballots.wanted), votes
        present, absent = [], []
        for table, own in zip(self.objective.tables[question], owned, strict=True):
            absent.append((self.weights @ table - own).clamp(min=0))
            present.append(absent[-1] + self.restoring[options, None] * own)
        changes = self._changes(question, present, absent)
        return changes.where(changes.abs() > _SLIGHT_ON_ANSWER, 0)

    def _changes(self, question: int, present: list[Tensor], absent: list[Tensor]) -> Tensor:
        base = self.objective.ballots[question].base
        return chance(present[0], present[1], base) - chance(absent[0], absent[1], base)

    def _typical_answers(self, ballots: Ballots, options: Tensor) -> tuple[Tensor, Tensor]:
        """A wrong slot is a small part of an option's votes, so its answer is tested alone."""
        gives = torch.zeros(len(self.examples), int(ballots.given.max()) + 1)
        gives[ballots.voters, ballots.given] = 1
        users = self.users[options].float()
        own, count = users @ gives, users.sum(1, keepdim=True)
        others = (gives.sum(0) - own) / (len(gives) - count)
        tested, answers = (own / count >= (others + _TYPICAL_LEAD).clamp(min=_TYPICAL)).nonzero().T
        kept = own[tested, answers].argsort(descending=True, stable=True)[:_MOST_ANSWERS]
        return options[tested[kept]], answers[kept]


def _evidence(helped: Tensor, misled: Tensor) -> Tensor:
    return helped.sum(1).log1p() - misled.sum(1).log1p()
