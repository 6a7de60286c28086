"""The JSpeech Grammar Format. Tags become spans, and several public rules become labels."""

import re
from collections.abc import Iterator
from pathlib import Path

from attrs import define, evolve, field

from genc.dsl.diagnostics import GencError, error
from genc.dsl.importers import model, rhasspy
from genc.dsl.importers.cursor import NESTING, Cursor, too_nested
from genc.dsl.importers.draft import Draft, not_defined
from genc.dsl.importers.model import NOTHING, Choice, Item, Option, Ref, Rule, Text
from genc.dsl.printing import quote
from genc.dsl.source import Location, Source

_SPECIAL: dict[str, Item] = {"NULL": NOTHING, "VOID": Choice(())}
_RULE_NAME = r"<([^<>\s]+)>"
_SUFFIXES = (".gram", ".jsgf", ".jsg")
_HEADER = re.compile(rb"\s*#JSGF[ \t]+[^\s;]+[ \t]+([\w.:-]+)")
_JAVA_ENCODINGS = {"JIS": "iso2022_jp"}
"""Java's names that Python lacks."""


def declared_encoding(data: bytes) -> str | None:
    """The encoding that a header such as `#JSGF V1.0 ISO8859-1 de;` names."""
    name = found[1].decode() if (found := _HEADER.match(data)) else None
    return name and _JAVA_ENCODINGS.get(name.upper(), name)


@define(eq=False)
class _Grammar:
    """One file. Its references hold their names as written."""

    cursor: Cursor
    draft: Draft
    name: str = ""
    imports: list[Ref] = field(factory=list)
    rules: dict[str, Rule] = field(factory=dict)
    public: list[str] = field(factory=list)
    repeats: dict[str, Rule] = field(factory=dict)
    """The recursive rules that stand for `+` and `*`, under names that no file can write."""
    _comments: list[str] = field(factory=list)

    def read(self) -> None:
        self.cursor.take(r"\s*#JSGF[^;\n]*;?")
        while not self._take(r"\Z"):
            if found := self.cursor.take(r"grammar\s+([^\s;]+)"):
                self.name = found[1]
            elif self.cursor.take(r"import\b"):
                self.imports.append(self._rule_name())
            else:
                self._rule()
            self._expect(";", "`;`", "end each rule with `;`, and put signs in quotes")

    def _rule(self) -> None:
        comments, self._comments = tuple(self._comments), []
        is_public = self.cursor.take(r"public\b")
        ref = self._rule_name()
        self._expect("=", "`=`")
        self.rules.pop(ref.name, None)  # JSGF lets the last definition stand.
        self.rules[ref.name] = Rule(self._choice(), ref.at, comments=comments)
        self._comments.clear()
        if is_public and ref.name not in self.public:
            self.public.append(ref.name)

    def _choice(self) -> Choice:
        options = [self._option()]
        while self._take(r"\|"):
            options.append(self._option())
        return Choice(tuple(options))

    def _option(self) -> Option:
        weight = self._take(
            r"/\s*([0-9]{0,15}\.?[0-9]{1,20}\.?(?:[eE][+-]?[0-9]{1,2})?)[fFdD]?\s*/"
        )
        items = []
        while item := self._primary():
            items.append(self._with_suffixes(item))
        if not items:
            raise self.cursor.unexpected("a word or a `<rule>`", "write `<NULL>` to say nothing")
        return Option(model.words(items), float(weight[1]) if weight else 1)

    def _primary(self) -> Item | None:
        self._skip()
        if spoken := rhasspy.take_word(self.cursor, self.draft):
            return spoken
        if word := self._take(r'[^\s;=|*+<>()\[\]{}"/](?:[^\s;=|*+<>()\[\]{}/]|/(?![/*]))*'):
            return Text(word[0])
        if quoted := self._take(r'"((?:\\.|[^"\\])*)"'):
            return Text(_unescaped(quoted[1]))
        if opening := self._take(r"[(\[]"):
            closer = ")" if opening[0] == "(" else "]"
            with self.cursor.nested():
                choice = self._choice()
            self._expect(re.escape(closer), f"`{closer}`")
            only, *others = choice.options
            item = choice if others or not only.weight else only.item
            return item if closer == ")" else model.maybe(item)
        if self.cursor.peek("<"):
            ref = self._rule_name()
            return _SPECIAL.get(ref.name, ref)
        return None

    def _with_suffixes(self, item: Item) -> Item:
        for _ in range(NESTING):
            rhasspy.skip_meaning(self.cursor, self.draft)
            if not (suffix := self._take(r"[*+]|\{((?:\\.|[^}\\])*)\}")):
                return item
            if suffix[1] is None:
                item = self._one_or_more(item, self.cursor.since(suffix.start()))
                item = model.maybe(item) if suffix[0] == "*" else item
            elif label := " ".join(_unescaped(suffix[1]).split()):
                label = rhasspy.tag_name(label, self.cursor.since(suffix.start()), self.draft)
                item = item if item == NOTHING else model.Span(item, label)
        raise too_nested(self.cursor.since(self.cursor.position - 1))

    def _one_or_more(self, item: Item, at: Location) -> Ref:
        named = next(model.references(item), None)
        ref = Ref(f"{named.name.rpartition('.')[2] if named else 'word'} list {at.start}", at)
        self.repeats[ref.name] = Rule(model.any_of([model.words([item, model.maybe(ref)])]), at)
        return ref

    def _rule_name(self) -> Ref:
        found = self._expect(_RULE_NAME, "a `<rule>` name")
        return Ref(found[1], self.cursor.since(found.start()))

    def _take(self, pattern: str) -> re.Match[str] | None:
        self._skip()
        return self.cursor.take(pattern)

    def _expect(self, pattern: str, what: str, fix: str | None = None) -> re.Match[str]:
        self._skip()
        return self.cursor.expect(pattern, what, fix)

    def _skip(self) -> None:
        """Passes spaces and comments, and notes the comments that open a line."""
        while found := self.cursor.take(r"\s+|//(.*)|/\*((?s:.*?))\*/"):
            at = self.cursor.since(found.start())
            if (comment := found[1] or found[2]) and at.column == 1:
                self._comments += filter(None, (line.strip(" \t*") for line in comment.split("\n")))


