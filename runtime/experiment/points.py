"""The points of an experiment, each checked before any of them trains."""

import re
from hashlib import sha256
from itertools import chain, product
from math import prod

from attrs import frozen
from msgspec import json

from genc.compiler.pipeline import Compiled
from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime.data.splits import Splits, load_splits, task_of
from genc.runtime.experiment.summary import label
from genc.runtime.files import read_bytes
from genc.runtime.hub import model_folder
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import DiskLoader, compile_text
from genc.runtime.training.defaults import settled
from genc.runtime.training.gate import require_fit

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
    model: ModelPlan
    """What `model auto` comes to."""


@frozen
class Repeat:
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


def prepare(compiled: Compiled, repeat: int) -> Repeat:
    """Loads one repeat's data, in the same way before the run and in each of its jobs."""
    splits = load_splits(compiled, repeat)
    # Linking and drawing open the lexicons, and show a generator that does not fit the task.
    trial = Sampler(compiled.link(lambda: splits.train), traced=False).draw(
        _TRIAL_EXAMPLES, "trial"
    )
    require_fit(task_of(compiled), trial)
    loader = compiled.grammar.modules.loader
    assert isinstance(loader, DiskLoader)
    files = sorted({sha256(read_bytes(path)).hexdigest() for path in loader.opened})
    data = [splits.train, splits.dev, splits.test, splits.unlabelled, files]
    return Repeat(splits, sha256(json.encode(data, enc_hook=str)).hexdigest())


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
    first = prepare(compiled, 0)
    others = (prepare(compiled, repeat) for repeat in range(1, compiled.plan.train.repeats))
    model = settled(compiled.plan, first.splits).model
    if model.name or model.embeddings:
        model_folder(model)  # Downloaded once, and not by every job.
    return Point(
        name, settings, compiled, [each.fingerprint for each in chain([first], others)], model
    )


def _folder_name(number: int, count: int, settings: dict[str, str]) -> str:
    words = re.sub(r"[^\w.=-]+", "_", label(settings).replace('"', ""), flags=re.ASCII)
    return f"{number:0{len(str(count))}}-{words[:80]}".rstrip("._")
