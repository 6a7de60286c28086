"""The draft of a `tag` task."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from attrs import frozen

from genc.compiler.example import Example
from genc.dsl.letters import is_word
from genc.dsl.printing import literal
from genc.runtime.drafting import english
from genc.runtime.drafting.examples import Group, by_target, flat_spans, slot_values
from genc.runtime.drafting.labels import Templates, telling_words, ways_to_join, write_sentences
from genc.runtime.drafting.lexicons import Lexicons
from genc.runtime.drafting.merging import Template, merge
from genc.runtime.drafting.remixing import remix
from genc.runtime.drafting.sentences import Hole, Tokens, tokenise
from genc.runtime.drafting.sheet import Section, Sheet, weighted

_MOST_FILLERS = 100
_PREPOSITIONS = frozenset("at on in for from by near around under with".split())
_JOINERS = _PREPOSITIONS | set("to into until till and but that which out , . - ; ? !".split())


def draft_tag(sheet: Sheet, examples: Sequence[Example]) -> None:
    if not (groups := by_target(examples)):
        sheet.rule(Section.START, "start", ["augmented"])
        return
    quoted = [example for group in groups for example in group.examples]
    is_english = english.is_english([example.text for example in quoted])
    tagger = _Drafter(sheet, Lexicons(sheet, is_english, slot_values(examples)), groups)
    if is_english:
        sheet.uses.append("use std.english as english")
    mixture = (
        ["[2] written", "[2] reword(written, english.synonyms)"] if is_english else ["[3] written"]
    )
    keep = ""
    if words := telling_words(groups):
        sheet.add(Section.MADE_UP, f"const telling_words = {literal(words)}")
        keep = ", keep=telling_words"
    # Any word may carry one of several labels.
    share = 1 if isinstance(groups[0].target, list) else 3
    noisy = [f"[{share}] fillers(written, other_words{keep})", f"[1] noise(written{keep})"]
    sheet.rows(Section.START, "start", [*mixture, *noisy, "[1] augmented"])
    sheet.rows(Section.START, "written", tagger.ways_to_write())
    write_sentences(sheet, groups, tagger.templates)
    tagger.lexicons.write()
    sheet.add(Section.MADE_UP, f"const other_words = {tagger.other_words(quoted)}")


@frozen
class _Drafter:
    sheet: Sheet
    lexicons: Lexicons
    groups: Sequence[Group]

    @property
    def is_unlabelled(self) -> bool:
        return [group.target for group in self.groups] == [None]

    def ways_to_write(self) -> list[str]:
        """What is added to a sentence must leave its target true."""
        is_english = self.lexicons.is_english
        if isinstance(self.groups[0].target, list):
            return ways_to_join(self.sheet, self.groups, is_english)
        ways = ["[20] sentence"]
        if is_english:
            ways += ["[2] english.opening x:sentence -> x", "[1] x:sentence english.closing -> x"]
        if is_english and self.is_unlabelled:
            ways.append("[4] english.joined(aside, sentence) -> none")
            ways.append("[2] english.joined(sentence, aside) -> none")
            has_own = not all(example.spans for example in self.groups[0].examples)
            self.sheet.rule(Section.TEMPLATES, "aside", ["english.remark", *["no_slots"] * has_own])
        return ways

    def templates(self, group: Group) -> Templates:
        """Texts without slots, and values alone, keep their shares. Half of the rest is remixed."""
        sentences = [self._tokens(example) for example in group.examples]
        plain = [tokens for tokens in sentences if not any(token.slots for token in tokens)]
        slotted = [tokens for tokens in sentences if any(token.slots for token in tokens)]
        bare = [tokens for tokens in slotted if _is_bare(tokens)]
        others = [tokens for tokens in slotted if not _is_bare(tokens)]
        templates = merge(others, Template.keeps_slots)
        joiners = _JOINERS if self.lexicons.is_english else frozenset()
        if remixed := remix(others, self._phrases(others), joiners, partial(self._define, group)):
            templates = {source: size / 2 for source, size in templates.items()}
            for source, size in remixed.items():
                templates[source] = templates.get(source, 0) + size / 2
        without_slots = merge(plain, Template.keeps_slots)
        if self.is_unlabelled and plain:
            rule = self.sheet.rows(Section.TEMPLATES, "no_slots", weighted(without_slots))
            without_slots = {rule: len(plain)}
        return {**templates, **merge(bare, Template.keeps_slots), **without_slots}

    def other_words(self, examples: Sequence[Example]) -> str:
        """Source for words that neither are a slot's value nor announce one."""
        values = {v.lower() for values in self.lexicons.values.values() for v in values}
        if self.lexicons.is_english:
            taken = [word for word in english.listed("neutral_words") if word in values]
            condition = f" if word not in {literal(taken)}"
            return (
                f"[word for word in english.neutral_words{condition}]"
                if taken
                else "english.neutral_words"
            )
        words, leading = Counter[str](), set[str]()
        for example in examples:
            tokens = tokenise(
                example.text, [Hole(s.start, s.end, "slot", s.label) for s in flat_spans(example)]
            )
            words.update(t.text for t in tokens if t.is_word and is_word(t.text))
            leading.update(token.text for token, following in pairwise(tokens) if following.slots)
        free = [w for w, _ in words.most_common() if w not in leading and w.lower() not in values]
        return literal(free[:_MOST_FILLERS] or [""])

    def _tokens(self, example: Example) -> Tokens:
        holes = []
        for span in flat_spans(example):
            value, before = example.text[span.start : span.end], example.text[: span.start]
            rule = self.lexicons.rule_for(span.label, value, before)
            holes.append(Hole(span.start, span.end, rule, span.label))
        return tokenise(example.text, holes)

    def _phrases(self, sentences: Sequence[Tokens]) -> list[Tokens]:
        """Such as "on" with a date, which can follow any sentence unless the slot has a role."""
        phrases = []
        for tokens in sentences if self.lexicons.is_english else ():
            at = next(place for place, token in enumerate(tokens) if token.slots)
            has_role = any(self.lexicons.siblings[slot] for slot in tokens[at].slots)
            if (
                at
                and tokens[at - 1].text in _PREPOSITIONS
                and _is_bare(tokens[at:])
                and not has_role
            ):
                phrases.append(tokens[at - 1 : at + 1])
        return phrases

    def _define(self, group: Group, slots: str, source: str) -> str:
        name = f"{group.name}_with_{slots}" if group.name else f"with_{slots}"
        rule = self.sheet.names.of(name, kind=("phrase", repr(group.target)))
        return self.sheet.rule(Section.PHRASES, rule, [source])


def _is_bare(tokens: Tokens) -> bool:
    return not any(token.is_word and any(map(str.isalnum, token.text)) for token in tokens)
