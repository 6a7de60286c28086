"""From the text of a language model's answers to candidates that compile and draw."""

import re
from collections.abc import Callable, Iterator, Sequence
from textwrap import dedent

from attrs import define, evolve, field, frozen

from genc.compiler.pipeline import Compiled
from genc.dsl import syntax
from genc.dsl.diagnostics import Diagnostic
from genc.dsl.graphs import reachable
from genc.dsl.parser import parse_what_parses
from genc.dsl.source import Source
from genc.runtime.endpoint import Reply
from genc.runtime.growing.editing import Addition, NewAlternative, NewDefinition, own_rules
from genc.runtime.growing.permissions import Permissions, mentions

_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@frozen
class Candidate:
    """New alternatives for one rule of the spec, with the new definitions that they need."""

    rule: str
    additions: tuple[Addition, ...]


@define
class Answers:
    """All that the model has written. A later answer adds to the earlier ones, and its new
    definitions replace theirs."""

    compiled: Compiled
    permissions: Permissions
    faults_of: Callable[[Candidate], Sequence[Diagnostic]]
    comment: str
    candidates: list[Candidate] = field(factory=list, init=False)
    _alternatives: dict[str, dict[syntax.Alternative, None]] = field(factory=dict, init=False)
    _definitions: dict[str, syntax.Node] = field(factory=dict, init=False)
    _libraries: dict[str, None] = field(factory=dict, init=False)
    _reported: set[tuple[str, syntax.Alternative]] = field(factory=set, init=False)

    def read(self, reply: Reply) -> list[Diagnostic]:
        """Brings `candidates` up to date, and returns what the model should repair."""
        parsed = parse_what_parses(Source("answer", _code(reply)))
        problems = list(parsed.problems)
        for definition in parsed.file.definitions:
            problems += self._add(definition)
        self.candidates = []
        for rule in self._alternatives:
            problems += self._try(rule)
        if not reply.is_whole:
            fix = "a shorter answer is needed, or a higher `GENC_LLM_MAX_TOKENS`"
            problems.append(Diagnostic("cut-off", "the answer was cut off", fix=fix))
        if not (self.candidates or problems):
            message = "no rule of the spec gains an alternative, so nothing new would be drawn"
            fix = "write the name of one of the spec's rules, `=`, and its new alternatives"
            problems.append(Diagnostic("nothing-new", message, fix=fix))
        return list(dict.fromkeys(problems))

    def _add(self, definition: syntax.Definition) -> list[Diagnostic]:
        rules, written = own_rules(self.compiled), self.compiled.grammar.main.file.definitions
        if isinstance(definition, syntax.Rule) and definition.name.name in rules:
            return list(self._extend(rules[definition.name.name], definition))
        if breaches := list(self.permissions.breaches(definition)):
            return breaches
        if not isinstance(definition, syntax.Use | syntax.Block):
            self._definitions[definition.name.name] = definition
        elif isinstance(definition, syntax.Use) and definition not in written:
            self._libraries[definition.path] = None
        return []

    def _extend(self, rule: syntax.Rule, new: syntax.Rule) -> Iterator[Diagnostic]:
        name = rule.name.name
        if reason := self.permissions.closed.get(name):
            message = f"`{name}` must stay as it is, because {reason}"
            yield Diagnostic("not-allowed", message, new.name.at, "extend another rule")
            return
        known = {evolve(alternative, weight=None) for alternative in rule.body.alternatives}
        for alternative in new.body.alternatives:
            if evolve(alternative, weight=None) in known:
                continue
            if breaches := list(self.permissions.breaches(alternative)):
                yield from breaches
            else:
                self._alternatives.setdefault(name, {})[alternative] = None
                self._reported.discard((name, alternative))

    def _try(self, rule: str) -> Iterator[Diagnostic]:
        """One faulty alternative does not cost the others. It is tried again after each answer,
        which may have mended a definition that it needs."""

        def working(alternatives: Sequence[syntax.Alternative]) -> list[syntax.Alternative]:
            if not (faults := self.faults_of(self._candidate(rule, alternatives))):
                return list(alternatives)
            if len(alternatives) > 1:
                kept = {each for part in _two_parts(alternatives, faults) for each in working(part)}
                return [each for each in alternatives if each in kept]
            if (rule, alternatives[0]) not in self._reported:
                self._reported.add((rule, alternatives[0]))
                problems.extend(f if f.at else evolve(f, at=alternatives[0].at) for f in faults)
            return []

        problems: list[Diagnostic] = []
        if kept := working(list(self._alternatives[rule])):
            candidate = self._candidate(rule, kept)
            if faults := self.faults_of(candidate):  # Such as recursion that is endless in sum.
                problems += faults
            else:
                self.candidates.append(candidate)
        yield from problems

    def _candidate(self, rule: str, alternatives: Sequence[syntax.Alternative]) -> Candidate:
        def needs(node: syntax.Node) -> list[str]:
            return [name for name, _ in mentions(node) if name in self._definitions]

        roots = [name for alternative in alternatives for name in needs(alternative)]
        needed = reachable(roots, lambda name: needs(self._definitions[name]))
        texts = [f"use std.{library}" for library in self._libraries]
        texts += [self._definitions[name].at.text for name in needed]
        return Candidate(
            rule,
            (
                *(NewAlternative(rule, each.at.text, self.comment) for each in alternatives),
                *(NewDefinition(text, self.comment) for text in texts),
            ),
        )


def _two_parts(
    alternatives: Sequence[syntax.Alternative], faults: Sequence[Diagnostic]
) -> tuple[Sequence[syntax.Alternative], ...]:
    """Each part costs a compilation, so those that hold a fault's text are set apart if any do."""
    blamed = {fault.at.text for fault in faults if fault.at}
    suspects = [each for each in alternatives if any(text in each.at.text for text in blamed)]
    if 0 < len(suspects) < len(alternatives):
        return suspects, [each for each in alternatives if each not in suspects]
    return alternatives[: len(alternatives) // 2], alternatives[len(alternatives) // 2 :]


def _code(reply: Reply) -> str:
    """What stands in code blocks, or else everything, without a last line that was cut off."""
    # A carriage return would end a comment only once the spec is saved and read again.
    text = _CONTROLS.sub(" ", re.sub(r"\r\n?", "\n", reply.text))
    text = text if reply.is_whole else text.rpartition("\n")[0]
    return "\n".join(map(dedent, _FENCED.findall(text))) or text
