"""`genc stats`: measure a grammar, and what it misses in the real data."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from genc.cli.options import add_format, add_spec, add_stream, positive
from genc.cli.terminal import plain, stdout
from genc.cli.trees import seed_line, short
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
    for title, rows in [*_sections(stats), *_misses(stats)]:
        if rows:
            stdout.print(plain(title, "bold"))
            for row in rows:
                stdout.print(plain(f"  {row}"), soft_wrap=True)
    return 0


def _sections(stats: Record) -> Iterator[Section]:
    sides = {"generated": stats, **({"real": stats["real"]} if stats["real"] else {})}
    texts = sides | ({"unlabelled": stats["unlabelled"]} if stats["unlabelled"] else {})
    yield "Length in words", [_lengths(name, side) for name, side in texts.items()]
    yield f"Labels ({', '.join(sides)})", _balance("labels", list(sides.values()))
    yield f"Spans per example ({', '.join(sides)})", _balance("spans", list(sides.values()))
    duplicates = f"{stats['duplicate_rate']:.1%} of {stats['examples']:,} examples repeat a text"
    repeated = [f"{n:,} times: {brief(text, 80)}" for text, n in stats["most_repeated"].items()]
    yield "Duplicates", [f"{duplicates}; {stats['distinct']:,} are distinct", *repeated]
    yield "Unused alternatives", _some([*map(_unused, stats["unused"])], _MOST_LABELS) or ["none"]
    yield "Rejections", [*map(_rejections, stats["where"]), *_redraws(stats["redraw_rate"])]


def _misses(stats: Record) -> Iterator[Section]:
    if not (real := stats["real"]):
        return
    yield "Real words that it cannot make", _counted(real["missing_words"], _MOST_WORDS)
    yield "Real labels that it cannot make", _counted(real["missing_labels"], _MOST_LABELS)
    yield from _coverage("Real examples", "training", real)
    if unlabelled := stats["unlabelled"]:
        words = _counted(unlabelled["missing_words"], _MOST_WORDS)
        yield "Unlabelled words that it cannot make", words
        yield from _coverage("Unlabelled texts", "unlabelled", unlabelled)
    if any(side and side["undecided"] for side in (real, unlabelled)):
        unread = [f"{_place(part)}  {part['message']}" for part in real["unread"]]
        yield "The rest may", _some(unread, _MOST_ROWS)


def _coverage(title: str, kind: str, real: Record) -> Iterator[Section]:
    among = "the" if real["checked"] == real["examples"] else f"a random {real['checked']:,} of the"
    rows = [f"it makes {real['made']:,} of {among} {real['examples']:,} {kind} texts"]
    if wrong := real["mislabelled"]:
        rows[0] += f" with their real labels, and {len(wrong):,} with wrong ones"
    if real["parsed"]:
        mean = f"a mean log-probability of {real['log_probability']:.3f}"
        rows.append(f"the {real['parsed']:,} that parse have {mean}")
    yield title, rows + [seed_line(name, seed, "for them") for name, seed in real["seeds"].items()]
    yield "It labels wrongly", _some([*map(_mislabelled, wrong)], _MOST_ROWS)
    yield "It cannot make", _some([*map(_missed, real["missed"])], _MOST_ROWS)
    undecided = [brief(text, 90) for text in real["undecided"]]
    yield "Its context-free part cannot make", _some(undecided, _MOST_ROWS)


def _counted(counts: dict[str, int], most: int) -> list[str]:
    return [", ".join(_some([f"{key} ({n})" for key, n in counts.items()], most)) or "none"]


def _mislabelled(real: Record) -> str:
    answers = [real["made"]["target"], real["target"]]
    if real["spans"] != real["made"]["spans"]:
        for index, spans in enumerate([real["made"]["spans"], real["spans"]]):
            marked = [f"{real['text'][s['start'] : s['end']]}@{s['label']}" for s in spans]
            answers[index] = marked if real["target"] is None else [answers[index], *marked]
    return f"{brief(real['text'], 60)}  as {brief(answers[0])}, not {brief(answers[1])}"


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
