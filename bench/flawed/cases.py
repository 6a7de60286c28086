"""The flawed grammars, and what one job measures on one of them."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import torch
from ablations import ABLATIONS
from attrs import evolve
from damage import damaged, options_of, overlap

from genc.compiler.pipeline import Compiled
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.dsl.source import Location, Source
from genc.runtime.data.splits import load_splits
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text, load_spec
from genc.runtime.training.arm import train_arm
from genc.runtime.training.defaults import settled
from genc.runtime.training.stages import plan_stages

FOLDER = Path(__file__).parent
SPECS = FOLDER.parents[1] / "specs"

WRITTEN = sorted(path.stem for path in FOLDER.glob("*.gen"))
"""Each has a rule `oracle`: the right generator."""

SOUND = ["snips", "sentihood", "relations"]
DAMAGED = [f"{name}_damaged" for name in SOUND]

UNTRAINED = ", untrained"

# These cases have one oracle and the same real data, so one run serves them all.
ALIKE = {"wrong_labels", "easy_member", "outvoted", "noisy", "parroting", "already_right"}


def same_as(case: str, arm: str) -> tuple[str, str]:
    """The job that gives this result."""
    if case in DAMAGED and arm in ("real", "oracle"):
        return same_as(case.removesuffix("_damaged"), arm)
    if case in ALIKE and arm in ("real", "oracle"):
        case = "already_right"
    return case, "fixed" if arm == "oracle" and case in (*SOUND, "already_right") else arm


@contextmanager
def compiled_case(
    case: str, oracle: bool, seed: int, settings: list[str]
) -> Iterator[tuple[Compiled, dict[str, str]]]:
    """The spec, and the source of each branch that damage added, with the kind of damage."""
    if case in DAMAGED:
        with TemporaryDirectory() as folder:
            spec = SPECS / f"{case.removesuffix('_damaged')}.gen"
            path, wrong = damaged(spec, seed, Path(folder))
            yield load_spec(path, settings), wrong
        return
    path = (FOLDER if case in WRITTEN else SPECS) / f"{case}.gen"
    text = path.read_text()
    if oracle:
        text = text.replace("\nstart =", "\nflawed =") + "start = oracle\n"
    yield compile_text(Source(str(path), text), settings), {}


def measure(case: str, arm: str, seed: int, settings: list[str]) -> str:
    """A line of JSON. An ablation is an arm like `tuned`. With `UNTRAINED`, an arm only tunes."""
    torch.set_num_threads(1)
    result: dict[str, Any] = {"case": case, "arm": arm, "seed": seed, "settings": settings}
    name = arm.removesuffix(UNTRAINED)
    ablation = ABLATIONS[name].applied() if name in ABLATIONS else nullcontext()
    with compiled_case(case, arm == "oracle", seed, settings) as (compiled, wrong), ablation:
        splits, start = load_splits(compiled, seed), time.process_time()
        if name != arm:
            compiled = evolve(compiled, plan=settled(compiled.plan, splits))
            stages = plan_stages(compiled, splits, "tuned", f"{compiled.plan.train.seed}/{seed}")
            result["seconds"] = round(time.process_time() - start, 1)
            hurt = {option for option, found in stages.findings.items() if found.verdict == "hurt"}
            tuned = stages.late.generated
            return json.dumps(result | against_damage(tuned.program, tuned.weights, hurt, wrong))
        trained = {"real": "real", "fixed": "fixed", "oracle": "fixed"}.get(arm, "tuned")
        outcome = train_arm(compiled, splits, trained, seed)
    result |= {"score": round(100 * outcome.test.score, 2), "share": outcome.share}
    return json.dumps(result | {"seconds": round(time.process_time() - start, 1)})


def against_damage(
    program: Program, weights: Weights, hurt: set[int], wrong: dict[str, str]
) -> dict[str, Any]:
    """A verdict names a wrong branch if it is on that branch or on a part of it."""
    places = {s.offset + i: at for s in program.sites for i, at in enumerate(s.places)}
    added = {option: at for option, at in places.items() if at.text in wrong}
    written, tuned = (options_used(program, each) for each in (program.written, weights))

    def share(examples: list[set[int]], options: Iterable[int]) -> float:
        return round(100 * fmean(not used.isdisjoint(options) for used in examples), 1)

    def within(at: Location) -> set[int]:
        inside = (each for each in hurt & places.keys() if overlap(places[each], at))
        return {each for each in inside if places[each].text in at.text}

    return {
        "branches": [
            {"way": wrong[at.text], "share": share(written, [option]), "named": bool(within(at))}
            for option, at in added.items()
        ],
        "others": len(hurt.difference(*map(within, added.values()))),
        "written": share(written, added),
        "left": share(tuned, added),
    }


def options_used(program: Program, weights: Weights) -> list[set[int]]:
    sampler = Sampler(program)
    sampler.set_weights(weights)
    return [*map(options_of, sampler.draw(1000, "wrong"))]
