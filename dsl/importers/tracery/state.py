"""Turns Tracery's variables into arguments and values.

An action such as `[hero:#name#]` changes a symbol for all that is expanded after it. Here a rule
takes each variable that it reads as a parameter, and returns in a record those that it sets and
that are read later. Neither set is known until the rules around it are translated, so rules are
translated again until the sets stop growing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from attrs import define, field, frozen

from genc.dsl.diagnostics import did_you_mean
from genc.dsl.importers import model
from genc.dsl.importers.cursor import NESTING, too_nested, unsupported
from genc.dsl.importers.draft import Draft
from genc.dsl.importers.model import Choice, Hole, Item, Let, Option, Ref, Rule, Text
from genc.dsl.importers.tracery.modifiers import call_for
from genc.dsl.importers.tracery.reading import Pop, Push, Silently, Step, Steps, Symbol, Tag, walk
from genc.dsl.printing import quote

_MOST_SUGGESTIONS = 20  # Each costs a pass over all symbols.


def define_rules(draft: Draft, symbols: dict[str, Symbol]) -> None:
    grammar = _Grammar(draft, symbols)
    grammar.survey()
    grammar.translate()
    origin = "origin" if "origin" in symbols else next(iter(symbols))
    if origin != "origin":
        message = f"there is no `origin`, so `start` draws the first symbol, `{origin}`"
        draft.warn("import-no-start", message, symbols[origin].at)
    unset = (grammar.unset(variable) for variable in sorted(grammar.reads[origin]))
    start = Ref(draft.names.of(origin), symbols[origin].at, tuple(unset))
    draft.start_with([Option(start)])


@define
class _Grammar:
    draft: Draft
    symbols: dict[str, Symbol]
    texts: set[str] = field(factory=set)
    """Variables that always hold one text."""
    lists: set[str] = field(factory=set)
    """The rest hold a list to pick from, which is empty while the symbol's own rules apply."""
    may_be_empty: set[str] = field(factory=set)
    sets: dict[str, frozenset[str]] = field(factory=dict)
    """What each symbol may leave pushed."""
    reads: dict[str, set[str]] = field(factory=lambda: defaultdict(set))
    returns: dict[str, set[str]] = field(factory=lambda: defaultdict(set))

    def survey(self) -> None:
        steps = [step for name in self.symbols for step in self._steps(name)]
        pushes = [step for step in steps if isinstance(step, Push)]
        self.lists = {p.symbol for p in pushes if len(p.expansions) > 1 or p.symbol in self.symbols}
        self.texts = {push.symbol for push in pushes} - self.lists
        self.may_be_empty = {push.symbol for push in pushes if () in push.expansions}
        for tag in steps:
            if isinstance(tag, Tag) and not (
                tag.symbol in self.symbols or tag.symbol in self.texts
            ):
                self._define_missing(tag)
        self.sets = model.settle(self._calls(), frozenset(), self._left_pushed)

    def translate(self) -> None:
        calls = self._calls()
        neighbours = {name: [name, *called] for name, called in calls.items()}
        for name, called in calls.items():
            for callee in called:
                neighbours[callee].append(name)

        def translated(name: str, _: object) -> int:
            """A count that grows when the rule learns something that its neighbours need."""
            self.draft.rules[self.draft.names.of(name)] = self._rule(name)
            return len(self.reads[name]) + sum(len(self.returns[n]) for n in [name, *calls[name]])

        model.settle(neighbours, 0, translated)

    def unset(self, variable: str) -> str:
        return "[]" if variable in self.lists else quote(f"(({variable}))")

    def local(self, variable: str, version: int = 0) -> str:
        hint = f"{variable} set" if variable in self.symbols else variable
        return self.draft.names.of(hint, ("variable", version))

    def _steps(self, name: str) -> Iterator[Step]:
        return (step for steps in self.symbols[name].expansions for step in walk(steps))

    def _calls(self) -> dict[str, list[str]]:
        def called(name: str) -> list[str]:
            tags = (step.symbol for step in self._steps(name) if isinstance(step, Tag))
            return [symbol for symbol in dict.fromkeys(tags) if symbol in self.symbols]

        return {name: called(name) for name in self.symbols}

    def _define_missing(self, tag: Tag) -> None:
        self.symbols[tag.symbol] = Symbol(((Text(f"(({tag.symbol}))"),),), tag.at)
        if tag.symbol not in self.lists:
            message = (
                f"`{tag.symbol}` is never defined, so it says `(({tag.symbol}))` as in Tracery"
            )
            is_early = len(self.draft.warnings) < _MOST_SUGGESTIONS
            fix = did_you_mean(tag.symbol, self.symbols.keys() - {tag.symbol}) if is_early else None
            self.draft.warn("import-undefined", message, tag.at, fix)

    def _left_pushed(self, name: str, sets: Mapping[str, frozenset[str]]) -> frozenset[str]:
        stacks = (_pushes(steps, sets) for steps in self.symbols[name].expansions)
        return frozenset(variable for stack in stacks for variable in +stack)

    def _rule(self, name: str) -> Rule:
        symbol, guard = self.symbols[name], "else" if name in self.lists else ""
        options = [_Expansion(self, name).option(steps, guard) for steps in symbol.expansions]
        if name in self.lists:
            options.insert(0, _Expansion(self, name).pushed_option())
        parameters = tuple(self.local(variable) for variable in sorted(self.reads[name]))
        return Rule(Choice(tuple(options)), symbol.at, parameters)


