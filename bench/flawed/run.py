"""Runs `auto` on flawed grammars, and prints the tables of `docs/tuning.md`.

    python bench/flawed/run.py [TABLE...] [--cases CASE...] [--seeds 3] [--jobs 1] [--results FILE]

Each result is appended to the file as it comes, and what the file holds is not run again. The
method was designed on seeds from 100, apart from seed 0 of the synthetic cases.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from ablations import ABLATIONS
from cases import DAMAGED, FOLDER, SOUND, WRITTEN, measure, same_as
from damage import WAYS
from joblib import Parallel, delayed

ARMS = ["real", "fixed", "oracle", "tuned"]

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
    yield ["Case", "Reports that name another branch", *(f"{way.capitalize()}s" for way in WAYS)]
    for case in cases:
        reports = results(case, "verdicts")
        others = sum(bool({*each["hurt"]} - {*each["wrong"]}) for each in reports)
        added = Counter(way for each in reports for way in each["wrong"].values())
        named = Counter(each["wrong"].get(source) for each in reports for source in each["hurt"])
        counts = [f"{named[way]} of {added[way]}" if added else "" for way in WAYS]
        yield [f"`{case}`", f"{others} of {len(reports)}", *counts]


def ablation(cases: list[str], results: Results) -> Iterator[list[str]]:
    yield ["Part", "Case", "With it", "Without it"]
    for part, case in ablated(cases):
        yield [part, f"`{case}`", *(f"{mean(results(case, arm)):.1f}" for arm in ("tuned", part))]


def ablated(cases: list[str]) -> list[tuple[str, str]]:
    return [
        (part, case) for part, each in ABLATIONS.items() for case in each.cases if case in cases
    ]


def needs(table: str, cases: list[str]) -> list[tuple[str, str]]:
    if table == "ablation":
        return [(case, arm) for part, case in ablated(cases) for arm in ("tuned", part)]
    return list(product(cases, ARMS if table == "scores" else ["verdicts"]))


TABLES = {
    "scores": (scores, [*WRITTEN, *DAMAGED, *SOUND]),
    "verdicts": (verdicts, ["already_right", *SOUND, *DAMAGED]),
    "ablation": (ablation, [*WRITTEN, *DAMAGED, *SOUND]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*TABLES], help=", ".join(TABLES))
    parser.add_argument("--cases", nargs="+")
    parser.add_argument("--seeds", type=int, default=3, help="for the tables that train models")
    parser.add_argument("--reports", type=int, default=10, help="seeds for the verdicts")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], help="as for `genc run`")
    parser.add_argument("--results", type=Path, default=FOLDER / "results.jsonl")
    options = parser.parse_args()

    def jobs(case: str, arm: str) -> list[tuple[str, str, int]]:
        count = options.reports if arm == "verdicts" else options.seeds
        return [(*same_as(case, arm), options.first + turn) for turn in range(count)]

    def known() -> dict[tuple[str, str, int], dict[str, Any]]:
        lines = options.results.read_text().splitlines() if options.results.exists() else []
        found = (each for each in map(json.loads, lines) if each["settings"] == options.set)
        return {(each["case"], each["arm"], each["seed"]): each for each in found}

    cases = {
        table: [case for case in TABLES[table][1] if case in (options.cases or [case])]
        for table in options.tables
    }
    wanted = (job for table in cases for need in needs(table, cases[table]) for job in jobs(*need))
    done = known()
    missing = sorted(dict.fromkeys(job for job in wanted if job not in done), key=lambda j: j[2])
    workers = Parallel(options.jobs, return_as="generator_unordered", batch_size=1)
    for line in workers(delayed(measure)(*job, options.set) for job in missing):
        with options.results.open("a") as file:
            print(line, file=file)

    done = known()
    for table in cases:
        head, *rows = TABLES[table][0](cases[table], lambda *need: [done[j] for j in jobs(*need)])
        for row in (head, ["---", *["--:"] * (len(head) - 1)], *rows):
            print("|", " | ".join(row), "|")
        print()


if __name__ == "__main__":
    main()
