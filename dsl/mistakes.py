"""Says what the author of a syntax error probably meant."""

import re
import unicodedata

from attrs import frozen

from genc.dsl.diagnostics import Diagnostic, Note, did_you_mean
from genc.dsl.source import Location
from genc.dsl.templates import Code

RESERVED = frozenset("let where if else for in sep and or not true false none shuffle".split())
OPENERS = ("const", "def", "seed", "use", "fixed", "task", "model", "train", "tune", "sweep")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(r'"_*"|\w+|->|::?=|=>|&&|\|\||//|\S')
_RESERVED = "|".join(sorted(RESERVED))


@frozen
class _Mistake:
    """It applies where `before` matches the end of what was parsed, and `ahead` the rest."""

    before: str
    ahead: str
    code: str
    message: str
    fix: str


# fmt: off
_MISTAKES = (
    _Mistake("", "[“”„‘’«»]", "curly-quote",
             "`{token}` is a curly quote", 'write strings in straight quotes: `"..."`'),
    _Mistake("", "['`]", "single-quote",
             "strings are written in double quotes", 'write `"..."`'),
    _Mistake(r"\A\s*(const |def |seed |fixed )*", rf"({_RESERVED})\s*[=(~]", "reserved-word",
             "`{token}` is a reserved word, so it cannot be a name", "choose another name"),
    _Mistake(r"\A[\w.]+(\(.*\))?\s*", r"(::?=|->|=>|:)", "missing-equals",
             "a rule is defined with `=`, not `{token}`", 'write `name = "text" | "other text"`'),
    _Mistake(r"\A\w+", "-", "bad-name",
             "a name cannot have `-` in it", "use `_`"),
    _Mistake(r"\A(fixed\s+)?seed\s+\w+\s*", "=", "missing-tilde",
             "a seed is drawn with `~`, not `=`", "write `seed name ~ normal(2)`"),
    _Mistake(r"\Ause\s+(python\s+)?", r"\w", "unquoted-path",
             "a path is written in quotes", 'write `use "lexicon.gen"`, or `use std.augment`'),
    _Mistake(r"\A(task|model|train|tune|sweep)\b.*\{(.*[\s,])?", r"[\w.]+\s*:", "missing-equals",
             "an entry is written `key = value`", "replace the `:` after `{token}` with `=`"),
    _Mistake(r"\n[ \t]+(const |def )?", r"\w+\s*=(?!=)", "indented-definition",
             "this looks like a new definition, but it is indented",
             "start a definition in column 0, or bind a value with `let {token} = ...`"),
    _Mistake(r"\n[ \t]+(const |def )?\w+(\([^\n]*\))?[ \t]*", "=(?!=)", "indented-definition",
             "this looks like a new definition, but it is indented",
             "start a definition in column 0, or bind a value with `let`"),
    _Mistake(r"\b(where|if)\s[^|\n]*", r"(\w+\s*)?=(?!=)", "assignment-in-condition",
             "a condition compares with `==`, not `=`", "write `==`"),
    _Mistake(r"=.*", r"(\w+\s*)?=(?!=)", "missing-let",
             "a second `=` needs a `let`, or a line of its own", "write `let name = value`"),
    _Mistake(r"\w\s*", "~", "missing-let",
             "a draw is bound with `let`", "write `let name ~ item`"),
    _Mistake("", r"&&|\|\||!(?!=)|\^|~", "foreign-operator",
             "there is no `{token}` operator", "use `and`, `or` and `not`"),
    _Mistake("", "=>", "foreign-operator",
             "a value follows `->`, not `=>`", "write `->`"),
    _Mistake("", r"//|/\*", "foreign-comment",
             "a comment starts with `#`", "write `# ...`"),
    _Mistake("", ";", "semicolon",
             "a definition does not end with `;`", "remove it"),
    _Mistake(r'[\w")]', r"[*+]", "unbounded-repeat",
             "there is no `{token}` repeat", "give the counts, as in `item{{1,3}}`"),
    _Mistake(r'[\w")]\s+', r"\{\s*\d", "detached-repeat",
             "a repeat must touch its item", "remove the space before `{{`"),
    _Mistake(r'[\w")?}]\s*', r"\[[^\]\"]*[^\W\d][^\]\"]*\]\s*(\||\Z)|\[\"", "bracketed-option",
             "square brackets hold a weight, at the start of an alternative",
             "write `item?` for an optional item"),
    _Mistake(r'[\w")?}\]]\s*', r"\[|if\b|else\b", "missing-bar",
             "`{token}` can only start an alternative", "put a `|` before it"),
    _Mistake(r'->[^|]*[\w")\]}]\s*', ",", "bare-tuple",
             "a tuple needs brackets", "write `-> (a, b)`"),
    _Mistake(r'->[^|]*[\w")\]}]\s*', r'["\w(]', "missing-bar",
             "the value after `->` ends its alternative, but more follows",
             "put a `|` before `{token}`, or move it in front of the `->`"),
    _Mistake(r'"\s*', '"', "adjacent-strings",
             "two strings stand side by side in an expression", "put `,` or `+` between them"),
    _Mistake(r'[\w")]\s*', r"sep\b", "stray-sep",
             "`sep` follows a repeat or a `for`", 'write `item{{2,4}} sep ","`'),
    _Mistake("", rf"({_RESERVED})\s*[:~=]", "reserved-word",
             "`{token}` is a reserved word, so it cannot be a name", "choose another name"),
    _Mistake(r'\A[^{\[]*=[^{\[(]*[\w")]\s*', ",", "comma-between-items",
             "items are separated by spaces, and alternatives by `|`",
             'write `|`, or `","` to emit a comma'),
)
# fmt: on

