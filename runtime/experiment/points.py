"""The points of an experiment, each checked before any of them trains."""

import re
from hashlib import sha256
from itertools import product
from math import prod

from attrs import frozen
from msgspec import json

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.dsl.diagnostics import error
from genc.runtime.data.splits import Splits, load_splits, task_of
from genc.runtime.experiment.summary import label
from genc.runtime.sampler import Sampler
from genc.runtime.specs import compile_text
from genc.runtime.tasks import get_task

MOST_POINTS = 1000
_TRIAL_EXAMPLES = 200


@frozen
class Point:
    """One setting of the swept entries. An experiment without a sweep has one, with no name."""

    name: str
    settings: dict[str, str]
    compiled: Compiled
    fingerprints: list[str]
    """One per repeat."""


def plan_points(compiled: Compiled) -> list[Point]:
    """Reads all data and tries the generator, so that mistakes show at once."""
    grid = _grid(compiled)
    if grid == [{}]:
        return [_point("", {}, compiled)]
    return [
        _point(_folder_name(number, len(grid), settings), settings, _with(compiled, settings))
        for number, settings in enumerate(grid, 1)
    ]


def fingerprint(compiled: Compiled, splits: Splits) -> str:
    """A digest of all that decides one repeat's results: the spec, its files and the data."""
    program = compiled.link(lambda: splits.train)
    generated = Sampler(program, traced=False).draw(_TRIAL_EXAMPLES, "trial")
    _check_fit(compiled, generated)
    options = [list(site.options) for site in program.sites]
    parts = compiled.source.text, compiled.overrides, splits, program.written, options, generated
    return sha256(json.encode(parts, enc_hook=str)).hexdigest()


def _grid(compiled: Compiled) -> list[dict[str, str]]:
    """Every combination of the swept values. An override pins its key."""
    pinned = {override.partition("=")[0].strip() for override in compiled.overrides}
    swept = {key: values for key, values in compiled.plan.sweep.items() if key not in pinned}
    if (size := prod(map(len, swept.values()))) > MOST_POINTS:
        message = f"the sweep has {size:,} points, and the limit is {MOST_POINTS:,}"
        raise error("too-large", message, fix="sweep fewer keys at a time")
    return [dict(zip(swept, values, strict=True)) for values in product(*swept.values())]


def _with(compiled: Compiled, settings: dict[str, str]) -> Compiled:
    swept = [f"{key}={value}" for key, value in settings.items()]
    return compile_text(compiled.source, [*compiled.overrides, *swept])


def _point(name: str, settings: dict[str, str], compiled: Compiled) -> Point:
    repeats = range(compiled.plan.train.repeats)
    fingerprints = [fingerprint(compiled, load_splits(compiled, repeat)) for repeat in repeats]
    return Point(name, settings, compiled, fingerprints)


def _folder_name(number: int, count: int, settings: dict[str, str]) -> str:
    words = re.sub(r"[^\w.=-]+", "_", label(settings).replace('"', ""), flags=re.ASCII)
    return f"{number:0{len(str(count))}}-{words[:80]}".rstrip("._")


def _check_fit(compiled: Compiled, generated: list[Example]) -> None:
    task = task_of(compiled)
    misfit = get_task(task).misfit
    for example in generated:
        if reason := misfit(example):
            message = f"the generated {example.text!r:.80} does not fit the task: {reason}"
            raise error("misfit", message, task.at(), "change the grammar, or the kind of the task")
