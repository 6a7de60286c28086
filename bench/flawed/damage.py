"""Seeded, mechanical damage to a spec, which knows the branches that it made wrong.

    python bench/flawed/damage.py specs/snips.gen SEED FOLDER

A wrong branch is added beside the one that it was made from, with three to nine times its weight,
so some weights undo the damage. A branch is chosen in proportion to how often it is used.
"""

import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from genc.compiler.example import Example, Traced, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.source import Location
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import link_program, load_spec

EACH = 3
"""Branches damaged in each of the four ways."""

SKEW = 20
SAMPLES = 4000

WEIGHT = re.compile(r"\[[\d.]+\]\s*")
WORDS = re.compile(r'"([^"{}]+)"')
CONSTANT = re.compile(r'->\s*("[^"{}]+"|\w+\("[^"{}]+"\))$')
SLOT = re.compile(r"(?<=@)(?!e[12]\b)\w+")
SWAPS = [("(e1,e2)", "(e2,e1)"), ("[a]", "[b]")]
"""The two slots of a relation, and the two places that an opinion may be about."""


@dataclass(frozen=True)
class Branch:
    site: Site
    index: int
    weight: float
    users: list[Example]

    @property
    def at(self) -> Location:
        return self.site.places[self.index]

    @property
    def body(self) -> str:
        return unweighted(self.at.text)

    @property
    def siblings(self) -> list[str]:
        return [unweighted(place.text) for place in self.site.places]


def unweighted(text: str) -> str:
    return text[found.end() :] if (found := WEIGHT.match(text)) else text


Change = tuple[Branch, float, list[str]]
"""A branch, how often it is used, and the wrong branches that it could be given as a sibling."""


def wrong_labels(branches: list[Branch]) -> Iterator[Change]:
    """A copy of a branch with the label of a sibling."""
    for branch in branches:
        own = CONSTANT.search(branch.body)
        if own and all(WORDS.findall(own[1])[0] in str(user.target) for user in branch.users):
            labels = {found[1] for text in branch.siblings if (found := CONSTANT.search(text))}
            copies = [branch.body[: own.start(1)] + label for label in sorted(labels - {own[1]})]
            yield branch, len(branch.users), copies


def swapped_slots(branches: list[Branch]) -> Iterator[Change]:
    """A copy of a branch in which one slot stands for another."""
    slots = sorted({slot for branch in branches for slot in SLOT.findall(branch.body)})
    for branch in branches:
        own = SLOT.search(branch.body)
        copies = [SLOT.sub(slot, branch.body, 1) for slot in slots if own and slot != own[0]]
        for one, other in SWAPS:
            parts = (part.replace(other, one) for part in branch.body.split(one))
            copies.append(other.join(parts))
        yield branch, len(branch.users), [copy for copy in copies if copy != branch.body]


def polluted_lists(branches: list[Branch]) -> Iterator[Change]:
    """A list whose entries all mean one thing gains entries of a list that means another."""
    lists = defaultdict(list)
    for branch in branches:
        if all(map(WORDS.fullmatch, branch.siblings)) and branch.site.size >= 4:
            lists[branch.site].append(branch)
    meanings = {site: meaning(entries) for site, entries in lists.items()}
    for site, entries in lists.items():
        others = [other for other in lists if meanings[other] not in (None, meanings[site])]
        copies = [f"({' | '.join(lists[other][0].siblings[:8])})" for other in others]
        users = [user for entry in entries for user in entry.users]
        whole = Branch(site, site.size - 1, sum(entry.weight for entry in entries) / 2, users)
        yield whole, len(users), copies if meanings[site] else []


def meaning(entries: list[Branch]) -> str | None:
    """The slot, or else the label, that nine in ten uses of these entries have."""
    counts, uses = Counter[str](), 0
    for entry in entries:
        for user in entry.users:
            slots = [s for s in user.spans if SLOT.search(f"@{s.label}")]
            marked = [s.label for s in slots if entry.body[1:-1] in user.text[s.start : s.end]]
            listed = isinstance(user.target, list)
            labels = [str(each[1:]) for each in user.target] if listed else [user.target]
            counts.update(set(marked if slots else labels))
            uses += 1
    return next((name for name, count in counts.most_common(1) if count >= 0.9 * uses), None)


WAYS: dict[str, Callable[[list[Branch]], Iterator[Change]]] = {
    "wrong label": wrong_labels,
    "swapped slot": swapped_slots,
    "polluted list": polluted_lists,
}


def options_of(example: Traced) -> set[int]:
    steps = (step.option if isinstance(step, Weighed) else step for step in example.trace)
    return {step for step in steps if isinstance(step, int)}


def branches_of(program: Program) -> list[Branch]:
    users = defaultdict(list)
    for example in Sampler(program).draw(SAMPLES, "damage"):
        for option in options_of(example):
            users[option].append(example)
    return [
        Branch(site, index, program.written.odds[site.offset + index], users[site.offset + index])
        for site in program.sites
        if site.kind == "choice" and site.learnt and not site.weighed and not site.by
        for index in range(site.size)
        if not site.at.source.name.startswith("std")
    ]


def damaged(spec: Path, seed: int, folder: Path) -> tuple[Path, dict[str, str]]:
    """A damaged copy in `folder`, and the source of each wrong branch with the way it is wrong."""
    shutil.copytree(spec.parent, folder, dirs_exist_ok=True)
    path, random = folder / spec.name, Random(f"damage/{spec.stem}/{seed}")
    branches = branches_of(link_program(load_spec(path)))
    edits: list[tuple[Location, str]] = []
    wrong = {}

    def chosen(changes: list[Change]) -> Iterator[Change]:
        for _ in range(EACH):
            free = [each for each in changes if each[1] and each[2] and is_free(each[0])]
            yield from random.choices(free, [uses for _, uses, _ in free]) if free else ()

    def is_free(branch: Branch) -> bool:
        """No edit lies inside another."""
        return not any(overlap(branch.at, at) for at, _ in edits)

    for way, changes in WAYS.items():
        for branch, _, copies in chosen(list(changes(branches))):
            added = f"[{branch.weight * random.uniform(3, 9):.4f}] {random.choice(copies)}"
            edits.append((branch.at, f"{branch.at.text} | {added}"))
            wrong[added] = way
    for branch, _, _ in chosen([(each, len(each.users), [each.body]) for each in branches]):
        edits.append((branch.at, f"[{SKEW * branch.weight:g}] {branch.body}"))

    for at, text in sorted(edits, key=lambda edit: -edit[0].start):
        file = Path(at.source.name)
        assert file.resolve().is_relative_to(folder.resolve())
        old = file.read_text()
        file.write_text(old[: at.start] + text + old[at.end :])
    return path, wrong


def overlap(one: Location, other: Location) -> bool:
    return one.source is other.source and one.start < other.end and other.start < one.end


if __name__ == "__main__":
    for source, way in damaged(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))[1].items():
        print(f"{way}: {source}")