# What to call the tokens that could have come next; the first that applies is used.
_EXPECTATIONS = {
    "BAR": "an item, `|` or `->`",
    "NUMBER": "an expression",
    "LABEL": "a label",
    "_SHUFFLE": "an item",
    "EQUAL": "`=`",
    "TILDE": "`~`",
    "_IN": "`in`",
    "RPAR": "`)`",
    "RSQB": "`]`",
    "COLON": "`:`",
    "KEY": "`key = value`",
    "STRING": "a string",
    "NAME": "a name",
    "WORD": "a name",
    "ELSE": "`else`",
    "RBRACE": "`}`",
    "LPAR": "`(`",
    "LBRACE": "`{`",
}


def explain(code: Code, offset: int, expected: set[str], in_hole: bool) -> Diagnostic:
    """The diagnostic for a parse that stopped at `offset` in `code`."""
    found = _TOKEN.search(code.text, offset)
    at = code.place(*found.span()) if found else _last_token(code)
    if not in_hole and (fix := _misspelt_opener(code, at)):
        first = code.place(0, len(code.text.split()[0]))
        return Diagnostic("unknown-keyword", f"`{first.text}` opens no definition", first, fix)
    if found and not in_hole and (mistake := _crowded_shuffle(code, found, expected)):
        return mistake
    if found and not in_hole and (mistake := _known_mistake(code, found.start(), at)):
        return mistake
    if unbalanced := _unbalanced(code):
        return unbalanced
    if not in_hole and "=" not in code.text and code.text.split()[0] not in OPENERS:
        return _not_a_definition(code)
    wanted = next((words for name, words in _EXPECTATIONS.items() if name in expected), "the end")
    if "COMPARE" in expected and (in_hole or "BAR" not in expected):
        wanted = "an operator"
    if not found:
        return Diagnostic("unexpected-end", f"expected {wanted} after this", at, "complete it")
    fix = "a hole holds one expression; write `{{` for a literal brace" if in_hole else None
    if not fix and at.text.startswith('"'):
        fix = "put `,` or an operator before it" if "COMMA" in expected else "remove it"
    message = f"expected {wanted}, found {_describe(at.text)}"
    return Diagnostic("unexpected-token", message, at, fix or "remove it, or put it in quotes")


