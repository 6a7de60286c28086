"""Chatette: Chatito's blocks, with `[choices]`, `#variations`, `$arguments`, `&` and `?names`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import define, field, frozen

from genc.dsl.importers import blocks, model
from genc.dsl.importers.blocks import INTENT, SLOT, Block, Blocks, Unit
from genc.dsl.importers.cursor import Cursor, unsupported
from genc.dsl.importers.draft import Draft, not_defined
from genc.dsl.importers.model import NOTHING, Choice, Item, Option, Ref, Rule, Text
from genc.dsl.printing import escape
from genc.dsl.source import Location

_NAME = r"(?:\\.|[^\\;|\[\]{}~@%/&?$#])"
_COMMENT = r"\s*(?://|;)"
_SPACE = Text(" ")

# Spans cannot be changed, so the text is written anew, a word or a span at a time.
_ANY_CASE = """\
# A text with its first letter in upper or lower case, and its spans as they were.
NAME(x) =
  let t = text(x), first ~ pick([upper(t[:1]), lower(t[:1])])
  NAME_from(first, t[1:], pieces(x))
NAME_from(first, rest, parts) =
  | if any([p.label for p in parts])
      let p = parts[0], n = len(p.text) - 1, word = first + rest[:n]
      let gap = int(rest[n:n + 1] == " "), after = rest[n + gap:]
      (if p.label  "{word}"@(p.label) | else  "{word}") & (if gap  " " | else  "")
        & NAME_from(after[:1], after[1:], parts[1:])
  | else  "{first + rest}"