def _pushes(steps: Steps, sets: Mapping[str, frozenset[str]]) -> Counter[str]:
    """How many more times these steps push each variable than they pop it."""
    net: Counter[str] = Counter()
    for step in walk(steps):
        match step:
            case Push():
                net[step.symbol] += 1
            case Pop():
                net[step.symbol] -= 1
            case Tag():
                net.update(sets.get(step.symbol, ()))
                net.subtract(push.symbol for push in step.actions if isinstance(push, Push))
    return net


@frozen
class _Binding:
    code: str
    returned_by: str | None = None


@define
class _Expansion:
    """Translates one expansion of a symbol."""

    grammar: _Grammar
    symbol: str
    _stacks: dict[str, list[_Binding]] = field(factory=lambda: defaultdict(list))
    _lets: list[Let] = field(factory=list)
    _versions: Counter[str] = field(factory=Counter)

    def option(self, steps: Steps, guard: str) -> Option:
        text = self._run(steps)
        value = self._record()
        return Option(model.joined([*self._lets, text]), guard=guard, value=value)

    def pushed_option(self) -> Option:
        pushed = self._read(self.symbol)
        pick = model.Changed(
            Hole(pushed, self._may_be_empty(self.symbol)), "pick({})", is_rule=True
        )
        return Option(pick, guard=f"if {pushed}", value=self._record())

    def _record(self) -> str:
        returned = sorted(self.grammar.returns[self.symbol])
        fields = (f"{self.grammar.local(name)}: {self._read(name)}" for name in returned)
        return f"{{{', '.join(fields)}}}" if returned else ""

    def _run(self, steps: Steps) -> Item:
        said: list[Item] = []
        for step in steps:
            match step:
                case Text():
                    said.append(step)
                case Tag():
                    said.append(self._tag(step))
                case Push():
                    self._push(step)
                case Pop():
                    self._pop(step)
                case Silently():
                    self._run(step.steps)
        return model.joined(said)

    def _tag(self, tag: Tag) -> Item:
        if len(tag.modifiers) > NESTING:
            raise too_nested(tag.at)
        self._run(tag.actions)
        item = self._expand(tag)
        for modifier in tag.modifiers:
            item = model.Changed(item, call_for(modifier, self.grammar.draft, tag.at))
        for action in tag.actions:
            if isinstance(action, Push):
                self._pop(Pop(action.symbol, tag.at))
        return item

    def _expand(self, tag: Tag) -> Item:
        grammar, name = self.grammar, tag.symbol
        if name in grammar.texts:
            return Hole(self._read(name), self._may_be_empty(name))
        arguments = tuple(self._read(variable) for variable in sorted(grammar.reads[name]))
        ref = Ref(grammar.draft.names.of(name), tag.at, arguments)
        drawn = self._let(f"{name} drawn", ref) if grammar.returns[name] else ""
        for variable in grammar.sets[name]:
            self._stacks[variable].append(_Binding(f"{drawn}.{grammar.local(variable)}", name))
        return Hole(f"text({drawn})", may_be_empty=True) if drawn else ref

    def _push(self, push: Push) -> None:
        items = [self._run(steps) for steps in push.expansions]
        if push.symbol in self.grammar.texts:
            name = self._let(push.symbol, items[0])
        else:
            elements = (
                quote(item.text) if isinstance(item, Text) else self._let("drawn", item)
                for item in items
            )
            name = self._let(push.symbol, Hole(f"[{', '.join(elements)}]"), computed=True)
        self._stacks[push.symbol].append(_Binding(name))

    def _pop(self, pop: Pop) -> None:
        if not self._stacks[pop.symbol]:
            fix = f"push and pop in one expansion, or write `#[{pop.symbol}:...]rule#`"
            raise unsupported("a `POP` of what another symbol pushed", pop.at, fix)
        self._stacks[pop.symbol].pop()

    def _read(self, variable: str) -> str:
        if not self._stacks[variable]:
            self.grammar.reads[self.symbol].add(variable)
            return self.grammar.local(variable)
        binding = self._stacks[variable][-1]
        if binding.returned_by is not None:
            self.grammar.returns[binding.returned_by].add(variable)
        return binding.code

    def _let(self, variable: str, item: Item, computed: bool = False) -> str:
        version = self._versions[variable] + (variable in self.grammar.reads[self.symbol])
        self._versions[variable] += 1
        self._lets.append(Let(item, self.grammar.local(variable, version), computed))
        return self._lets[-1].name

    def _may_be_empty(self, variable: str) -> bool:
        return variable in self.grammar.may_be_empty