def not_indented(at: Location) -> Diagnostic:
    message = "this line starts in column 0, but it is not a definition"
    fix = "indent it to continue the definition above, or give it a name: `name = ...`"
    return Diagnostic("not-indented", message, at, fix)


def _known_mistake(code: Code, offset: int, at: Location) -> Diagnostic | None:
    # Looking back over a whole long definition would make these patterns quadratic.
    before = code.text[:offset] if offset <= 300 else "…" + code.text[offset - 300 : offset]
    ahead = code.text[offset : offset + 300]
    for mistake in _MISTAKES:
        if re.match(mistake.ahead, ahead) and re.search(f"(?:{mistake.before})\\Z", before, re.S):
            message, fix = (text.format(token=at.text) for text in (mistake.message, mistake.fix))
            return Diagnostic(mistake.code, message, at, fix)
    return None


def _crowded_shuffle(code: Code, found: re.Match[str], expected: set[str]) -> Diagnostic | None:
    """Several items, or alternatives, between two commas of a `shuffle`."""
    if "RPAR" not in expected or not re.match(r'[\w"(|]|->', found[0]) or found[0] == "sep":
        return None
    opener, start, end = _part_around(code.text, found.start())
    if not re.search(r"\bshuffle\s*\($", code.text[: opener + 1]):
        return None
    part = " ".join(code.place(start, end).text.split())
    fix = f"put them in brackets to keep them together: `({part if len(part) < 60 else '...'})`"
    message = "`shuffle` takes one item between commas, but here are more"
    return Diagnostic("ungrouped-items", message, code.place(*found.span()), fix)


def _part_around(text: str, offset: int) -> tuple[int, int, int]:
    """The innermost bracket open at `offset`, and the stretch between its commas that holds it."""
    opened = [(-1, 0)]
    for mark in re.finditer(r"[()\[\]{},]", text):
        opener, start = opened[-1]
        if mark[0] in _CLOSERS:
            opened.append((mark.start(), mark.end()))
        elif start <= offset <= mark.start():
            return opener, start, mark.start()
        elif mark[0] == ",":
            opened[-1] = opener, mark.end()
        elif len(opened) > 1:
            opened.pop()
    return -1, 0, len(text)


def _unbalanced(code: Code) -> Diagnostic | None:
    opened: list[Location] = []
    for bracket in re.finditer(r"[()\[\]{}]", code.text):
        at = code.place(*bracket.span())
        if at.text in _CLOSERS:
            opened.append(at)
        elif not opened:
            return Diagnostic("stray-bracket", f"this `{at.text}` closes nothing", at, "remove it")
        elif _CLOSERS[(opener := opened.pop()).text] != at.text:
            closer = _CLOSERS[opener.text]
            message = f"expected `{closer}`, found `{at.text}`"
            note = Note(f"this `{opener.text}` is still open", opener)
            return Diagnostic("mismatched-bracket", message, at, f"write `{closer}`", (note,))
    if not opened:
        return None
    at = opened[-1]
    fix = f"add a `{_CLOSERS[at.text]}`; the lines inside it must be indented"
    return Diagnostic("unclosed-bracket", f"this `{at.text}` is never closed", at, fix)


def _not_a_definition(code: Code) -> Diagnostic:
    return not_indented(code.place(0, len(code.text.split("\n")[0].rstrip())))


def _misspelt_opener(code: Code, at: Location) -> str | None:
    word = code.text.split()[0]
    is_second = code.text[: at.start - code.at.start].split() == [word]
    if word in OPENERS or not is_second or not re.match(r'[\w{"]', at.text):
        return None
    return "write `use`" if word in ("import", "include") else did_you_mean(word, OPENERS)


def _describe(token: str) -> str:
    if token.isprintable():
        return f"`{token}`"
    return f"the invisible character U+{ord(token[0]):04X} {unicodedata.name(token[0], '')}".strip()


def _last_token(code: Code) -> Location:
    end = len(code.text.rstrip())
    return code.place(max(end - 1, 0), end)
