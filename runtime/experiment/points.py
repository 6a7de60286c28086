"""The points of an experiment, each checked before any of them trains."""

import re
from collections.abc import Sequence
from hashlib import sha256
from itertools import product
from math import prod

from attrs import frozen
from msgspec import json

from genc.compiler.pipeline import Compiled, compile_spec
from genc.dsl.diagnostics import error
from genc.dsl.source import Source
from genc.runtime.data.splits import Splits, load_splits, task_of
from genc.runtime.experiment.summary import label
from genc.runtime.files import read_bytes
from genc.runtime.learning.audit import require_fit
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import DiskLoader, compile_text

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


@frozen
class Repeat:
    compiled: Compiled
    splits: Splits
    fingerprint: str
    """A digest of the data and of the files that the spec uses."""


def plan_points(compiled: Compiled) -> list[Point]:
    """Reads all data and tries the generator, so that mistakes show at once."""
    grid = _grid(compiled)
    if grid == [{}]:
        return [_point("", {}, compiled)]
    return [
        _point(_folder_name(number, len(grid), settings), settings, _with(compiled, settings))
        for number, settings in enumerate(grid, 1)
    ]


def prepare(source: Source, overrides: Sequence[str], repeat: int) -> Repeat:
    """Loads one repeat afresh, in the same way before the run and in each of its jobs."""
    loader = DiskLoader()
    compiled = compile_spec(source, loader, overrides)
    splits = load_splits(compiled, repeat)
    # Linking and drawing open the lexicons, and show a generator that does not fit the task.
    generated = Sampler(compiled.link(lambda: splits.train)).draw(_TRIAL_EXAMPLES, "trial")
    require_fit(task_of(compiled), generated)
    files = sorted({sha256(read_bytes(path)).hexdigest() for path in loader.opened})
    return Repeat(compiled, splits, sha256(json.encode([splits, files], enc_hook=str)).hexdigest())


def _grid(compiled: Compiled) -> list[dict[str, str]]:
    """Every combination of the swept values. An override pins its key."""
    pinned = compiled.settings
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
    fingerprints = [prepare(compiled.source, compiled.overrides, n).fingerprint for n in repeats]
    return Point(name, settings, compiled, fingerprints)


def _folder_name(number: int, count: int, settings: dict[str, str]) -> str:
    words = re.sub(r"[^\w.=-]+", "_", label(settings).replace('"', ""), flags=re.ASCII)
    return f"{number:0{len(str(count))}}-{words[:80]}".rstrip("._")
