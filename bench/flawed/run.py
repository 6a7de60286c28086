"""Runs `auto` on flawed grammars, and prints the tables of `docs/tuning.md` and `docs/method.md`.

    python bench/flawed/run.py [TABLE...] [--cases CASE...] [--seeds 3] [--jobs 1] [--results FILE]

Each result is appended to the file as it comes, and what the file holds is not run again. The
method was designed mostly on seeds from 100.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from ablations import ABLATIONS
from cases import DAMAGED, FOLDER, SOUND, UNTRAINED, WRITTEN, measure, same_as
from damage import WAYS
from joblib import Parallel, delayed

ARMS, VERDICTS = ["real", "fixed", "oracle", "tuned"], "tuned" + UNTRAINED

COMMON = 5
"""A share of the generated examples, in percent."""

BLANK = {"score": 1, "seconds": 1, "branches": [], "others": 0, "written": 0, "left": 0}

Results = Callable[[str, str], list[dict[str, Any]]]
"""Those of a case and an arm, one for each seed."""


def mean(results: list[dict[str, Any]], key: str = "score") -> float:
    return fmean(result[key] for result in results)


def scores(cases: list[str], results: Results) -> Iterator[list[str]]:
    yield ["Case", "`real`", "`fixed`", "Oracle", "`tuned`", "Gap closed", "Lead", "Time"]
    for case in cases:
        real, fixed, oracle, tuned = means = [mean(results(case, arm)) for arm in ARMS]
        closed = f"{(tuned - fixed) / (oracle - fixed):.0%}" if oracle - fixed > 1 else ""
        time = mean(results(case, "tuned"), "seconds") / mean(results(case, "fixed"), "seconds")
        lead = f"{tuned - max(real, fixed):+.1f}"
        yield [f"`{case}`", *(f"{each:.1f}" for each in means), closed, lead, f"{time:.2f}x"]


def verdicts(cases: list[str], results: Results) -> Iterator[list[str]]:
    kinds = [*(f"{way.capitalize()}s" for way in WAYS), f"All over {COMMON}%"]
    yield ["Case", "Reports that blame a right branch", *kinds, "Wrong examples"]
    for case in cases:
        reports = results(case, VERDICTS)
        branches = [branch for each in reports for branch in each["branches"]]
        groups = [[each for each in branches if each["way"] == way] for way in WAYS]
        groups.append([each for each in branches if each["share"] > COMMON])
        counts = [f"{sum(each['named'] for each in g)} of {len(g)}" * bool(g) for g in groups]
        left = f"{mean(reports, 'written'):.0f}% to {mean(reports, 'left'):.0f}%" * bool(branches)
        others = sum(each["others"] > 0 for each in reports)
        yield [f"`{case}`", f"{others} of {len(reports)}", *counts, left]


def ablation(cases: list[str], results: Results) -> Iterator[list[str]]:
    yield ["Part", "Case", "With it", "Without it"]
    for part, each in ABLATIONS.items():
        for case in each.cases:
            if case == "damaged":
                arms = (VERDICTS, part + UNTRAINED)
                left = [[r for spec in DAMAGED for r in results(spec, arm)] for arm in arms]
                yield [part, "Wrong examples left", *(f"{mean(r, 'left'):.0f}%" for r in left)]
            elif case in cases:
                means = (mean(results(case, arm)) for arm in ("tuned", part))
                yield [part, f"`{case}`", *(f"{score:.1f}" for score in means)]


TABLES = {
    "scores": (scores, [*WRITTEN, *DAMAGED]),
    "verdicts": (verdicts, ["already_right", *SOUND, *DAMAGED]),
    "ablation": (ablation, WRITTEN),
}


def of_sound_specs() -> Iterator[dict[str, Any]]:
    """`bench/results.py` has measured the arms that damage does not change."""
    for each in map(json.loads, (FOLDER.parent / "results.jsonl").read_text().splitlines()):
        job = {"case": each["row"], "arm": each["arm"], "seed": each["repeat"], "settings": []}
        yield job | {"score": 100 * each["test"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*TABLES], help=", ".join(TABLES))
    parser.add_argument("--cases", nargs="+")
    parser.add_argument("--seeds", type=int, default=3, help="for the tables that train models")
    parser.add_argument("--reports", type=int, default=10, help="seeds for the verdicts")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], help="as for `genc run`")
    parser.add_argument("--results", type=Path, default=FOLDER / "results.jsonl")
    options = parser.parse_args()

    def known() -> dict[tuple[str, str, int], dict[str, Any]]:
        lines = options.results.read_text().splitlines() if options.results.exists() else []
        found = (*of_sound_specs(), *map(json.loads, lines))
        return {(e["case"], e["arm"], e["seed"]): e for e in found if e["settings"] == options.set}

    def rows(name: str, get: Callable[[tuple[str, str, int]], Any]) -> list[list[str]]:
        count = options.reports if name == "verdicts" else options.seeds
        (table, cases), seeds = TABLES[name], range(options.first, options.first + count)
        cases = [case for case in cases if case in (options.cases or cases)]
        return [*table(cases, lambda *need: [get((*same_as(*need), seed)) for seed in seeds])]

    # A first pass over blank results finds the jobs that the tables need.
    done, wanted = known(), defaultdict[tuple[str, str, int], Any](lambda: BLANK)
    for name in options.tables:
        rows(name, wanted.__getitem__)
    missing = sorted((job for job in wanted if job not in done), key=lambda job: job[2])
    workers = Parallel(options.jobs, return_as="generator_unordered", batch_size=1)
    for line in workers(delayed(measure)(*job, options.set) for job in missing):
        with options.results.open("a") as file:
            print(line, file=file)

    for name in options.tables:
        head, *body = rows(name, known().__getitem__)
        for row in (head, ["---", *["--:"] * (len(head) - 1)], *body):
            print("|", " | ".join(row), "|")
        print()


if __name__ == "__main__":
    main()
