"""The lines of a derivation, as `explain` and `parse` show them."""

from collections.abc import Mapping

from rich.text import Text

from genc.cli.terminal import plain
from genc.compiler.example import Uniform
from genc.dsl.source import Location
from genc.runtime.sampling.derivation import Decision


def indent(depth: int) -> Text:
    return Text("│ " * depth, "dim")


def choice_line(step: Decision | Uniform) -> Text:
    if isinstance(step, Uniform):
        return _chance(1 / step.count) + Text(f"number {step.choice + 1} of {step.count}")
    site, option = step.site, step.site.options[step.choice]
    what = option if site.kind == "choice" else f"{short(site.at.text)}: {option}"
    return _chance(step.probability) + plain(short(what, 90)) + place(step.at)


def seed_line(name: str, seed: Mapping[str, float], where: str) -> str:
    written = "{written_mean:.4g} ± {written_sd:.3g}".format(**seed)
    return f"seed {name}: {seed['mean']:.4g} ± {seed['sd']:.3g} {where}; the spec has {written}"


def place(at: Location) -> Text:
    return plain(f"  {at.source.name}:{at.line}", "dim")


def short(text: str, width: int = 50) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def _chance(probability: float) -> Text:
    return Text(f"p={probability:.3g} ", "cyan")
