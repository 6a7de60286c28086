"""What an arm trains on, before and after dev is scored."""

from collections.abc import Mapping, Sequence
from random import Random

from attrs import evolve, field, frozen

from genc.compiler.example import Example
from genc.compiler.link.carrying import carry_weights
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.plan import Plan
from genc.compiler.program import Program
from genc.runtime.data.datasets.benchmark import Split
from genc.runtime.data.splits import Splits, task_of
from genc.runtime.models.building import frozen_encoder
from genc.runtime.tasks import get_task
from genc.runtime.text.forms import in_nfc
from genc.runtime.training.defaults import generated_count
from genc.runtime.training.gate import Gate, Tally, fingerprints
from genc.runtime.training.sources import Generated, Mixture, Real
from genc.runtime.tuning import auto
from genc.runtime.tuning.blackbox import make_tuner
from genc.runtime.tuning.rules import ONLINE
from genc.runtime.tuning.verdicts import Finding


@frozen
class Stage:
    real: Sequence[Example]
    generated: Generated
    share: float
    """Of the real examples."""

    @property
    def mixture(self) -> Mixture:
        real = Real(self.real, f"{self.generated.seed}/real")
        return [(real, self.share), (self.generated, 1 - self.share)]


@frozen
class Stages:
    early: Stage
    late: Stage
    """With the dev examples too, unless `refit` is 0."""
    dev: Sequence[Example]
    """What is scored between the two."""
    steered: bool = False
    """Whether that also steers the early stage's generator."""
    findings: Mapping[int, Finding] = field(factory=dict)

    def relinked(self, compiled: Compiled) -> "Stages":
        """With `real` and `values` seeing all that the late stage trains on."""
        old = self.late.generated
        if old.method or self.late.share == 1 or len(self.late.real) == len(self.early.real):
            return self
        program = compiled.link(lambda: self.late.real)
        weights = carry_weights(old.weights, old.program, program)
        generated = evolve(old, program=program, start_weights=weights)
        return evolve(self, late=evolve(self.late, generated=generated))


def plan_stages(compiled: Compiled, splits: Splits, arm: str, seed: str) -> Stages:
    """`compiled` has its defaults settled. If the arm's method is `auto`, this tunes."""
    plan, task = compiled.plan, task_of(compiled)
    program = compiled.link(lambda: splits.train)
    train, dev = ([in_nfc(each)[0] for each in split] for split in (splits.train, splits.dev))
    method, share = plan.method_of(arm), plan.share_of(arm)
    steering, scored = _uses_of_dev(splits, plan, arm, seed)

    texts = {"dev": fingerprints(splits.dev), "test": fingerprints(splits.test or ())}
    tally = Tally()

    def generated(*held_out: Split) -> Generated:
        barred = frozenset[int]().union(*(texts[s] for s in held_out if s in splits.guarded))
        return Generated(program, program.written, seed, Gate(task, barred, texts["test"], tally))

    early = generated("dev", "test")
    late = generated("test") if plan.train.refit else early
    labelled = [*train, *dev] if plan.train.refit else train

    if share < 1 and method == "auto":
        # With no test set the dev score is the verdict, so dev must not steer what it scores.
        first = _tuned(program, compiled, [*train, *dev] if splits.test else train, seed)
        is_final = splits.test or not plan.train.refit or len(train) >= auto.JUDGED_SIZE
        final = first if is_final else _tuned(program, compiled, labelled, seed)
        return Stages(
            Stage(train, evolve(early, start_weights=first.weights), first.share),
            Stage(labelled, evolve(late, start_weights=final.weights), final.share),
            scored,
            bool(splits.test),
            final.findings,
        )
    if share < 1 and (kind := ONLINE.get(method)):
        tuner = make_tuner(program, evolve(plan.tune, kind=method), seed)
        online = kind(tuner, train, [in_nfc(each)[0] for each in steering])
        early, late = (
            evolve(early, method=online),
            evolve(late, method=online, may_learn=not kind.uses_dev or not plan.train.refit),
        )
    steered = bool(early.method and early.method.uses_dev and steering is scored)
    return Stages(Stage(train, early, share), Stage(labelled, late, share), scored, steered)


def _tuned(program: Program, compiled: Compiled, real: Sequence[Example], seed: str) -> auto.Tuned:
    plan = compiled.plan
    reads_vectors = plan.model.name and not get_task(task_of(compiled)).writes_text
    return auto.tune(
        program,
        task_of(compiled),
        real,
        share=plan.train.real,
        budget=generated_count(plan, plan.train.real),
        vectors=frozen_encoder(plan.model) if reads_vectors else None,
        seed=seed,
    )


def _uses_of_dev(
    splits: Splits, plan: Plan, arm: str, seed: str
) -> tuple[list[Example], list[Example]]:
    """The examples that may steer a method while the model trains, and those that are scored.

    With no test set the dev score is the verdict, so an arm must not have steered by the
    examples that give it. Every arm is then scored on the same half.
    """
    methods = (ONLINE.get(plan.method_of(each)) for each in (arm, *plan.train.compare))
    if splits.test or not any(method and method.uses_dev for method in methods):
        return splits.dev, splits.dev
    dev = Random(f"{seed}/dev").sample(splits.dev, len(splits.dev))
    return dev[: len(dev) // 2], dev[len(dev) // 2 :]
