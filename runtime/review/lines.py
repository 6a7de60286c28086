"""Which lines of a spec make which words, labels and slots, as a sample of its examples shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple

from genc.compiler.example import Example, Traced, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.source import Location
from genc.runtime.inference.chances import Sites
from genc.runtime.review.records import NOTHING, Kind, Place
from genc.runtime.tasks import Task
from genc.runtime.tuning.decisions import lower_words, slots_of

Answer = tuple[Kind, str]

_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_HOLE = re.compile(r"\{[^{}]*\}")

_REAL = re.compile(r'^[^"]*\b(real\b|values\()')

_FILLS = 0.05
"""A site fills a slot if this share of its words end up there."""

_PECULIAR = 0.8
"""An alternative belongs to a label if this share of its examples have it."""


class Option(NamedTuple):
    site: Site
    choice: int

    @property
    def at(self) -> Location:
        return self.site.places[self.choice] if self.site.places else self.site.at


class Lines:
    def __init__(self, program: Program, task: Task, sample: Sequence[Traced]) -> None:
        self._program, self._sites = program, Sites(program)
        modules = program.grammar.modules
        library = {str(path) for path in modules.loader.standard_library().values()}
        sources = (module.file.source for module in reversed(modules.all))
        self._sources = {source.name: source for source in sources if source.name not in library}
        self._said = cache(self._words_of)
        self._words: dict[Answer, set[str]] = defaultdict(set)
        self._written: dict[Answer, set[str]] = defaultdict(set)
        self._options: dict[Answer, Counter[Option]] = defaultdict(Counter)
        self._uses = Counter[Option]()
        for example in sample:
            self._count(example, task)
        self._site_uses = _by_site(self._uses)
        for answer, options in self._options.items():
            within = self._sites_within(answer, options)
            usable = {*options, *(Option(site, i) for site in within for i in range(site.size))}
            self._words[answer].update(*map(self._said, usable))
            self._written[answer].update(*(self._said(e) for e in usable if not _is_from_real(e)))

    def lacking(self, answer: Answer | None, words: Sequence[str]) -> list[str]:
        """Those that the grammar never uses with this label, in this slot or, for None, at all."""
        return _others(
            words, self._words[answer] if answer else set[str]().union(*self._words.values())
        )

    def unwritten(self, answer: Answer, words: Sequence[str]) -> list[str]:
        """The same, if `real` and `values` gave it no words."""
        return _others(words, self._written[answer])

    def copies_real(self, made: Traced) -> bool:
        return any(map(_is_from_real, self._taken(made)))

    def to_extend(self, answer: Answer, words: Sequence[str]) -> Place:
        """The list that fills a slot, or else the alternative that comes closest to the words."""
        options, (kind, name) = self._options[answer], answer
        if kind == "slot" and name != NOTHING:
            if sites := _by_site(options):
                return _place(max(sites, key=lambda s: sites[s] ** 2 / self._site_uses[s]).at)
        else:
            own = [each for each in options if options[each] >= _PECULIAR * self._uses[each]]
            if closest := self._closest([each for each in own if each.site.places], set(words)):
                return closest
        return self._mention(answer) or _place(self._program.start.at)

    def behind(self, made: Traced, words: Sequence[str], answer: Answer | None) -> list[Place]:
        """The lines by which an example says the words, and gives them the answer."""
        options = list(self._taken(made))
        places = [self._closest(options, set(words))]
        if answer and answer[1] != NOTHING:
            naming = [each.at for each in options if _pattern(answer).search(each.at.text)]
            places.append(_place(naming[-1]) if naming else self._mention(answer))
        fallback = options[-1].at if options else self._program.start.at
        return list(dict.fromkeys(filter(None, places))) or [_place(fallback)]

    def _count(self, example: Traced, task: Task) -> None:
        options = [each for each in dict.fromkeys(self._taken(example)) if self._said(each)]
        self._uses.update(options)
        is_copy = self.copies_real(example)
        for answer, there in words_by_answer(task, example).items():
            self._words[answer] |= there
            self._written[answer].update(() if is_copy else there)
            is_slot = answer[0] == "slot" and answer[1] != NOTHING
            fits = there.issuperset if is_slot else there.intersection
            self._options[answer].update(each for each in options if fits(self._said(each)))

    def _sites_within(self, answer: Answer, options: Counter[Option]) -> Iterator[Site]:
        """Those whose options all go with the answer, also the ones that the sample missed."""
        for site, count in _by_site(options).items():
            share = count / self._site_uses[site]
            if share == 1 or (share >= _FILLS and (answer[0] == "slot" or not site.places)):
                yield site

    def _taken(self, example: Traced) -> Iterator[Option]:
        """Its options that the user can edit."""
        for step in example.trace:
            if isinstance(step, int | Weighed):
                option = Option(*self._sites.of(step))
                if option.site.at.source.name in self._sources:
                    yield option

    def _words_of(self, option: Option) -> frozenset[str]:
        """Those that are written in the option itself."""
        site = option.site
        if site.kind == "pick":
            element = self._program.elements[site][option.choice]
            return frozenset(lower_words(element) if isinstance(element, str) else ())
        if site.kind == "between":
            return frozenset([site.options[option.choice]])
        if site.kind != "choice":
            return frozenset()
        strings = _STRING.findall(option.at.text.partition("->")[0])
        return frozenset(lower_words(_HOLE.sub(" ", " ".join(strings))))

    def _closest(self, options: Sequence[Option], words: Set[str]) -> Place | None:
        def closeness(option: Option) -> tuple[int, int]:
            return sum(map(len, self._said(option) & words)), -len(self._said(option))

        best = max(options, key=closeness, default=None)
        return _place(best.at) if best and closeness(best)[0] else None

    def _mention(self, answer: Answer) -> Place | None:
        for source in self._sources.values() if answer[1] != NOTHING else ():
            if found := _pattern(answer).search(source.text):
                return _place(Location(source, *found.span()))
        return None


def words_by_answer(task: Task, example: Example) -> dict[Answer, set[str]]:
    """Each of its labels has all its words, and each slot those that fill it."""
    words = lower_words(example.text)
    found: dict[Answer, set[str]] = {
        ("label", each): set(words) for each in task.target_labels(example)
    }
    slots = slots_of(example) if task.predicts_spans else [NOTHING] * len(words)
    for word, slot in zip(words, slots, strict=True):
        found.setdefault(("slot", slot), set()).add(word)
    return found


def _others(words: Sequence[str], known: Set[str]) -> list[str]:
    """Punctuation does not count, and one number stands for all."""
    unknown = [word for word in dict.fromkeys(words) if word not in known and word[-1].isalnum()]
    has_numbers = any(map(str.isdigit, unknown)) and any(map(str.isdigit, known))
    return [word for word in unknown if not (has_numbers and word.isdigit())]


def _is_from_real(option: Option) -> bool:
    return option.site.kind == "pick" and bool(_REAL.search(option.site.at.text))


def _by_site(options: Counter[Option]) -> Counter[Site]:
    sites = Counter[Site]()
    for option, count in options.items():
        sites[option.site] += count
    return sites


def _pattern(answer: Answer) -> re.Pattern[str]:
    name = re.escape(answer[1])
    return re.compile(
        rf'@\(?"?{name}(?![\w.])' if answer[0] == "slot" else rf'"{name}"|-> {name}\b'
    )


def _place(at: Location) -> Place:
    return Place(at.source.name, at.line)
