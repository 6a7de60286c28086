"""Tracery's modifiers. They keep its English, which is not that of `article` and `plural`."""

import re

from genc.dsl.diagnostics import one_of
from genc.dsl.importers.cursor import unsupported
from genc.dsl.importers.draft import Draft
from genc.dsl.printing import quote
from genc.dsl.source import Location

_BUILT_IN = {"capitalize": "cap", "uppercase": "upper", "lowercase": "lower"}

# Each is a name for our function and its definition.
_DEFINED = {
    "a": (
        "with_a",
        """def NAME(s) =
          "an {s}" if s and lower(s[0]) in "aeiou" and lower(s[0] + s[2:3]) != "ui" else "a {s}"
        """,
    ),
    "s": (
        "with_s",
        """def NAME(s) =
          s + "es" if s[-1:] in ["s", "h", "x"]
          else s[:-1] + "ies" if s[-1:] == "y" and lower(s[-2:-1]) not in "aeiou"
          else s + "s"
        """,
    ),
    "ed": (
        "with_ed",
        """def NAME(s) =
          s + "d" if s[-1:] == "e"
          else s[:-1] + "ied" if s[-1:] == "y" and lower(s[-2:-1]) not in "aeiou"
          else s + "ed"
        """,
    ),
    "firstS": (
        "first_with_s",
        """def NAME(s) = join([WITH_S(split(s, " ")[0])] + split(s, " ")[1:], " ")""",
    ),
    "capitalizeAll": (
        "cap_all",
        """def NAME(s) =
          join([s[i] if i and NAME_skips(s[i - 1]) else upper(s[i]) for i in range(len(s))], "")
def NAME_skips(before) = lower(before) != upper(before) or before in "0123456789"
        """,
    ),
    "inQuotes": ("in_quotes", r'''def NAME(s) = "\"" + s + "\""'''),
    "comma": ("with_comma", '''def NAME(s) = s if s[-1:] in [",", ".", "?", "!"] else s + ","'''),
}


def call_for(modifier: str, draft: Draft, at: Location) -> str:
    """Source for the call, with `{}` for the text that it changes."""
    if found := re.fullmatch(r"replace\(([^,]+),([^,]*)\)", modifier):
        return f"replace({{}}, {quote(found[1])}, {quote(found[2])})"
    return f"{_function(modifier, draft, at)}({{}})"


def _function(modifier: str, draft: Draft, at: Location) -> str:
    if modifier in _BUILT_IN:
        return _BUILT_IN[modifier]
    if modifier not in _DEFINED:
        fix = one_of(modifier, [*_BUILT_IN, *_DEFINED, "replace(old,new)"])
        raise unsupported(f"the modifier `.{modifier}`", at, fix)
    name, definition = _DEFINED[modifier]
    if "WITH_S" in definition:
        definition = definition.replace("WITH_S", _function("s", draft, at))
    return draft.helper(name, definition)
