"""What Chatito and Chatette share: intents, aliases and slots, each with indented sentences."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean

from attrs import define, field, frozen

from genc.dsl.diagnostics import Diagnostic, GencError, Note, error
from genc.dsl.importers.draft import Draft
from genc.dsl.importers.model import Item, Option
from genc.dsl.printing import quote
from genc.dsl.source import Location, Source

INTENT, ALIAS, SLOT = "%~@"
_ROLES = {INTENT: "intent", ALIAS: "alias", SLOT: "slot"}
_SETTING = re.compile(r"""(?:['"]?(\w+)['"]?\s*:\s*)?(?:'([^']*)'|"([^"]*)"|([^\s,()]+))""")


@frozen
class Block:
    header: Location
    comments: tuple[str, ...]
    lines: list[Location]


@frozen
class Unit:
    """The name of an intent, alias or slot."""

    sigil: str
    name: str
    variation: str = ""

    def __str__(self) -> str:
        return f"{self.sigil}[{self.name}{self.variation and '#'}{self.variation}]"

    def rule_name(self, draft: Draft) -> str:
        return draft.names.of(f"{self.name} {self.variation}".strip(), self, _ROLES[self.sigil])


@define
class Blocks:
    """Cuts a file, and all that it includes, into blocks."""

    draft: Draft
    comment: str
    """A pattern for a whole line, whose group is what the comment says."""
    inclusion: str
    """A pattern whose group is the path."""
    _sources: list[Source] = field(factory=list)

    def read(self) -> list[Block]:
        self._sources.append(self.draft.source)
        blocks = [block for source in self._sources for block in self._blocks(source)]
        if not blocks:
            raise error("import-empty", "this grammar defines nothing", self.draft.top)
        for block in blocks:
            if not block.lines:
                fix = "write its sentences below it, indented"
                raise error("import-syntax", "this definition has no sentence", block.header, fix)
        return blocks

    def _blocks(self, source: Source) -> Iterator[Block]:
        block: Block | None = None
        comments: list[str] = []
        for line, is_indented in _lines(source):
            if found := re.match(self.comment, source.lines[line.line - 1]):
                comments += [found[1].strip()] * (not is_indented)
            elif is_indented and block:
                block.lines.append(line)
            elif not is_indented and (found := re.match(self.inclusion, line.text)):
                self._include(found[1].strip(), line)
                block, comments = None, []
            elif re.match(r"[%~@]\[", line.text) and not is_indented:
                yield (block := Block(line, tuple(comments), []))
                comments = []
            else:
                fix = "start a definition with `%[`, `~[` or `@[`, and indent its sentences"
                raise error("import-syntax", "this line belongs to no definition", line, fix)

    def _include(self, path: str, at: Location) -> None:
        source = self.draft.read(Path(at.source.name).parent / path, at)
        if source not in self._sources:
            self._sources.append(source)


def _lines(source: Source) -> Iterator[tuple[Location, bool]]:
    """Each line that is not blank, without the spaces around it, and whether it is indented."""
    for start, line in zip(source.line_starts, source.lines, strict=True):
        if text := line.strip():
            indent = len(line) - len(line.lstrip())
            yield Location(source, start + indent, start + indent + len(text)), indent > 0


def settings(text: str) -> dict[str, str]:
    """The `('training': '10', testing: 5)` after a header. A lone value has the key `""`."""
    return {key.lower(): "".join(values) for key, *values in _SETTING.findall(text)}


def training_count(written: Mapping[str, str], at: Location) -> int | None:
    count = next((written[key] for key in ("training", "train", "") if key in written), None)
    if count is not None and not re.fullmatch(r"[0-9]{1,15}", count):
        raise error("import-syntax", f"`{count}` is not a number of examples", at)
    return None if count is None else int(count)


def start_with_intents(draft: Draft, intents: list[tuple[str, Item, int | None]]) -> None:
    """Each intent is as likely as its share of the training examples that were asked for."""
    if not intents:
        draft.start_with_unused("intent")
        return
    usual = round(mean([count for _, _, count in intents if count] or [1]))
    draft.start_with(
        Option(item, count or usual, value=quote(name)) for name, item, count in intents
    )


def defined_twice(unit: Unit, at: Location, first: Location) -> GencError:
    notes = (Note("the first is here", first),)
    fix = "put all its sentences in one definition"
    return GencError(Diagnostic("import-duplicate", f"`{unit}` is defined twice", at, fix, notes))


def warn_of_synonyms(draft: Draft, at: Location) -> None:
    message = "a span has a label but no value, so the standard values of slots are left out"
    draft.warn_once("import-synonym", message, at)
