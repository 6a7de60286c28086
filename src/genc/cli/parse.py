"""`genc parse`: the derivations and the probability of a text."""

import json
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from rich.text import Text

from genc.cli.options import add_format, add_rule, add_spec, count
from genc.cli.terminal import plain, show_diagnostics, stdout
from genc.cli.trees import choice_line, indent, seed_line
from genc.compiler.example import Seeds, Uniform
from genc.compiler.program import Program
from genc.compiler.support.values import brief
from genc.dsl.diagnostics import Diagnostic, GencError, error
from genc.dsl.source import Location, Source
from genc.runtime.inference.derivations import Derivation, Phrase, best_derivations
from genc.runtime.inference.likelihood import Posterior
from genc.runtime.inference.parameters import beside_written
from genc.runtime.inference.parser import Parser, reasons
from genc.runtime.sampling.derivation import Decision, derivation
from genc.runtime.specs import link_program, load_spec


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("-n", type=count, default=3, help="derivations to show; default: 3")
    add_rule(parser)
    add_format(parser)


def run(arguments: Namespace) -> int:
    program = link_program(load_spec(arguments.spec, arguments.overrides), arguments.rule)
    parser, text = Parser(program), arguments.text
    chart = parser.parse(text)
    if not chart.root:
        raise _no_parse(parser, text, reasons(chart.opaque))
    show_diagnostics(reasons(chart.opaque, as_warnings=True))
    posterior = Posterior.of(program, chart.root)
    if (total := posterior.log_probability) == -math.inf:
        message = "each part of this text can be made, but no value of the seeds makes them all"
        raise error("no-parse", message, fix="look at the guards and numbers that read a seed")
    seeds = beside_written(program, posterior.mean, posterior.sds)
    best = best_derivations(program, chart.root, arguments.n)
    if arguments.format == "json":
        record = {"text": text, **_probability(total), "exact": not chart.opaque, "seeds": seeds}
        print(json.dumps(record | {"derivations": list(map(_as_json, best))}, indent=2))
        return 0
    bound = "at least " if chart.opaque else ""
    stdout.print(Text(f"probability {bound}{_exp(total)} (log {total:.6g})", "bold"))
    for name, seed in seeds.items():
        stdout.print(plain(seed_line(name, seed, "for this text")), soft_wrap=True)
    for rank, found in enumerate(best, 1):
        share = math.exp(found.log_probability - total)
        title = Text(f"\nderivation {rank}: {_exp(found.log_probability)}, {share:.1%} of that")
        stdout.print(Text("\n").join([title, *_tree(program, found, text)]), soft_wrap=True)
    return 0


def _no_parse(parser: Parser, text: str, unread: list[Diagnostic]) -> GencError:
    stuck = parser.stuck(text)
    if unread and not stuck.expected:
        return GencError(*unread)
    at = Location(Source("TEXT", text), stuck.position, min(stuck.position + 1, len(text)))
    read = text[: stuck.position].rstrip()
    read = (
        f"after {brief(read if len(read) < 50 else '…' + read[-40:])}" if read else "at its start"
    )
    maker = "the context-free part" if unread else "the grammar"
    message = f"{maker} cannot make this text: {read}, it expects {stuck}"
    return GencError(*unread, Diagnostic("no-parse", message, at))


def _tree(program: Program, found: Derivation, text: str) -> Iterator[Text]:
    for depth, step in found.outline():
        if isinstance(step, Phrase):
            words = plain(f"  {brief(text[step.start : step.end])}", "green")
            yield indent(depth) + plain(step.name, "bold") + words
        elif (traced := found.step(step)) is not None:
            _, drawn = derivation(program, [Seeds(found.seeds), traced])
            assert isinstance(drawn, Decision | Uniform)
            yield indent(depth) + choice_line(drawn)


def _as_json(found: Derivation) -> dict[str, Any]:
    phrases = [
        {"name": step.name, "start": step.start, "end": step.end, "depth": depth}
        for depth, step in found.outline()
        if isinstance(step, Phrase)
    ]
    return {**_probability(found.log_probability), "phrases": phrases}


def _probability(logarithm: float) -> dict[str, float]:
    return {"probability": math.exp(logarithm), "log_probability": logarithm}


def _exp(logarithm: float) -> str:
    """A long text's probability is below the smallest float."""
    return f"{math.exp(logarithm) if logarithm > -700 else Decimal(logarithm).exp():.6g}"
