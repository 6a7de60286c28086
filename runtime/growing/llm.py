"""The user's language model writes rules, and held-out examples decide which are kept."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from math import inf
from pathlib import Path
from random import Random

from attrs import frozen

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.dsl.diagnostics import Diagnostic, GencError, error
from genc.runtime.card import language_card
from genc.runtime.endpoint import Endpoint
from genc.runtime.experiment.intervals import Estimate
from genc.runtime.growing.answers import Answers, Candidate
from genc.runtime.growing.editing import write_grown
from genc.runtime.growing.permissions import Permissions
from genc.runtime.growing.request import first_request, repair_request
from genc.runtime.growing.selection import select
from genc.runtime.growing.trial import Trial
from genc.runtime.tasks import Task, get_task
from genc.runtime.text.forms import comparison_key

Judge = Callable[[str], Sequence[float]]
"""From a spec's text, with paths as in the original, to the held-out loss of each training
example and then of each dev example. It should use the same seeds on every call."""

_REPAIRS = 2
_MOST_SHOWN = 150
_MOST_ERRORS = 40
_MOST_JUDGED = 12
_ENOUGH_DEV = 30
_LEAST_EVIDENCE = 5


@frozen
class Proposal:
    candidates: tuple[Candidate, ...]
    problems: tuple[Diagnostic, ...]
    """What was still wrong with the last answer. Those parts are left out."""
    unseen: tuple[int, ...]
    """Which of the training and then dev examples can serve as evidence."""


@frozen
class Growth:
    kept: tuple[Candidate, ...]
    gain: Estimate | None
    """The fall in mean loss. It is optimistic, because the same examples chose what to keep."""


def propose(
    compiled: Compiled,
    endpoint: Endpoint,
    train: Sequence[Example],
    dev: Sequence[Example],
    predicted: Sequence[Example] | None,
    say: Callable[[str], None],
    test: Sequence[Example] = (),
) -> Proposal:
    """`predicted` has a held-out prediction for each training example. `say` is told what will be
    sent, before it is. Dev and test texts are never sent."""
    if not compiled.plan.task:
        raise error("no-task", "rules can be judged only on a task", fix="add a `task` block")
    task, permissions = get_task(compiled.plan.task), Permissions.of(compiled)
    predictions = train if predicted is None else predicted
    shown, unseen = _divide(task, train, dev)
    wrong = [n for n in shown if not task.is_right(predictions[n], train[n])][:_MOST_ERRORS]
    examples = [train[n] for n in shown if n not in wrong][: _MOST_SHOWN - len(wrong)]
    errors = [(train[n], predictions[n]) for n in wrong]
    request = first_request(compiled, permissions, examples, errors, [*dev, *test])
    messages = [
        {"role": "system", "content": language_card()},
        {"role": "user", "content": request},
    ]
    notice = (
        f"Sending to {endpoint}: the card of the language, the rules of {compiled.source.name}, "
        f"and {len(examples) + len(errors)} training examples, {len(errors)} of them with a wrong "
        f"prediction ({sum(len(m['content']) for m in messages):,} characters). Up to {_REPAIRS} "
        "more calls send the compiler's messages about the answer. No dev or test data is sent."
    )
    comment = f"model-written ({endpoint.model})"
    answers = Answers(compiled, permissions, Trial(compiled, task, train).faults, comment)
    (reply,) = endpoint.ask([messages], lambda: say(notice))
    problems = answers.read(reply)
    for _ in range(_REPAIRS):
        if not problems:
            break
        messages.append({"role": "assistant", "content": reply.text or "(nothing)"})
        messages.append({"role": "user", "content": repair_request(problems)})
        try:
            (reply,) = endpoint.ask([messages], lambda: say(f"Asking {endpoint} for repairs."))
        except GencError as failure:  # Such as a conversation that no longer fits the model.
            if not answers.candidates:
                raise
            problems += failure.diagnostics
            break
        problems = answers.read(reply)
    return Proposal(tuple(answers.candidates), tuple(problems), tuple(unseen))


def keep_on_evidence(compiled: Compiled, proposal: Proposal, judge: Judge) -> Growth:
    def losses(groups: tuple[tuple[Candidate, ...], ...]) -> list[float]:
        try:
            every = judge(write_with(compiled, (each for group in groups for each in group)))
        except GencError:
            if not groups:
                raise
            return [inf] * len(proposal.unseen)  # A fault too rare for the trial to meet.
        return [every[number] for number in proposal.unseen]

    # Each judgement trains a model, so many candidates are judged in groups.
    count = min(len(proposal.candidates), _MOST_JUDGED)
    kept, gain = select([proposal.candidates[start::count] for start in range(count)], losses)
    return Growth(tuple(c for c in proposal.candidates if any(c in group for group in kept)), gain)


def write_with(
    compiled: Compiled, candidates: Iterable[Candidate], folder: Path | None = None
) -> str:
    """The text of the spec with these candidates, to be saved in `folder`."""
    return write_grown(compiled, (each for c in candidates for each in c.additions), folder)


def _divide(
    task: Task, train: Sequence[Example], dev: Sequence[Example]
) -> tuple[list[int], list[int]]:
    """The examples that the model may see, with labels taking turns, and those that judge it.

    A rule copied from an example helps that example, so none can be both. Dev examples are the
    better evidence, because the spec, which the model reads, was written from the training ones.
    """
    strata = defaultdict(list)
    for number in Random(0).sample(range(len(train)), len(train)):
        strata[task.stratum(train[number])].append(number)
    has_dev = len(dev) >= _ENOUGH_DEV
    shares = [group if has_dev else group[::2] for group in strata.values()]
    shown = [number for turn in zip_longest(*shares) for number in turn if number is not None]
    seen = {comparison_key(train[number].text) for number in shown}
    unseen = [
        n for n, example in enumerate((*train, *dev)) if comparison_key(example.text) not in seen
    ]
    if len(unseen) < _LEAST_EVIDENCE:
        message = f"only {len(unseen)} labelled examples would be left to judge new rules"
        raise error("too-few-examples", message, fix="label more examples, or add a `dev` file")
    return shown, unseen
