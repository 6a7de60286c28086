"""A loaded spec."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from textwrap import dedent
from typing import TYPE_CHECKING, Any, Literal, overload
from warnings import warn

from genc.compiler.example import Example, Traced
from genc.compiler.program import Program
from genc.dsl.printing import literal
from genc.dsl.source import Source
from genc.runtime.files import read_source
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.sampling.stream import Stream
from genc.runtime.specs import compile_text, link_program

if TYPE_CHECKING:
    from genc.dataset import ExampleDataset
    from genc.runtime.experiment.report import Report


class Spec:
    """Make one with `genc.load` or `genc.loads`. It pickles, as its text."""

    def __init__(self, source: Source, overrides: Sequence[str] = ()) -> None:
        self.compiled = compile_text(source, overrides)
        self._programs: dict[str, Program] = {}
        self._samplers: dict[tuple[str, bool], Sampler] = {}

    @property
    def program(self) -> Program:
        return self.program_at("start")

    def program_at(self, rule: str) -> Program:
        if rule not in self._programs:
            self._programs[rule] = link_program(self.compiled, rule)
        return self._programs[rule]

    @overload
    def sample(
        self, n: int, seed: int = 0, *, rule: str = "start", trace: Literal[True]
    ) -> list[Traced]: ...
    @overload
    def sample(
        self, n: int = 1, seed: int = 0, *, rule: str = "start", trace: bool = False
    ) -> list[Example]: ...
    def sample(
        self, n: int = 1, seed: int = 0, *, rule: str = "start", trace: bool = False
    ) -> list[Any]:
        """The first `n` examples of the stream that `genc sample --seed` gives too."""
        return self.stream(seed, rule, trace).take(n)

    def stream(self, seed: int = 0, rule: str = "start", trace: bool = False) -> Stream:
        """Iterate over it for endless examples."""
        if (rule, trace) not in self._samplers:
            self._samplers[rule, trace] = Sampler(self.program_at(rule), traced=trace)
        return Stream(self.compiled, self._samplers[rule, trace], seed, rule)

    def dataset(
        self, size: int | None = None, seed: int = 0, rule: str = "start"
    ) -> ExampleDataset:
        """A torch `IterableDataset` of the stream, endless by default. Workers share it out."""
        from genc.dataset import ExampleDataset

        self.program_at(rule)  # A mistake shows here, not in a worker.
        return ExampleDataset(partial(self.stream, seed, rule), size)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec, (self.compiled.source, self.compiled.overrides)

    def __repr__(self) -> str:
        return f"<Spec {self.compiled.source.name}: {len(self.compiled.grammar.rules)} rules>"

    def _repr_html_(self) -> str:
        from genc.notebook import spec_html

        return spec_html(repr(self)[1:-1], self.sample)


def load(path: str | PathLike[str], set: Mapping[str, object] | None = None) -> Spec:
    """Read a `.gen` file. `set` overrides entries and constants: `{"train.steps": 100}`."""
    return Spec(read_source(Path(path)), _overrides(set))


def loads(text: str, set: Mapping[str, object] | None = None) -> Spec:
    """A spec from its text. Its paths are relative to the working folder."""
    return Spec(
        Source("spec.gen", dedent(text.removeprefix("\ufeff").replace("\r\n", "\n"))),
        _overrides(set),
    )


def run(
    spec: Spec | str | PathLike[str],
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    resume: bool = False,
) -> Report:
    """What `genc run` does: warn of what `check` finds, train every arm, and write the folder."""
    from genc.runtime.checking import warnings_of
    from genc.runtime.experiment.run import run_experiment

    compiled = (spec if isinstance(spec, Spec) else load(spec)).compiled
    for diagnostic in warnings_of(compiled):
        warn(str(diagnostic), stacklevel=2)
    return run_experiment(compiled, out, jobs, resume)


def _overrides(values: Mapping[str, object] | None) -> list[str]:
    return [
        f"{key}={literal(fspath(v) if isinstance(v, PathLike) else v)}"
        for key, v in (values or {}).items()
    ]
