"""`genc review`: errors on held-out labelled examples, their causes, and what an edit changed."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve
from msgspec import json
from rich.padding import Padding
from rich.table import Column, Table

from genc.cli.options import add_format, add_overrides, positive
from genc.cli.terminal import plain, stderr, stdout
from genc.compiler.example import Example
from genc.compiler.support.values import brief
from genc.dsl.diagnostics import error
from genc.runtime.experiment.comparison import Comparison, compare
from genc.runtime.experiment.report import Report
from genc.runtime.review import summary
from genc.runtime.review.records import Error, Review

_LONGEST_TEXT = 240
_VERDICTS = {
    "better": ("Better", "bold green"),
    "worse": ("Worse", "bold red"),
    None: ("No clear change", "bold"),
}


def add_arguments(parser: ArgumentParser) -> None:
    either = "RUN|SPEC"
    parser.add_argument("subject", type=Path, metavar=either, help="a run folder, or a .gen file")
    parser.add_argument("--against", type=Path, metavar=either, help="an earlier one")
    add_overrides(parser)
    parser.add_argument("-n", type=positive, default=5, help="errors of each cause; default: 5")
    add_format(parser)


def run(arguments: Namespace) -> int:
    paths = [arguments.subject, *filter(None, [arguments.against])]
    runs = {path: _reviewed_run(path) for path in paths if path.is_dir()}
    if arguments.overrides and all(path in runs for path in paths):
        fix = "give the spec in place of the run"
        raise error("bad-option", "`--set` cannot change a finished run", fix=fix)
    inherited = [each for report, _ in runs.values() for each in report.overrides]
    if inherited and len(runs) < len(set(paths)):
        stderr.print(plain(f"As in the run: --set {' --set '.join(inherited)}"), soft_wrap=True)
    overrides, alone = [*inherited, *arguments.overrides], len(paths) == 1
    reviews = [runs[p][1] if p in runs else _review_of(p, overrides, alone) for p in paths]
    comparison = None if alone else compare(reviews[1], reviews[0])
    if arguments.format == "json":
        print(json.format(json.encode(comparison or reviews[0], enc_hook=str)).decode())
    elif comparison:
        _show_comparison(comparison, arguments.n)
    else:
        _show(reviews[0], arguments.n)
    return 0


def _reviewed_run(folder: Path) -> tuple[Report, Review]:
    report = Report.load(folder)
    if report.points:
        fix = f"name one of its points, such as {shlex.quote(report.points[0].folder)}"
        raise error("no-review", f"`{folder}` is a sweep", fix=fix)
    if not report.review:
        spec = report.spec if Path(report.spec).is_file() else str(folder / "tuned.gen")
        words = [spec, *(word for each in report.overrides for word in ("--set", each))]
        fix = f"give its spec in place of the folder: {shlex.join(words)}"
        raise error("no-review", f"the run in `{folder}` stored no review", fix=fix)
    return report, report.review


def _review_of(spec: Path, overrides: Sequence[str], with_unlabelled: bool) -> Review:
    from genc.runtime.specs import load_spec

    compiled = load_spec(spec, overrides)  # Mistakes, like stored reviews, need not wait for torch.
    from genc.runtime.review.held_out import labelled_splits
    from genc.runtime.review.reviewing import review_spec

    splits = labelled_splits(compiled)
    return review_spec(compiled, splits if with_unlabelled else evolve(splits, unlabelled=()))


def _show(review: Review, most: int) -> None:
    _line(summary.headline(review), "bold")
    _line(summary.method(review), "dim")
    _table("Scores, the most errors first", summary.score_rows(review), 2 * most)
    _table("Commonest confusions", summary.confusion_rows(review), most, names=2)
    for title, remedy, errors in summary.by_cause(review):
        _errors(f"{title}: {len(errors):,}. {remedy}", errors, most)
    phrases = [
        [each.phrase, each.guess, summary.place(each.edit) if each.edit else "", f"{each.count:,}"]
        for each in review.phrases
    ]
    title = f"Phrases that the grammar lacks, in {review.unlabelled:,} unlabelled texts"
    _table(title, [["phrase", "may be", "edit", "texts"], *phrases], 2 * most, names=3)
    if review.to_label:
        _title("Texts most worth labelling")
        for text in review.to_label[: 2 * most]:
            _line(f"  {text[:_LONGEST_TEXT]}")
        _more(len(review.to_label) - 2 * most)


def _show_comparison(found: Comparison, most: int) -> None:
    before, after = found.before, found.after
    verdict, style = _VERDICTS[found.verdict]
    counts = f"fixed {len(found.fixed):,} and broke {len(found.broke):,} of {found.shared:,}"
    sign = "+" * (found.change.mean >= 0)
    _line(f"{verdict}: {counts} examples; mean loss {sign}{found.change.show(1, 3)}", style)
    if before.score is not None and after.score is not None and before.metric == after.metric:
        _line(f"Held-out {after.metric} {100 * before.score:.1f} -> {100 * after.score:.1f}")
    if added := len(set(after.keys)) - found.shared:
        _line(f"Not compared, as they are new or relabelled: {added:,} examples.")
    _line(summary.method(after), "dim")
    rows = [
        [title, *(f"{sum(e.cause == cause for e in each.errors):,}" for each in (before, after))]
        for cause, (title, _) in summary.CAUSES.items()
    ]
    _table("Errors by cause", [["", "before", "after"], *rows], len(rows))
    _errors(f"Broke: {len(found.broke):,}", found.broke, most)
    _errors(f"The grammar now says otherwise: {len(found.misread):,}", found.misread, most)
    _errors(f"Fixed: {len(found.fixed):,}", found.fixed, most, are_open=False)


def _errors(title: str, errors: Sequence[Error], most: int, are_open: bool = True) -> None:
    """The lines of an error that is no longer open may have moved."""
    if errors:
        _title(title)
    for each in errors[:most]:
        if each is not errors[0]:
            stdout.print()
        _line(f"  {'right':<9} {_marked(each.gold)}")
        if each.predicted:
            who = "grammar" if each.model_was_right else "predicted" if are_open else "was"
            same_text = each.predicted.spans == each.gold.spans
            answer = _target(each.predicted).strip() if same_text else _marked(each.predicted)
            _line(f"  {who:<9} {answer}")
        if are_open:
            _line(f"  {'why':<9} {each.reason}", "dim")
            row = f" (the example: {summary.place(each.row)})" if each.row else ""
            edit = ", ".join(map(summary.place, each.edit)) or "the data"
            _line(f"  {'edit':<9} {edit}{row * (each.row not in each.edit)}", "blue")
    _more(len(errors) - most)


def _marked(example: Example) -> str:
    text, end = "", 0
    for span in example.spans:
        if span.start >= end:
            text += f"{example.text[end : span.start]}[{example.text[span.start : span.end]}]"
            text, end = f"{text}({span.label})", span.end
    text += example.text[end:]
    return text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT) + _target(example)


def _target(example: Example) -> str:
    has_none = example.target is None or example.target == example.text
    return "" if has_none else f"  -> {brief(example.target, 120)}"


def _table(title: str, rows: Sequence[Sequence[str]], most: int, names: int = 1) -> None:
    """The first row is the header, and the first `names` columns are text."""
    if not rows[1:]:
        return
    columns = (
        Column(plain(name), justify="left" if index < names else "right", overflow="fold")
        for index, name in enumerate(rows[0])
    )
    table = Table(*columns, box=None, pad_edge=False, header_style="dim")
    for row in rows[1 : most + 1]:
        table.add_row(*map(plain, row))
    _title(title)
    stdout.print(Padding.indent(table, 2))
    _more(len(rows) - 1 - most)


def _title(title: str) -> None:
    stdout.print()
    _line(title, "bold")


def _more(count: int) -> None:
    if count > 0:
        _line(f"  and {count:,} more", "dim")


def _line(text: str, style: str = "") -> None:
    stdout.print(plain(text, style), soft_wrap=True)