"""


@frozen
class _Declaration:
    block: Block
    any_case: bool
    parameter: str
    count: int | None


def read(draft: Draft) -> None:
    comment, inclusion = rf"{_COMMENT}(.*)", r"\|((?:(?!//)[^;])+)"
    _Chatette(draft).read(Blocks(draft, comment, inclusion).read())


@define
class _Chatette:
    draft: Draft
    variations: dict[Unit, dict[Unit, _Declaration]] = field(factory=lambda: defaultdict(dict))
    """By the unit without its variation."""
    _unions: dict[Unit, None] = field(factory=dict)

    def read(self, found: Sequence[Block]) -> None:
        units = [self._declare(block) for block in found]
        for unit, block in zip(units, found, strict=True):
            options = (_Line(self, unit, Cursor.over(line)).read() for line in block.lines)
            self._define(unit, self._rule_name(unit), tuple(map(Option, options)), block)
        blocks.start_with_intents(self.draft, list(self._intents()))
        for unit in self._unions:
            self._define_union(unit)

    def declaration(self, unit: Unit) -> _Declaration:
        """The first variation's, whose modifiers hold for all."""
        return next(iter(self.variations[_whole(unit)].values()))

    def reference(self, unit: Unit, at: Location, argument: str | None) -> Item:
        variations = self.variations.get(_whole(unit), {})
        if not variations or (unit.variation and unit not in variations):
            known = (str(each) for group in self.variations.values() for each in group)
            raise not_defined(at, str(unit), known)
        if argument and not self.declaration(unit).parameter:
            raise unsupported(f"an argument to `{unit}`, which takes none,", at, "remove it")
        if unit.variation or len(variations) == 1:
            name = self._rule_name(unit if unit.variation else next(iter(variations)))
        else:
            name = unit.rule_name(self.draft)
            self._unions[unit] = None
        item: Item = Ref(name, at, (argument,) if argument else ())
        item = self.in_any_case(item) if self.declaration(unit).any_case else item
        return model.Span(item, unit.name) if unit.sigil == SLOT else item

    def in_any_case(self, item: Item) -> Item:
        match item:
            case Text(text):
                first = len(text) - len(text.lstrip()) + 1
                cases = (change(text[:first]) + text[first:] for change in (str.lower, str.upper))
                return model.any_of(map(Text, cases))
            case Choice():
                return model.with_options(item, self.in_any_case)
            case model.Span():
                return model.with_parts(item, self.in_any_case)
        helper = self.draft.helper("any_case", _ANY_CASE)
        return model.Changed(item, f"{helper}({{}})", is_rule=True)

    def _declare(self, block: Block) -> Unit:
        header = Cursor.over(block.header)
        opening = header.expect(rf"(.)\[(&?)({_NAME}+)", "a name in square brackets")
        modifiers = _modifiers(header)
        header.expect(r"\]", "`]`")
        written = header.expect(rf"\s*(\([^)]*\))?(?={_COMMENT}|$)", "`(` or a new line")[0]
        unit = Unit(opening[1], _unescaped(opening[3]).strip(), modifiers.get("#", ""))
        count = blocks.training_count(blocks.settings(written), block.header)
        variations = self.variations[_whole(unit)]
        if unit in variations:
            raise blocks.defined_twice(unit, block.header, variations[unit].block.header)
        variations[unit] = _Declaration(block, bool(opening[2]), modifiers.get("$", ""), count)
        return unit

    def _rule_name(self, unit: Unit) -> str:
        """Beside variations, the plain name is kept for their union."""
        is_one_of_many = not unit.variation and len(self.variations[_whole(unit)]) > 1
        if is_one_of_many:
            return self.draft.names.of(f"{unit.name} plain", (unit, "plain"))
        return unit.rule_name(self.draft)

    def _define(self, unit: Unit, name: str, options: tuple[Option, ...], block: Block) -> None:
        parameter = self.declaration(unit).parameter
        default = f'{self.parameter_name(parameter)}="${escape(parameter)}"' if parameter else ""
        parameters = (default,) if default else ()
        self.draft.rules[name] = Rule(Choice(options), block.header, parameters, block.comments)

    def parameter_name(self, parameter: str) -> str:
        return self.draft.names.of(parameter.lower(), ("parameter", parameter))

    def _define_union(self, unit: Unit) -> None:
        """Every sentence of every variation is equally likely."""
        first = self.declaration(unit)
        arguments = (self.parameter_name(first.parameter),) if first.parameter else ()
        options = tuple(
            Option(Ref(self._rule_name(each), first.block.header, arguments), len(it.block.lines))
            for each, it in self.variations[unit].items()
        )
        self._define(unit, unit.rule_name(self.draft), options, Block(first.block.header, (), []))

    def _intents(self) -> Iterator[tuple[str, Item, int | None]]:
        for unit in self.variations:
            if unit.sigil == INTENT:
                first = self.declaration(unit)
                yield unit.name, self.reference(unit, first.block.header, None), first.count


