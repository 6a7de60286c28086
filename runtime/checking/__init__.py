"""All that `genc check` finds: the compiler's diagnostics, then what trial draws and the real
data show. The test set stays closed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from attrs import evolve

from genc.compiler.example import Traced
from genc.compiler.loader import UnavailableError
from genc.compiler.pipeline import Compiled, analyse
from genc.dsl.diagnostics import Diagnostic, closest, collecting, in_order
from genc.dsl.source import Location, Source
from genc.runtime.checking import trial
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.sampling.stream import Stream
from genc.runtime.specs import DiskLoader, training_examples
from genc.runtime.tasks import get_task

__all__ = ["check_source", "warnings_of"]

_SEARCH_SECONDS = 1.0


def check_source(
    source: Source, overrides: Sequence[str] = (), seconds: float = _SEARCH_SECONDS
) -> list[Diagnostic]:
    """Never runs `use python`. It parses real texts for about `seconds`, to find wrong targets."""
    found: list[Diagnostic] = []
    with collecting(found), suppress(UnavailableError):
        compiled = analyse(source, DiskLoader(runs_python=False), overrides)
        _check(compiled, found, seconds, can_draw=not compiled.grammar.modules.helpers)
    # A benchmark that is not fetched yet is no mistake in the spec.
    return in_order(
        evolve(d, severity="warning") if d.code == "dataset-missing" else d for d in found
    )


def warnings_of(compiled: Compiled) -> list[Diagnostic]:
    """The warnings of a spec that is about to run. Its errors are left for the run to raise."""
    found: list[Diagnostic] = []
    with collecting(found), suppress(UnavailableError):
        _check(compiled, found, _SEARCH_SECONDS, can_draw=True)
    return in_order(d for d in found if d.severity == "warning")


def _check(compiled: Compiled, found: list[Diagnostic], seconds: float, can_draw: bool) -> None:
    real = cache(partial(training_examples, compiled))
    found += compiled.survey(None if compiled.grammar.has_errors else real)
    task, sampler, examples = None, None, list[Traced]()
    with collecting(found), suppress(UnavailableError):
        task = get_task(compiled.plan.task) if compiled.plan.task else None
    with collecting(found), suppress(UnavailableError):
        found += _missing_start(compiled)
    if any(d.severity == "error" or d.code == "no-start" for d in found):
        return
    with collecting(found), suppress(UnavailableError):
        if can_draw:
            sampler = Sampler(compiled.link(real), observed=True)
            examples = trial.draw(Stream(compiled, sampler, seed=0))
            found += trial.problems(sampler.program, examples, task)
    if task:
        from genc.runtime.checking import real_data  # Slow to import, and many specs have none.

        found += real_data.problems(compiled, task, sampler, examples, seconds)


def _missing_start(compiled: Compiled) -> Iterator[Diagnostic]:
    """An error, unless the file looks like a lexicon for others to use."""
    main = compiled.grammar.main
    if main.broken & {"start", "*"}:
        return
    if main.blocks or main.broken or not main.names or closest("start", main.names):
        compiled.start()
        return
    message = "there is no `start`, so this file can only be used by others"
    at = Location(compiled.source, 0, 0)
    yield Diagnostic("no-start", message, at, "add `start = ...` to sample it", severity="warning")
