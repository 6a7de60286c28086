"""A report's plots, as SVG."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from math import ceil, nan
from statistics import fmean
from typing import Any
from warnings import catch_warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genc.runtime.experiment.intervals import Estimate
from genc.runtime.experiment.report import Arm, Curve, Report, SeedEffect
from genc.runtime.experiment.summary import label

Draw = Callable[[Axes], None]

_PANEL_WIDTH, _LEGEND_ROW = 4.6, 0.22
"""In inches. A panel must stay legible on a phone."""

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "genc",
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def scores_plot(report: Report) -> str:
    def draw(axes: Axes) -> None:
        for row, arm in enumerate(report.arms.values()):
            mean, margin = 100 * arm.score.mean, 100 * (arm.score.margin or 0)
            axes.barh(row, mean, 0.6, xerr=margin or None, capsize=4, color=f"C{row}", alpha=0.6)
            axes.plot([100 * s for s in arm.scores], [row] * len(arm.scores), "k.", clip_on=False)
        axes.set_yticks(range(len(report.arms)), list(report.arms))
        axes.set(xlim=(0, 100), xlabel=f"{report.scored_on} {report.metric}")
        axes.invert_yaxis()

    return _svg([draw], height=0.7 + 0.4 * len(report.arms))


def curves_plot(report: Report) -> str:
    def dev(axes: Axes) -> None:
        _curves(axes, report, lambda curve: curve.dev, scale=100)
        axes.set(xlabel="step", ylabel=f"dev {report.metric}", ylim=(-2, 102))

    def loss(axes: Axes) -> None:
        _curves(axes, report, lambda curve: curve.loss, scale=1)
        axes.set(xlabel="step", ylabel="training loss")

    return _svg([dev]) + _svg([loss])  # Apart, so that a narrow page can stack them.


def weights_plot(report: Report) -> str:
    """Empty if no weight moved."""
    if not report.tuning or not (moved := [o for o in report.tuning.options if o.history]):
        return ""
    steps = report.arms[report.tuning.arm].curves[0].steps

    def draw(axes: Axes) -> None:
        for option in moved:
            name = _legend(option.line, option.text)
            axes.plot([0, *steps], [option.written, *option.history], label=name)
        axes.set(xlabel="step", ylabel="share of its choice", ylim=(-0.02, 1.02))

    return _svg([draw])


def seed_plot(effect: SeedEffect) -> str:
    """How likely the options that a coordinate moves most are, along it. Empty if it moves none."""

    def draw(axes: Axes) -> None:
        values = [step.value for step in effect.steps]
        for option in effect.options:
            chances = [nan if chance is None else chance for chance in option.probabilities]
            axes.plot(values, chances, marker="o", label=_legend(option.line, option.option))
        axes.set_xticks(values, [f"{value:.2f}" for value in values])
        axes.set(xlabel=effect.name, ylabel="probability", ylim=(0, None))

    return _svg([draw], height=2.6) if effect.options else ""


def sweep_plot(report: Report) -> str:
    """Score and test loss against the first swept key, with a line for each arm and other value."""

    def score(axes: Axes) -> None:
        _sweep_lines(axes, report, lambda arm: arm.score, scale=100)
        low, high = axes.get_ylim()
        axes.set(ylabel=f"{report.scored_on} {report.metric}", ylim=(max(low, -2), min(high, 102)))

    def loss(axes: Axes) -> None:
        _sweep_lines(axes, report, lambda arm: arm.loss, scale=1)
        axes.set(ylabel="test loss", ylim=(max(axes.get_ylim()[0], 0), None))

    return _svg([score, loss] if report.scored_on == "test" else [score])


def _legend(line: int, option: str) -> str:
    text = " ".join(option.split())
    return f"line {line}: {text[:36]}{'…' * (len(text) > 36)}"


def _curves(
    axes: Axes, report: Report, values: Callable[[Curve], Sequence[float | None]], scale: float
) -> None:
    for index, (name, arm) in enumerate(report.arms.items()):
        lines = [[nan if v is None else scale * v for v in values(curve)] for curve in arm.curves]
        for curve, line in zip(arm.curves, lines, strict=True):
            first = curve is arm.curves[0]
            opacity = 1 if len(lines) == 1 else 0.6
            axes.plot(curve.steps, line, f"C{index}", alpha=opacity, label=name if first else None)


def _sweep_lines(
    axes: Axes, report: Report, measure: Callable[[Arm], Estimate | None], scale: float
) -> None:
    key = next(iter(report.points[0].settings))
    places = _places([point.settings[key] for point in report.points])
    lines = defaultdict(list)
    for point in report.points:
        others = label({other: value for other, value in point.settings.items() if other != key})
        for name, arm in point.arms.items():
            if found := measure(arm):
                row = places[point.settings[key]], scale * found.mean, scale * (found.margin or 0)
                lines[f"{name} {others}".strip()].append(row)
    for name, rows in lines.items():
        x, y, margins = zip(*sorted(rows), strict=True)
        axes.errorbar(x, y, margins, marker="o", capsize=3, label=name)
    axes.set_xticks(list(places.values()), list(places))
    axes.set_xlabel(key)


def _places(values: Sequence[str]) -> dict[str, float]:
    """Numbers stand to scale, unless they would crowd, as 1, 10 and 1000 do."""
    evenly = {value: float(index) for index, value in enumerate(dict.fromkeys(values))}
    try:
        numbers = sorted(map(float, evenly))
    except ValueError:
        return evenly
    gaps = [after - before for before, after in pairwise(numbers)]
    crowded = gaps and min(gaps) < fmean(gaps) / 3
    return evenly if crowded else {value: float(value) for value in evenly}


def _svg(panels: Sequence[Draw], height: float = 2.8) -> str:
    with _style():
        figure = Figure((_PANEL_WIDTH * len(panels), height), layout="constrained")
        for number, draw in enumerate(panels, 1):
            draw(figure.add_subplot(1, len(panels), number))
        lines, names = figure.axes[0].get_legend_handles_labels()
        if names:
            columns = 3 if max(map(len, names)) < 12 else len(panels)
            figure.set_figheight(height + _LEGEND_ROW * ceil(len(names) / columns))
            figure.legend(lines, names, loc="outside lower left", ncols=columns, frameon=False)
        out = io.StringIO()
        figure.savefig(
            out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    # Users' text may hold control codes, which XML forbids.
    return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", "<svg" + out.getvalue().partition("<svg")[2])


@contextmanager
def _style() -> Iterator[None]:
    """The browser sets the text, so a glyph that matplotlib's font lacks is no cause to warn."""
    with rc_context(_STYLE), catch_warnings(action="ignore", category=UserWarning):
        yield
