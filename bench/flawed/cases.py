"""The flawed grammars, and what one job measures on one of them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from ablations import ABLATIONS
from attrs import evolve
from damage import damaged

from genc.compiler.pipeline import Compiled
from genc.dsl.source import Source
from genc.runtime.data.splits import load_splits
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

# These cases have one oracle and the same real data, so one run serves them all.
ALIKE = {"wrong_labels", "easy_member", "outvoted", "noisy", "already_right"}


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
    """A line of JSON. The arm `verdicts` only tunes. An ablation is an arm like `tuned`."""
    torch.set_num_threads(1)
    result: dict[str, Any] = {"case": case, "arm": arm, "seed": seed, "settings": settings}
    ablation = ABLATIONS[arm].applied() if arm in ABLATIONS else nullcontext()
    with compiled_case(case, arm == "oracle", seed, settings) as (compiled, wrong), ablation:
        splits, start = load_splits(compiled, seed), time.process_time()
        if arm == "verdicts":
            compiled = evolve(compiled, plan=settled(compiled.plan, splits))
            stages = plan_stages(compiled, splits, "tuned", f"{compiled.plan.train.seed}/{seed}")
            program, findings = stages.late.generated.program, stages.findings
        else:
            trained = {"real": "real", "fixed": "fixed", "oracle": "fixed"}.get(arm, "tuned")
            outcome = train_arm(compiled, splits, trained, seed)
            program, findings = outcome.program, outcome.findings
            result |= {"score": round(100 * outcome.test.score, 2), "share": outcome.share}
    sources = {
        site.offset + index: site.places[index].text if site.places else site.options[index]
        for site in program.sites
        for index in range(site.size)
    }
    hurt = [sources[option] for option, found in findings.items() if found.verdict == "hurt"]
    result |= {"seconds": round(time.process_time() - start, 1), "hurt": hurt, "wrong": wrong}
    return json.dumps(result)