@define
class _Line:
    """Reads one sentence."""

    grammar: _Chatette
    unit: Unit
    cursor: Cursor
    _coins: dict[str, model.Let] = field(factory=dict)

    def read(self) -> Item:
        sentence = self._sequence(stops="=" if self.unit.sigil == SLOT else "")
        start = self.cursor.position
        if self.cursor.take(r"=.*"):
            blocks.warn_of_synonyms(self.grammar.draft, self.cursor.since(start))
        self.cursor.expect(rf"{_COMMENT}|$", "text", r"write `\` before it to say it as it is")
        return model.words([*self._coins.values(), sentence])

    def _sequence(self, stops: str) -> Item:
        """A space belongs to the item after it, and is dropped when that is."""
        done: list[Item] = []
        opens_with_space = False
        while True:
            space = bool(self.cursor.take(r"\s+"))
            if not (piece := self._piece(stops)):
                break
            opens_with_space |= space and not done
            if space or not done:
                done.append(piece)
            elif isinstance(done[-1], Choice) and _is_optional(done[-1]):
                done = [model.joined([model.words(done), piece])]
            else:
                done[-1] = model.joined([done[-1], piece])
        return model.joined([_SPACE if opens_with_space else NOTHING, model.words(done)])

    def _piece(self, stops: str) -> Item | None:
        if word := self.cursor.take(rf"(?:\\.|(?!//|[%~@]\[)[^\s;|\[\]{{}}{stops}])+"):
            return model.joined(self._word(word[0]))
        if opening := self.cursor.take(r"([\[{])(&?)"):
            with self.cursor.nested():
                return self._choice(is_old=opening[1] == "{", any_case=bool(opening[2]))
        return self._reference() if self.cursor.peek(r"[%~@]\[") else None

    def _word(self, written: str) -> Iterator[Text | model.Hole]:
        parameter = self.grammar.declaration(self.unit).parameter
        texts = re.split(rf"(?<!\\)\${re.escape(parameter)}", written) if parameter else [written]
        for index, text in enumerate(texts):
            if index:
                yield model.Hole(self.grammar.parameter_name(parameter))
            yield Text(_unescaped(text))

    def _choice(self, is_old: bool, any_case: bool) -> Item:
        separator, closer = "/}" if is_old else "|]"
        options = [self._sequence(stops="?/" if is_old else "?")]
        while self.cursor.take(re.escape(separator)):
            options.append(self._sequence(stops="?/" if is_old else "?"))
        item = model.any_of(options) if len(options) > 1 else options[0]
        item = self._optional(self.grammar.in_any_case(item) if any_case else item, self._mark())
        self.cursor.expect(re.escape(closer), f"`{closer}` to close the choice")
        return item

    def _reference(self) -> Item:
        start = self.cursor.position
        opening = self.cursor.expect(rf"(.)\[(&?)({_NAME}+)", "a name in square brackets")
        modifiers, mark = _modifiers(self.cursor), self._mark()
        modifiers |= _modifiers(self.cursor)
        self.cursor.expect(r"\]", "`]`")
        unit = Unit(opening[1], _unescaped(opening[3]).strip(), modifiers.get("#", ""))
        argument = self._argument(modifiers["$"]) if "$" in modifiers else None
        item = self.grammar.reference(unit, self.cursor.since(start), argument)
        return self._optional(self.grammar.in_any_case(item) if opening[2] else item, mark)

    def _argument(self, written: str) -> str:
        parts = (
            escape(part.text) if isinstance(part, Text) else f"{{{part.code}}}"
            for part in self._word(written)
        )
        return f'"{"".join(parts)}"'

    def _mark(self) -> re.Match[str] | None:
        return self.cursor.take(rf"\?(!?)({_NAME}*)(?:/(100|[0-9]?[0-9](?:\.[0-9]+)?)\s*%?)?")

    def _optional(self, item: Item, mark: re.Match[str] | None) -> Item:
        """Items marked `?name` appear together, and those marked `?!name` when they do not."""
        if not mark:
            return item
        opposite, name, percent = mark[1], mark[2].strip(), float(mark[3] or 50)
        if not name:
            return model.maybe(item, percent)
        coin = self.grammar.draft.names.of(name, "coin")
        sides = (
            Option(NOTHING, percent, value="true"),
            Option(NOTHING, 100 - percent, value="false"),
        )
        self._coins.setdefault(name, model.Let(Choice(sides), coin))
        guard = f"if not {coin}" if opposite else f"if {coin}"
        return Choice((Option(item, guard=guard), Option(NOTHING, guard="else")))


def _whole(unit: Unit) -> Unit:
    return Unit(unit.sigil, unit.name)


def _modifiers(cursor: Cursor) -> dict[str, str]:
    """The `#variation` and `$argument` of a unit, by their signs."""
    found = {}
    while modifier := cursor.take(rf"([#$])(\$?{_NAME}+)"):
        found[modifier[1]] = modifier[2].strip()
    return found


def _is_optional(choice: Choice) -> bool:
    return any(option.item == NOTHING for option in choice.options)


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\\;\[\]~@%{}|?/#$&=])", r"\1", text)
