"""Rasa's YAML training data, in which the target is the intent and spans are entities."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from msgspec import DecodeError, json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.dsl.source import Location, Source
from genc.runtime.data.bio import stretches
from genc.runtime.data.table import Row, Table
from genc.runtime.tasks.labels import is_label_list, labels_in
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.tag import trimmed_spans
from genc.runtime.tasks.task import is_label
from genc.runtime.text.forms import comparison_key

_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\(([^:)]+)(?::[^)]*)?\)|(\{[^}]*\}|\[\{[^\]]*\]))")
# Rasa has no escapes: it takes brackets like these for an entity, and YAML refuses control codes.
_UNWRITABLE = re.compile(r"\[[^\]]+\][({\[]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_NOT_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_NO_INTENT = "no_intent"
_ENOUGH_TO_TELL = 100


def read_rasa(source: Source) -> Table:
    """The examples of intents. Stories, synonyms, patterns and lookup tables hold none."""
    rows, lines = [], []
    for item in _list(_fields(_document(source)).get("nlu")):
        fields = _fields(item)
        if "intent" in fields:
            for line, marked in _examples(fields.get("examples"), source):
                intent = fields["intent"].value
                row = _row(marked, source.whole_line(line))
                rows.append(row | {"intent": None if intent == _NO_INTENT else intent})
                lines.append(line)
    return Table(source.name, rows, source, lines)


def write_rasa(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    """Groups each block by intent. Rasa merges the entries of an intent that is listed again."""
    out.write(b'version: "3.1"\nnlu:\n')
    for block in blocks:
        by_intent = defaultdict(list)
        for example in block:
            if example.text.strip():
                by_intent[_intent(example)].append(example)
        if len(block) >= _ENOUGH_TO_TELL and len(by_intent) > 0.9 * len(block):
            message = "nearly every example has a target of its own, so the targets are no intents"
            raise error("unwritable", message, fix='give each a label, as in `-> "book"`')
        out.write("".join(_entry(*group) for group in by_intent.items()).encode())


def _document(source: Source) -> Any:
    """As nodes, which know their lines, and in which an intent called `no` stays a word."""
    import yaml

    try:
        return yaml.compose(source.text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as problem:
        mark = getattr(problem, "problem_mark", None)
        start = mark.index if mark else getattr(problem, "position", 0)
        cause = getattr(problem, "problem", None) or str(problem).splitlines()[0]
        at = Location(source, start, start + 1)
        raise error("bad-yaml", f"this is not valid YAML: {cause}", at) from None


def _fields(node: Any) -> dict[str, Any]:
    is_mapping = node is not None and node.id == "mapping"
    return {str(key.value): value for key, value in node.value} if is_mapping else {}


def _list(node: Any) -> list[Any]:
    return node.value if node is not None and node.id == "sequence" else []


def _examples(node: Any, source: Source) -> Iterator[tuple[int, str]]:
    """From a block with a dash before each, or from a list in which each may have metadata."""
    for item in _list(node):
        yield item.start_mark.line + 1, str(_fields(item).get("text", item).value).strip()
    if node is not None and node.id == "scalar":
        first = node.start_mark.line + (2 if node.style == "|" else 1)
        for number, line in enumerate(map(str.strip, node.value.split("\n")), first):
            number = min(number, len(source.lines))
            if line.startswith("-"):
                yield number, line[1:].strip()
            elif line and not line.startswith("#"):
                at, fix = source.whole_line(number), "put `- ` before each example"
                raise error("bad-row", "this example does not start with a dash", at, fix)


def _row(marked: str, at: Location) -> Row:
    text, entities, done = "", [], 0
    for found in _ENTITY.finditer(marked):
        text += marked[done : found.start()]
        labels = [found[2]] if found[2] else _entity_names(found[3], at)
        entities += [[len(text), len(text) + len(found[1]), label] for label in labels]
        text, done = text + found[1], found.end()
    return {"text": text + marked[done:], "entities": entities}


def _entity_names(written: str, at: Location) -> list[str]:
    try:
        value = json.decode(written)
        return [entity["entity"] for entity in (value if isinstance(value, list) else [value])]
    except (DecodeError, KeyError, TypeError, RecursionError):
        fix = 'write `[Oslo](city)` or `[Oslo]{"entity": "city"}`'
        raise error("bad-span", f"`{written:.60}` names no entity", at, fix) from None


def _intent(example: Example) -> str:
    """Rasa skips an intent without a name, and joins several with `+`."""
    target = example.target
    if not (target in (None, "") or is_label(target) or is_label_list(target)):
        message = f"Rasa needs a label as the intent, but the target is {target!r:.60}"
        raise error("unwritable", message, fix="use another format, such as jsonl")
    intent = "+".join(labels_in(target)).strip()
    # A rule without `->` has its text as its value, which an augmenter may then respell.
    is_text = " " in intent and comparison_key(intent) == comparison_key(example.text)
    return _NO_INTENT if not intent or is_text or target == example.text else intent


def _entry(intent: str, examples: Sequence[Example]) -> str:
    extras = [each.extras() if isinstance(each, Prediction) else {} for each in examples]
    start = f"- intent: {_flow(intent)}\n  examples:"
    if not any(extras):
        return f"{start} |\n" + "".join(f"    - {_annotated(each)}\n" for each in examples)
    items = ({"text": _annotated(e), "metadata": m} for e, m in zip(examples, extras, strict=True))
    return f"{start}\n" + "".join(f"  - {_flow(item)}\n" for item in items)


def _flow(value: object) -> str:
    """JSON is YAML, but for a few characters that YAML wants escaped."""
    written = json.format(json.encode(value), indent=0).decode()
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", written)


def _annotated(example: Example) -> str:
    spans = sorted(trimmed_spans(example), key=lambda span: (span.start, -span.end, span.label))
    parts = list(stretches(Example(example.text, None, tuple(s for s in spans if s.start < s.end))))
    brackets = example.spans and any("[" in text or "]" in text for text, _ in parts)
    if brackets or _UNWRITABLE.search(example.text):
        message = f"Rasa's format cannot hold the brackets or control codes in {example.text!r}"
        raise error("unwritable", message, fix="use another format, such as jsonl")
    marked = "".join(text if label is None else _entity(text, label) for text, label in parts)
    return " ".join(marked.split())


def _entity(text: str, label: str) -> str:
    if re.fullmatch(r"[\w.-]+", label):
        return f"[{text}]({label})"
    return f"[{text}]{json.encode({'entity': label}).decode()}"
