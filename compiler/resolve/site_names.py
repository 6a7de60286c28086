"""Names a rule's sites by what they say, so that a name outlasts additions to the rule.

A rule's own alternatives are `rule.choice`. Any other site is named by its kind and its first
words: `start.optional_please`, `city.pick_cities`. Weights are no part of a name.
"""

import re
import unicodedata
from collections import Counter

from attrs import define, field

from genc.compiler.sites import SiteKind
from genc.dsl import syntax

_MOST_WORDS = 3

Written = syntax.Choice | syntax.Maybe | syntax.Repeat | syntax.Call
"""What a site is in the source. The call is of `pick` or `between`."""


@define
class SiteNames:
    rule: str
    body: syntax.Item
    _given: set[str] = field(factory=set)
    _counts: Counter[str] = field(factory=Counter)

    def name(self, kind: SiteKind, site: Written) -> str:
        """Sites that begin alike are numbered from the second."""
        name = stem = f"{self.rule}.{kind}"
        if site is not self.body:
            begins = _beginning(site.arguments[0] if isinstance(site, syntax.Call) else site)
            name = stem = f"{stem}_{_words(begins)}"
        while name in self._given:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem] + 1}"
        self._given.add(name)
        return name

    def position(self, kind: SiteKind) -> str:
        """The rule and the kind, with a number from the second site of that kind."""
        self._counts[kind] += 1
        return f"{self.rule}.{kind}{self._counts[kind] if self._counts[kind] > 1 else ''}"


def _beginning(node: syntax.Node) -> str:
    """The source of the first item or element inside a node that is not an empty string."""
    match node:
        case syntax.Choice():
            steps = (step for alternative in node.alternatives for step in alternative.steps)
            return next(filter(None, map(_beginning, steps)), "")
        case syntax.Glue() | syntax.Shuffle():
            return next(filter(None, map(_beginning, node.items)), "")
        case syntax.Maybe() | syntax.Repeat() | syntax.Each() | syntax.Bind() | syntax.Labelled():
            return _beginning(node.item)
        case syntax.Argument(value=syntax.ListOf(elements=(first, *_))):
            return _beginning(first)
        case syntax.Argument():
            return _beginning(node.value)
        case syntax.Let():
            return node.bindings[0].name.name
        case syntax.Template():
            parts = (part if isinstance(part, str) else part.at.text for part in node.parts)
            return " ".join(parts)
        case syntax.Call():
            return " ".join([node.callee.name, *map(_beginning, node.arguments[:1])])
    return node.at.text


def _words(text: str) -> str:
    """Punctuation on its own goes by its name, as in `comma`."""
    words = re.findall(r"\w+", text[:80].lower())
    words = words or re.findall(r"\w+", unicodedata.name(text[:1] or "\0", "").lower())
    return "_".join(words[:_MOST_WORDS]) or "empty"
