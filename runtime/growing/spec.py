"""Growing a whole spec: from its task's unlabelled text, or with the user's language model."""

from collections.abc import Callable
from pathlib import Path

from attrs import evolve, frozen

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.tuned import write_tuned
from genc.dsl.diagnostics import Diagnostic, error
from genc.runtime.data.splits import Splits, load_splits, task_of
from genc.runtime.endpoint import Endpoint
from genc.runtime.growing.llm import keep_on_evidence, propose, write_with
from genc.runtime.harvesting.rules import HARVEST, has_harvest
from genc.runtime.specs import compile_text

Say = Callable[[str], None]


@frozen
class Grown:
    text: str
    """Of a spec that runs from the folder that was given."""
    summary: str
    problems: tuple[Diagnostic, ...] = ()


def from_unlabelled(compiled: Compiled, folder: Path, say: Say) -> Grown:
    task = task_of(compiled)
    if not task.unlabelled:
        fix = 'add `unlabelled = "texts.txt"`, or pass `--llm URL --llm-model NAME`'
        raise error(
            "no-unlabelled", "this task has no unlabelled text to grow from", task.at(), fix
        )
    splits = _splits(compiled)
    splits = splits if compiled.plan.train.evaluate else evolve(splits, test=None)

    from genc.runtime.training.harvest import harvest, why_no_harvest

    if reason := why_no_harvest(compiled, splits):
        raise error("no-harvest", f"nothing can be harvested: {reason}", task.at("unlabelled"))
    grown = harvest(compiled, splits, say=lambda doing: say(f"{doing.capitalize()}..."))
    program = grown.compiled.link(lambda: splits.train)
    return Grown(write_tuned(grown.compiled, program, program.written, folder), grown.note)


def with_language_model(compiled: Compiled, endpoint: Endpoint, folder: Path, say: Say) -> Grown:
    if has_harvest(compiled.grammar):
        message = "this spec holds a harvest, so its rules would send your unlabelled text"
        at = compiled.grammar.main.names[HARVEST].at
        raise error("has-harvest", message, at, "grow the spec that it was made from")
    # Even a closed task keeps its test texts out of what is sent.
    task = evolve(task_of(compiled), closed=None)
    splits = _splits(evolve(compiled, plan=evolve(compiled.plan, task=task)))

    from genc.runtime.review.held_out import held_out

    judged = held_out(compiled, splits)

    def losses(text: str) -> list[float]:
        if text.strip() == compiled.source.text.strip():
            return judged.losses
        grown = compile_text(evolve(compiled.source, text=text), compiled.overrides)
        return held_out(grown, splits).losses

    has_answers = task.kind in ("classify", "tag")
    predicted = judged.predictions[: len(splits.train)] if has_answers else None
    train, dev = judged.examples[: len(splits.train)], judged.examples[len(splits.train) :]
    proposal = propose(compiled, endpoint, train, dev, predicted, say, splits.test or ())
    if proposal.candidates:
        say(f"Judging what it wrote on {len(proposal.unseen):,} examples that it has not seen...")
    growth = keep_on_evidence(compiled, proposal, losses)
    summary = (
        f"Rules that the model extended: {len(proposal.candidates)}. Kept: {len(growth.kept)}."
    )
    if growth.gain:
        summary += f" The held-out loss fell by {growth.gain.show(1, 3)} nats for each example."
    return Grown(write_with(compiled, growth.kept, folder), summary, proposal.problems)


def _splits(compiled: Compiled) -> Splits:
    """The test set is read only to leave its texts out of the others, and loses its labels."""
    plan = evolve(compiled.plan, train=evolve(compiled.plan.train, evaluate=True))
    splits = load_splits(evolve(compiled, plan=plan))
    return evolve(splits, test=splits.test and [Example(each.text) for each in splits.test])
