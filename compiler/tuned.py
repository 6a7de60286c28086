"""Writes learnt weights back into a spec, keeping the rest of its text as it is."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mode

from genc.compiler import ir
from genc.compiler.link import weights_block
from genc.compiler.link.gaussians import covariance
from genc.compiler.pipeline import Compiled
from genc.compiler.program import Program
from genc.compiler.sites import Gaussian, Seed, Site, Weights
from genc.dsl import syntax
from genc.dsl.edits import Edit, edited
from genc.dsl.printing import literal, quote


def write_tuned(
    compiled: Compiled,
    program: Program,
    weights: Weights,
    folder: Path,
    settings: Mapping[str, object] | None = None,
) -> str:
    """The text of a spec with these weights that runs from `folder`.

    `settings`, such as `{"train.real": 0.4}`, are recorded in its `set` block, where they win
    over the spec's own entries and overrides.
    """
    writer = _Writer(compiled, program, weights)
    writer.write_sites()
    writer.write_seeds()
    replaced = [d.at for d in compiled.grammar.main.file.definitions if _is_replaced(d)]
    edits = [*writer.edits, *((at.start, at.end, "") for at in replaced)]
    text = edited(compiled.source.text, edits)
    overrides = {key: _source(entry.value) for key, entry in compiled.settings.items()}
    overrides |= {key: literal(value) for key, value in (settings or {}).items()}
    additions = [
        use_folder(compiled, folder),
        _block("set", overrides),
        _block("weights", writer.entries),
    ]
    return "\n\n".join(filter(None, [text.rstrip(), *additions])) + "\n"


def use_folder(compiled: Compiled, folder: Path) -> str:
    """The line, if any is needed, that keeps the paths of a copy in `folder` right."""
    home = os.path.relpath(os.path.realpath(compiled.folder), os.path.realpath(folder))
    return f"use folder {quote(Path(home).as_posix())}" if home != "." else ""


class _Writer:
    """A weight goes in place where the main file has a place for it; if not, into `entries`."""

    def __init__(self, compiled: Compiled, program: Program, weights: Weights) -> None:
        self.source, self.program, self.weights = compiled.source, program, weights
        self.adjusted = compiled.adjustments.keys()
        self.edits: list[Edit] = []
        self.entries = {key: value.at.text for key, value in compiled.adjustments.items()}

    def write_sites(self) -> None:
        rules = self.program.grammar.rules.values()
        for part in (part for rule in rules for part in ir.choices(rule.body)):
            if site := self.program.site_of.get(part.origin):
                self._odds(part, site)
                slopes = self.weights.slopes.get(site.name, ())
                if any(map(any, slopes)) or site.name + weights_block.SLOPES in self.adjusted:
                    rows = [[_rounded(slope) for slope in row] for row in slopes]
                    self.entries[site.name + weights_block.SLOPES] = _by_option(site, rows, None)

    def write_seeds(self) -> None:
        for index, (symbol, seed) in enumerate(self.program.seed_of.items()):
            if (gaussian := self.weights.gaussians[index]) == self.program.written.gaussians[index]:
                continue
            call, arguments = self.program.grammar.seeds[symbol].call, _arguments(seed, gaussian)
            self.entries.pop(seed.name, None)
            if call.source is self.source:
                listed = ", ".join(f"{key}={literal(value)}" for key, value in arguments.items())
                self.edits.append((call.start, call.end, f"normal({listed})"))
            else:
                self.entries[seed.name] = literal(arguments)

    def _odds(self, part: ir.Choice | ir.Between | ir.Pick, site: Site) -> None:
        odds, written = self.weights.odds[site.slice], self.program.written.odds[site.slice]
        if _shares(odds) == _shares(written):
            return
        self.entries.pop(site.name, None)
        alternatives = part.alternatives if isinstance(part, ir.Choice) else ()
        if site.kind == "choice" and site.at.source is self.source:
            for alternative, share in zip(alternatives, _shares(odds), strict=True):
                self.edits += self._weighted(alternative, share)
            return
        own = [self._own_weight(a) for a in alternatives] or [1.0] * site.size
        factors = [odd / weight if weight else 0.0 for odd, weight in zip(odds, own, strict=True)]
        usual = mode(filter(None, factors))  # Most of a long list has not moved, and is left out.
        self.entries[site.name] = _by_option(site, [_rounded(f / usual) for f in factors], 1)

    def _own_weight(self, alternative: ir.Alternative) -> float:
        """What the rule itself contributes to an alternative's odds."""
        weight = alternative.weight
        is_constant = weight and self.program.grammar.is_constant(weight)
        return float(self.program.environment.value(weight)) if weight and is_constant else 1.0

    def _weighted(self, alternative: ir.Alternative, share: float) -> Iterator[Edit]:
        start, weight = alternative.at.start, alternative.weight
        if not weight:
            yield start, start, f"[{share}] "
        elif self.program.grammar.is_constant(weight):
            yield weight.at.start, weight.at.end, str(share)
        else:
            yield weight.at.start, weight.at.end, f"{share} * ({weight.at.text})"


def _arguments(seed: Seed, gaussian: Gaussian) -> dict[str, object]:
    mean = [_rounded(x) for x in gaussian.mean]
    if seed.scalar:
        return {"mean": mean[0], "sd": _rounded(gaussian.scale[0][0])}
    # Rounding could leave a thin covariance no longer positive definite.
    return {"mean": mean, "cov": covariance([[_rounded(x) for x in row] for row in gaussian.scale])}


def _by_option(site: Site, values: Sequence[object], default: object) -> str:
    """A record of the options that are not `default`. Unlike a list, it allows for new ones."""
    named = zip(weights_block.option_keys(site), values, strict=True)
    return _wrapped("{", (f"{_key(key)}: {literal(v)}" for key, v in named if v != default), "}")


def _key(option: str) -> str:
    return option if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", option) else quote(option)


def _wrapped(opener: str, parts: Iterable[str], closer: str) -> str:
    lines = [""]
    for part in parts:
        if lines[-1] and len(lines[-1]) + len(part) > 90:
            lines.append("")
        lines[-1] += f" {part},"
    if len(lines) == 1:
        return opener + lines[0][1:-1] + closer
    return "\n   ".join([opener, *lines]) + f"\n  {closer}"


def _block(name: str, entries: dict[str, str]) -> str:
    lines = "".join(f"  {key} = {value}\n" for key, value in entries.items())
    return lines and f"{name} {{\n{lines}}}"


def _source(expr: syntax.Expr) -> str:
    """An override's value. A bare word on the command line is a string that has no quotes yet."""
    is_bare = isinstance(expr, syntax.Template) and not expr.at.text.startswith('"')
    return quote(expr.at.text.strip()) if is_bare else expr.at.text.replace("\n", "\n    ")


def _is_replaced(definition: syntax.Definition) -> bool:
    if isinstance(definition, syntax.Block):
        return definition.name in ("set", "weights")
    return isinstance(definition, syntax.Use) and definition.kind == "folder"


def _shares(odds: Sequence[float]) -> list[float]:
    total = sum(odds)
    return [_rounded(odd / total) for odd in odds]


def _rounded(number: float) -> float:
    return float(f"{number:.6g}")
