"""`genc stats`: measure a grammar, and what it misses in the real data."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from genc.cli.options import add_format, add_spec, add_stream, positive
from genc.cli.terminal import plain, stdout
from genc.cli.trees import short
from genc.compiler.support.values import brief
from genc.runtime.inference.report import Record, measure
from genc.runtime.specs import load_spec

_MOST_ROWS = 10
_MOST_LABELS = 40
_MOST_WORDS = 30

Section = tuple[str, list[str]]


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("-n", type=positive, default=10_000, help="examples; default: 10000")
    add_stream(parser)
    add_format(parser)


def run(arguments: Namespace) -> int:
    compiled = load_spec(arguments.spec, arguments.overrides)
    stats = measure(compiled, arguments.n, arguments.seed, arguments.rule)
    if arguments.format == "json":
        print(json.dumps(stats, indent=2))
        return 0
    for title, rows in [*_sections(stats), *(_misses(stats["real"]) if stats["real"] else ())]:
        if rows:
            stdout.print(plain(title, "bold"))
            for row in rows:
                stdout.print(plain(f"  {row}"), soft_wrap=True)
    return 0


def _sections(stats: Record) -> Iterator[Section]:
    sides = {"generated": stats, **({"real": stats["real"]} if stats["real"] else {})}
    yield "Length in words", [_lengths(name, side) for name, side in sides.items()]
    yield f"Labels ({', '.join(sides)})", _balance("labels", list(sides.values()))
    yield f"Spans per example ({', '.join(sides)})", _balance("spans", list(sides.values()))
    duplicates = f"{stats['duplicate_rate']:.1%} of {stats['examples']:,} examples repeat a text"
    repeated = [f"{n:,} times: {brief(text, 80)}" for text, n in stats["most_repeated"].items()]
    yield "Duplicates", [f"{duplicates}; {stats['distinct']:,} are distinct", *repeated]
    yield "Unused alternatives", _some([*map(_unused, stats["unused"])], _MOST_LABELS) or ["none"]
    yield "Rejections", [*map(_rejections, stats["where"]), *_redraws(stats["redraw_rate"])]


def _misses(real: Record) -> Iterator[Section]:
    words = [f"{word} ({n})" for word, n in real["missing_words"].items()]
    labels = [f"{label} ({n})" for label, n in real["missing_labels"].items()]
    yield "Real words that it cannot make", [", ".join(_some(words, _MOST_WORDS)) or "none"]
    yield "Real labels that it cannot make", [", ".join(_some(labels, _MOST_LABELS)) or "none"]
    made = f"it makes {real['made']:,} of the {real['examples']:,} training texts"
    yield "Real examples", [made]
    yield "It cannot make", _some([*map(_missed, real["missed"])], _MOST_ROWS)
    if real["undecided"]:
        texts = _some([brief(text, 90) for text in real["undecided"]], _MOST_ROWS)
        yield "Its context-free part cannot make", texts
        unread = [f"{_place(part)}  {part['message']}" for part in real["unread"]]
        yield "The rest may", _some(unread, _MOST_ROWS)


def _lengths(name: str, side: Record) -> str:
    figures = "least {least}, median {median}, mean {mean:.1f}, 95% up to {p95}, most {most}"
    return f"{name:<10} {figures.format(**side['lengths'])}"


def _balance(key: str, sides: list[Record]) -> list[str]:
    rows = []
    for label in dict.fromkeys(label for side in sides for label in side[key]):
        shares = (side[key].get(label, 0) / side["examples"] for side in sides)
        cells = (f"{share:6.1%}" if key == "labels" else f"{share:6.2f}" for share in shares)
        rows.append(f"{'  '.join(cells)}  {short(label)}")
    return _some(rows, _MOST_LABELS)


def _unused(unused: Record) -> str:
    options = unused["options"]
    if unused["kind"] == "choice":
        return f"{_place(unused)}  {short(options[0], 80)}"
    counted = f"{unused['site']}: {len(options):,} of {unused['of']:,}"
    return f"{_place(unused)}  {counted}: {short(', '.join(options[:20]))}"


def _rejections(where: Record) -> str:
    return f"{where['rejection_rate']:6.1%}  {_place(where)}  where {short(where['source'])}"


def _redraws(rate: float) -> list[str]:
    return [f"{rate:6.1%}  too deep"] if rate else []


def _missed(missed: Record) -> str:
    if (position := missed.get("position")) is None:
        return brief(missed["text"], 90)
    before, after = missed["text"][:position], missed["text"][position:]
    return f"{before[-60:]}▸{after[:40]}  (expected {short(missed['expected'], 70)})"


def _place(record: Record) -> str:
    return f"{record['file']}:{record['line']}"


def _some(rows: list[str], most: int) -> list[str]:
    return rows if len(rows) <= most else [*rows[:most], f"and {len(rows) - most:,} more"]
