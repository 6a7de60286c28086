"""A report in a few rows and sentences, for the terminal, the page and a notebook alike."""

from collections.abc import Iterator
from statistics import fmean
from textwrap import shorten

from genc.compiler.example import Example
from genc.compiler.support.values import brief
from genc.runtime.experiment.report import Arm, Report

_MOST_HARMFUL = 5


def table(report: Report) -> list[list[str]]:
    """The comparison, header first. Scores are in points, out of 100."""
    rows = _sweep_rows(report) if report.points else _arm_rows(report)
    header = list({column: None for row in rows for column in row})
    return [header, *([row.get(column, "") for column in header] for row in rows)]


def caveats(report: Report) -> Iterator[str]:
    """What a reader must know to judge the figures."""
    points = report.points or [report]
    arms = [arm for point in points for arm in point.arms.values()]
    count = points[0].examples.get(report.scored_on)
    on = f" on {count:,} examples" if count else ""
    if report.scored_on == "dev":
        yield f"These are dev scores{on}, from before training on them: there is no test set."
    elif count:
        yield f"These are test scores{on}."
    for name in arm_names(report):
        if any(name in point.arms and point.arms[name].steered for point in points):
            yield f"The dev examples steered {name}, so its dev score flatters it."
    if any(len(arm.scores) > 1 for arm in arms):
        yield "± is a 95% interval over the repeats."
    else:
        yield "One repeat cannot tell a gain from luck. For intervals, set train.repeats = 5."
    yield from dict.fromkeys(note for point in points for note in point.notes)
    if withheld := max((count for arm in arms for count in arm.withheld), default=0):
        yield (
            f"Up to {withheld:,} generated examples per arm were kept out of training, "
            "as they copy a dev or test text."
        )
    if leaked := max((count for arm in arms for count in arm.leaked), default=0):
        yield f"Up to {leaked:,} generated examples per arm had a test text, and were trained on."


def findings(report: Report) -> Iterator[str]:
    yield from (verdict.text for verdict in report.verdicts)
    for name, arm in report.arms.items():
        if any(arm.gave_up):
            repeats = f"in {sum(arm.gave_up)} of {len(arm.gave_up)} repeats"
            yield f"{name} dropped the generator {repeats}: real examples alone did better"
    harmful = [o for o in report.tuning.options if o.verdict == "hurt"] if report.tuning else []
    for option in harmful[:_MOST_HARMFUL]:
        example = (
            option.example and f", as in {brief(option.example.text)} -> {_answer(option.example)}"
        )
        yield f"{option.file}:{option.line}: `{shorten(option.text, 60)}` hurt{example or ''}"
    if report.chosen:
        yield f"saved the model of {report.chosen}" + f": {report.model}" * bool(report.model)
    for point in report.points:
        yield from (f"{label(point.settings)}: {verdict.text}" for verdict in point.verdicts[:1])
    for name in arm_names(report) if report.points else ():
        yield _best_point(report, name)


def arm_names(report: Report) -> list[str]:
    return list({name: None for point in report.points or [report] for name in point.arms})


def label(settings: dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def as_text(report: Report) -> str:
    rows = table(report)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", *findings(report), *caveats(report)])


def _answer(example: Example) -> str:
    spans = [(example.text[span.start : span.end], span.label) for span in example.spans]
    return brief([example.target, *spans] if spans else example.target)


def _best_point(report: Report, name: str) -> str:
    scores = {label(p.settings): fmean(p.arms[name].dev) for p in report.points if name in p.arms}
    best = [settings for settings, score in scores.items() if score == max(scores.values())]
    if len(best) == len(scores) > 1:
        return f"{name} has the same dev score at every point"
    return f"{name} is best on dev at {' and at '.join(best)}"


def _arm_rows(report: Report) -> list[dict[str, str]]:
    return [{"arm": name} | _cells(arm, report.metric) for name, arm in report.arms.items()]


def _sweep_rows(report: Report) -> list[dict[str, str]]:
    return [point.settings | row for point in report.points for row in _arm_rows(point)]


def _cells(arm: Arm, metric: str) -> dict[str, str]:
    cells = {f"{'test' if arm.test else 'dev'} {metric}": arm.score.show()}
    if arm.test:
        cells["dev"] = f"{100 * fmean(arm.dev):.1f}"
    if loss := arm.loss:
        cells["test loss"] = loss.show(scale=1, digits=2)
    return cells | {"seconds": f"{fmean(arm.seconds):.1f}"}
