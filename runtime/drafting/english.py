"""What `std.english` knows of the data: its own rules, parsed, say which values they cover."""

from collections.abc import Sequence
from functools import cache

from genc.compiler.pipeline import Compiled
from genc.dsl.source import Source
from genc.dsl.spacing import WORD
from genc.runtime.inference.parser import Parser
from genc.runtime.specs import compile_text

KINDS = "small_number number year nth time duration country us_state".split()
"""The rules that can stand in for a value. The first that makes it is chosen."""
PIECES = "small_number number year nth weekday month period".split()
"""Those that can stand in for a word of a value."""

_LEAST_COMMON = 0.2


def is_english(texts: Sequence[str]) -> bool:
    words = [word.lower() for text in texts for word in WORD.findall(text)]
    common = set(_library().link(list).sites[0].options)
    return sum(word in common for word in words) >= _LEAST_COMMON * len(words)


def rule_for(text: str, rules: Sequence[str]) -> str | None:
    """Source for an item that makes texts like this one, in the same letter case."""
    rule = next((rule for rule in rules if _parser(rule).parse(text.lower()).root), None)
    if rule is None or text.isupper():
        return None
    return f"english.titled(english.{rule})" if text.istitle() else f"english.{rule}"


@cache
def _parser(rule: str) -> Parser:
    return Parser(_library().link(list, rule))


@cache
def _library() -> Compiled:
    return compile_text(Source("english", "use std.english\nstart = pick(common_words)"))