def read(draft: Draft) -> None:
    _Linker(draft).link()


@define
class _Linker:
    draft: Draft
    _grammars: list[_Grammar] = field(factory=list)
    _by_source: dict[Source, _Grammar] = field(factory=dict)

    def link(self) -> None:
        main = self._parsed(self.draft.source)
        if not main.rules:
            raise error("import-empty", "this grammar has no rule", self.draft.top)
        for grammar in self._grammars:  # The list grows as imports are followed.
            self._define(grammar)
        refs = {name: Ref(self._name(main, name), main.rules[name].at) for name in main.public}
        if not refs:
            self.draft.start_with_unused("public rule")
        else:
            labels = {name: quote(name) if len(refs) > 1 else "" for name in refs}
            self.draft.start_with(Option(ref, value=labels[name]) for name, ref in refs.items())

    def _parsed(self, source: Source) -> _Grammar:
        if source not in self._by_source:
            grammar = self._by_source[source] = _Grammar(
                Cursor(source, 0, len(source.text)), self.draft
            )
            self._grammars.append(grammar)
            grammar.read()
        return self._by_source[source]

    def _name(self, grammar: _Grammar, rule: str) -> str:
        return self.draft.names.of(re.sub(r" \d+$", "", rule), (grammar, rule))

    def _define(self, grammar: _Grammar) -> None:
        imported = [
            (self._owner(ref, grammar), ref.name.rpartition(".")[2]) for ref in grammar.imports
        ]

        def resolved(item: Item) -> Item:
            if not isinstance(item, Ref):
                return model.with_parts(item, resolved)
            owner = self._resolve(item, grammar, imported)
            return evolve(item, name=self._name(owner, item.name.rpartition(".")[2]))

        rules = {
            self._name(grammar, name): rule
            for name, rule in (grammar.rules | grammar.repeats).items()
        }
        for name, rule in rules.items():
            self.draft.rules[name] = evolve(rule, body=model.with_options(rule.body, resolved))

    def _resolve(self, ref: Ref, user: _Grammar, imported: list[tuple[_Grammar, str]]) -> _Grammar:
        """The grammar that defines a rule: the user itself, an import, or one named in full."""
        qualifier, _, name = ref.name.rpartition(".")
        offered = [
            each for each, wanted in imported if wanted in ("*", name) and name in each.rules
        ]
        own = [user] if name in user.rules or name in user.repeats else []
        for found in (own, offered):
            named = {
                each for each in found if not qualifier or f".{each.name}".endswith(f".{qualifier}")
            }
            if len(named) > 1:
                fix = "put its grammar's name before it, as in `<grammar.rule>`"
                raise error("import-ambiguous", f"several imports define `<{name}>`", ref.at, fix)
            if named:
                return named.pop()
        if qualifier and name in (owner := self._owner(ref, user)).rules:
            return owner
        known = (f"<{rule}>" for each in [user, *dict(imported)] for rule in each.rules)
        raise not_defined(ref.at, ref.at.text, known)

    def _owner(self, ref: Ref, user: _Grammar) -> _Grammar:
        name = ref.name.rpartition(".")[0] or ref.name
        for path in self._paths(name, user):
            try:
                return self._parsed(self.draft.read(path, ref.at))
            except GencError as problem:
                if problem.diagnostics[0].code != "file-not-found":
                    raise
        fix = f"save it as `{next(self._paths(name, user))}`"
        raise error("file-not-found", f"there is no file for the grammar `{name}`", ref.at, fix)

    def _paths(self, name: str, user: _Grammar) -> Iterator[Path]:
        """Packages are folders, below the root of the user's own package or beside the user."""
        folder = Path(user.cursor.source.name).parent
        root = folder.joinpath(*[".."] * user.name.count("."))
        for stem in (name.replace(".", "/"), name, name.rpartition(".")[2]):
            yield from (base / (stem + suffix) for base in (folder, root) for suffix in _SUFFIXES)


def _unescaped(text: str) -> str:
    return re.sub(r'\\([\\"}])', r"\1", text)
