"""Records that other tools nest in their own way, as rows with a text, a target and spans."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from genc.runtime.data.formats.jsonl import as_record, as_text
from genc.runtime.data.table import UNLABELLED, Row, Table

_NESTING_KEYS = {"messages", "annotations", "paragraphs"}


def flattened(table: Table) -> Table:
    """A record makes one row, unless it is a whole document of them."""
    if len(table.rows) == 1 and (inner := _wrapped(table.rows[0])):
        table = Table(table.name, inner)
    if all(map(_NESTING_KEYS.isdisjoint, table.rows)):
        return table
    rows, lines = [], []
    for index, record in enumerate(table.rows):
        try:
            made = _rows(record)
        except (AttributeError, KeyError, TypeError) as problem:
            key = next(key for key in record if key in _NESTING_KEYS)
            cause = f"lacks {problem}" if isinstance(problem, KeyError) else "has the wrong type"
            message = f"a part of `{key}` {cause}"
            raise table.error(index, "bad-row", message, "export the file again") from None
        rows += made
        lines += [table.line(index)] * len(made)
    return evolve(table, rows=rows, lines=lines)


def _wrapped(document: Row) -> list[Row]:
    """The examples of a file that holds more beside them, as Rasa's JSON does."""
    match document:
        case {"rasa_nlu_data": {"common_examples": list(items)}} | {"data": list(items)}:
            pass
        case {"annotations": list(items), "classes": list()}:
            pass
        case _:
            return []
    rows = [as_record(item) for item in items if item is not None]
    return rows if all(isinstance(row, dict) for row in rows) and "text" not in document else []


def _rows(record: Row) -> list[Row]:
    match record:
        case {"messages": [{"role": _}, *_] as messages}:
            return [_chat(messages) | record]
        case {"data": dict(data), "annotations": list(annotations)}:
            return [record | data | _label_studio(annotations)]
        case {"paragraphs": [{"sentences": _}, *_] as paragraphs}:
            return [row for paragraph in paragraphs for row in _spacy(paragraph)]
    return [record]


def _chat(messages: Sequence[Row]) -> Row:
    """The conversation up to the user's last turn, and the reply to that."""
    turns = [turn for turn in messages if turn["role"] not in ("system", "developer")]
    asked = max((n for n, turn in enumerate(turns, 1) if turn["role"] == "user"), default=0)
    reply = next((_said(turn) for turn in turns[asked:] if turn["role"] == "assistant"), None)
    if asked == 1:
        return {"text": _said(turns[0]), "target": reply}
    return {"text": "\n".join(f"{t['role']}: {_said(t)}" for t in turns[:asked]), "target": reply}


def _said(turn: Row) -> str:
    """A turn's words, or its tool calls as JSON, without the ids that no model can predict."""
    calls = turn.get("tool_calls") or ([turn["function_call"]] if turn.get("function_call") else [])
    if calls:
        named = (call.get("function") or call for call in calls)
        return as_text([{key: value for key, value in c.items() if key != "id"} for c in named])
    content = turn.get("content")
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("text"))
    return as_text(content)


def _label_studio(annotations: Sequence[Row]) -> Row:
    """The annotation that is marked as ground truth, or else the first that was not skipped."""
    done = [each for each in annotations if not each.get("was_cancelled")]
    if not done:
        return {UNLABELLED: True}
    chosen = next((each for each in done if each.get("ground_truth")), done[0])
    values = [result.get("value", {}) for result in chosen["result"]]
    whole = [value for value in values if "start" not in value]
    labels = [label for value in whole for label in value.get("choices", ())]
    written = next((value["text"][0] for value in whole if value.get("text")), None)
    spans = [value for value in values if "start" in value and "labels" in value]
    return {"target": labels or written, "entities": spans}


def _spacy(paragraph: Row) -> Iterator[Row]:
    """A paragraph of spaCy's JSON for training: a row for each sentence, or one with its `cats`."""
    sentences = [sentence["tokens"] for sentence in paragraph["sentences"]]
    cats = {cat["label"]: cat["value"] for cat in paragraph.get("cats") or ()}
    if cats:
        sentences = [[token for sentence in sentences for token in sentence]]
    for tokens in sentences:
        row: Row = {"text": "".join(t["orth"] + t.get("space", " ") for t in tokens).strip()}
        words = [token for token in tokens if token["orth"].strip()]
        row["tokens"] = [word["orth"] for word in words]
        row["tags"] = ["O" if word.get("ner", "-") == "-" else word["ner"] for word in words]
        yield row | ({"target": cats} if cats else {})
