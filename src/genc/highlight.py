"""A Pygments lexer, which installing genc registers for `gen` blocks and `*.gen` files."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, default, include, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

_WORD = r"[^\W\d]\w*"
_OPENS = r"\b(?!\s*[=(]|\s+by\b)"  # `model = "sedan"` is a rule.
_BLOCKS = "task|model|train|tune|sweep|set|weights"


def _template(quote: str) -> list[Any]:
    return [
        (quote, String, "#pop"),
        (r"\\(?:N\{[^}\n]*\}|.)|\{\{|\}\}", String.Escape),
        (r"\{", String.Interpol, "hole"),
        (rf"[^{quote}\\{{}}\n]+|[}}\\]", String),
        default("#pop"),  # A string that is never closed ends with its line.
    ]


class GenLexer(RegexLexer):
    name = "genc"
    aliases = ("gen", "genc")
    filenames = ("*.gen",)

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"#.*", Comment.Single),
            (rf"^use{_OPENS}(?:[ \t]+(?:python|folder|std)\b)?", Keyword.Namespace, "use"),
            (rf"^(?:fixed[ \t]+)?(?:const|def|seed){_OPENS}", Keyword.Declaration, "defined"),
            (rf"^fixed{_OPENS}", Keyword.Declaration, "defined"),
            (rf"^(?:{_BLOCKS}){_OPENS}", Keyword, "kind"),
            (rf"^{_WORD}", Name.Function),
            (r"by(?=[ \t]+\w[\w., \t]*=)", Keyword),
            (r"@\w+(?:\.\w+)*", Name.Decorator),
            (r"[{}:]", Punctuation),
            (r"\n", Whitespace),
            include("code"),
        ],
        "use": [(r"as\b", Keyword.Namespace), include("code"), default("#pop")],
        "defined": [(r"[ \t]+", Whitespace), (_WORD, Name.Function, "#pop"), default("#pop")],
        "kind": [(r"[ \t]+", Whitespace), (_WORD, Name.Class, "#pop"), default("#pop")],
        "code": [
            (r"[^\S\n]+", Whitespace),
            (r'"', String, "double"),
            (rf"(?<=\.){_WORD}", Name.Attribute),
            (words(("let", "where", "if", "else", "for", "sep", "shuffle"), suffix=r"\b"), Keyword),
            (words(("and", "or", "not", "in"), suffix=r"\b"), Operator.Word),
            (words(("true", "false", "none"), suffix=r"\b"), Keyword.Constant),
            (rf"{_WORD}(?=\()", Name.Function),
            (_WORD, Name),
            (r"(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)?", Number),
            (r"->|[-+*/%<>=!|&~?@]", Operator),
            (r"[()\[\],.]", Punctuation),
        ],
        "double": _template('"'),
        "single": _template("'"),
        "hole": [
            (r"\}", String.Interpol, "#pop"),
            (r":[^{}\n]*", String.Interpol),
            include("inside a hole"),
        ],
        "brackets": [
            (r"[)\]}]", Punctuation, "#pop"),
            (":", Punctuation),
            include("inside a hole"),
        ],
        "inside a hole": [
            (r"'", String, "single"),
            (r"[(\[{]", Punctuation, "brackets"),
            include("code"),
            default("#pop"),
        ],
    }
