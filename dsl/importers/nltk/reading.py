"""Reads productions such as `VP[NUM=?n] -> V[NUM=?n] 'it' [0.5] | ...`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from attrs import define, evolve, field, frozen

from genc.dsl.diagnostics import error
from genc.dsl.importers.cursor import Cursor, unsupported
from genc.dsl.importers.draft import Draft
from genc.dsl.importers.model import Text
from genc.dsl.source import Location


@frozen
class Variable:
    name: str


@frozen
class Concatenation:
    """`(?a + 'b')`"""

    parts: tuple[Value, ...]
    at: Location


@frozen
class Logic:
    """A lambda term or a set, which is not looked into."""

    at: Location


@frozen
class Category:
    name: str
    features: Structure
    at: Location


@frozen
class Production:
    left: Category
    right: tuple[Category | Text, ...]
    weight: float
    is_weighted: bool
    comments: tuple[str, ...]

    @property
    def categories(self) -> list[Category]:
        return [self.left, *(each for each in self.right if isinstance(each, Category))]


Structure = dict[str, "Value"]
Value = str | bool | Variable | Concatenation | Logic | Structure

# The keys for the `NP` and the `/PP` of `NP/PP`, which no feature can have.
TYPE, SLASH = "", "/"

_SPACE = r"(?:[^\S\n]|\\[^\S\n]*\n)*"
_QUOTED = r""""[^"\n]*"|'[^'\n]*'"""
_WEIGHT = r"\[([0-9]{0,9}\.?[0-9]+\.?(?:[eE]-[0-9]+)?)\]"
_FEATURES = re.compile(rf"^[^#'\"\n]*\w\[(?!{_WEIGHT[2:]})", re.M)


def read_productions(draft: Draft) -> tuple[Category, list[Production]]:
    source = draft.source
    reader = _Reader(Cursor(source, 0, len(source.text)), bool(_FEATURES.search(source.text)))
    productions = list(_weighed(draft, list(reader.productions())))
    if not productions:
        raise error("import-empty", "this grammar has no production", draft.top)
    return reader.start or productions[0].left, productions


def _weighed(draft: Draft, productions: list[Production]) -> Iterator[Production]:
    """Beside productions that have a probability, NLTK gives 0 to one that has none."""
    weighted = {each.left.name for each in productions if each.is_weighted}
    for each in productions:
        is_lost = each.left.name in weighted and not each.is_weighted
        if is_lost:
            message = f"an alternative of `{each.left.name}` has no probability, so it is left out"
            draft.warn("import-no-weight", message, each.left.at, "give it one, as in `[0.1]`")
        yield evolve(each, weight=0) if is_lost else each


@define
class _Reader:
    cursor: Cursor
    has_features: bool
    start: Category | None = None
    _comments: list[str] = field(factory=list)

    def productions(self) -> Iterator[Production]:
        while not self.cursor.take(r"\s*\Z"):
            if comment := self.cursor.take(r"\s*#+(.*)"):
                self._comments += filter(None, [comment[1].strip("# \t")])
                continue
            self.cursor.take(r"\s*")
            if self._take("%"):
                self._expect(r"start\b", "`start`")
                self.start = self._category()
            else:
                yield from self._line()
            self._expect(r"(?:#.*)?(?:\n|\Z)", "a category, or a word in quotes")

    def _line(self) -> Iterator[Production]:
        left, comments = self._category(), tuple(self._comments)
        self._comments.clear()
        self._expect("->", "`->`", "end a line with `\\` to continue it on the next")
        while True:
            right, weight = tuple(iter(self._symbol, None)), None
            while found := self._take(_WEIGHT):  # It may stand anywhere, and the last one counts.
                right, weight = (*right, *iter(self._symbol, None)), found
            yield Production(left, right, float(weight[1]) if weight else 1, bool(weight), comments)
            if not self._take(r"\|"):
                return

    def _symbol(self) -> Category | Text | None:
        if word := self._take(_QUOTED):
            return Text(word[0][1:-1])
        return self._category() if self.cursor.peek(r"[\w/?]") else None

    def _category(self) -> Category:
        if variable := self._take(r"\?\w+"):
            at = self.cursor.since(variable.start())
            raise unsupported(
                "a variable in place of a category", at, "write one production for each"
            )
        signs = "-" if self.has_features else "/^<>-"
        name = self._expect(rf"[\w/](?:(?!->)[\w{signs}])*", "a category")
        at = self.cursor.since(name.start())
        return Category(name[0], self._structure() if self.has_features else {}, at)

    def _structure(self) -> Structure:
        """The features in square brackets and the slash category, where there are any."""
        with self.cursor.nested():
            structure = dict(self._features()) if self.cursor.take(r"\[") else {}
            if self.cursor.take("/"):
                name = self._expect(r"\??[\w-]+", "a category after `/`")[0]
                structure[SLASH] = {TYPE: _atom(name), SLASH: False, **self._structure()}
        return structure

    def _features(self) -> Iterator[tuple[str, Value]]:
        while not self._take(r"\]"):
            feature = self._expect(r"([+-]?)(\w+(?:-\w+)*)", "a feature or `]`")
            if feature[1]:
                yield feature[2], feature[1] == "+"
            else:
                self._refuse_reentrance()
                self._expect("=", "`=`")
                yield feature[2], self._value()
            self._take(",")

    def _value(self) -> Value:
        self._refuse_reentrance()
        start = self.cursor.position
        if word := self._take(_QUOTED):
            return word[0][1:-1]
        if self._take(r"<.*?(?<!-)>|\{[^}\n]*\}|\(\s*/\s*\)"):
            return Logic(self.cursor.since(start))
        if self._take(r"\("):
            with self.cursor.nested():
                return Concatenation(tuple(self._parts()), self.cursor.since(start))
        if self.cursor.peek(r"\["):
            return self._structure()
        atom = _atom(self._expect(r"\??[\w-]+", "a value")[0])
        return {TYPE: atom, **self._structure()} if self.cursor.peek(r"[\[/]") else atom

    def _parts(self) -> Iterator[Value]:
        while not self._take(r"\)"):
            yield self._value()
            self._take("[+,]")

    def _refuse_reentrance(self) -> None:
        if found := self._take(r"->\s*\(\d+\)|\(\d+\)(?=\s*[\w\[])"):
            at = self.cursor.since(found.start())
            raise unsupported("a numbered link between features", at, "use a variable such as `?x`")

    def _take(self, pattern: str) -> re.Match[str] | None:
        self.cursor.take(_SPACE)
        return self.cursor.take(pattern)

    def _expect(self, pattern: str, what: str, fix: str | None = None) -> re.Match[str]:
        self.cursor.take(_SPACE)
        return self.cursor.expect(pattern, what, fix)


def _atom(word: str) -> Value:
    if word.startswith("?"):
        return Variable(word[1:])
    return {"True": True, "False": False}.get(word, word)
