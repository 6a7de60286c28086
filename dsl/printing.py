"""Source text for plain values."""

import json
from collections.abc import Mapping


def escape(text: str) -> str:
    """The inside of a template that says exactly this text."""
    escaped = json.dumps(text, ensure_ascii=False)[1:-1].replace("{", "{{").replace("}", "}}")
    if escaped.isprintable():
        return escaped
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped)


def quote(text: str) -> str:
    return f'"{escape(text)}"'


def literal(value: object) -> str:
    """An expression whose value is `value`."""
    match value:
        case str():
            return quote(value)
        case bool() | None:
            return str(value).lower()
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case tuple():
            return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
        case Mapping():
            fields = (f"{_key(key)}: {literal(field)}" for key, field in value.items())
            return f"{{{', '.join(fields)}}}"
    return repr(value)


def _key(key: object) -> str:
    return key if isinstance(key, str) and key.isascii() and key.isidentifier() else literal(key)
