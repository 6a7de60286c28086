"""`genc explain`: show how one example was drawn."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from rich.text import Text

from genc.cli.examples import marked_text
from genc.cli.options import add_spec, add_stream, count
from genc.cli.terminal import plain, stdout
from genc.compiler.example import Event, Seeds, Uniform
from genc.compiler.program import Program
from genc.compiler.values import brief
from genc.dsl.printing import literal
from genc.dsl.source import Location
from genc.runtime.derivation import Decision, derivation
from genc.runtime.specs import load_spec
from genc.runtime.stream import open_stream

_VERDICTS = {"held": ("holds", "green"), "failed": ("fails: its alternative starts again", "red")}


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    add_stream(parser)
    parser.add_argument("--index", type=count, default=0, metavar="I", help="counted from 0")


def run(arguments: Namespace) -> int:
    compiled = load_spec(arguments.spec, arguments.overrides)
    stream = open_stream(compiled, arguments.seed, arguments.rule, observed=True)
    example, program = stream.example(arguments.index), stream.sampler.program
    steps = list(derivation(program, example.trace))
    log_probability = sum(math.log(s.probability) for s in steps if isinstance(s, Decision))
    log_probability -= sum(math.log(s.count) for s in steps if isinstance(s, Uniform))
    lines = [
        Text.assemble(("text    ", "dim"), marked_text(example)),
        Text.assemble(("target  ", "dim"), plain(literal(example.target))),
        Text(),
        *_tree(program, steps),
        Text(),
        Text(f"log-probability of these choices: {log_probability:.3f}", "dim"),
    ]
    stdout.print(Text("\n").join(lines), soft_wrap=True)
    return 0


def _tree(program: Program, steps: list[Decision | Seeds | Uniform | Event]) -> list[Text]:
    lines: list[Text] = []
    open_rules: list[Text] = []
    for step in steps:
        indent = Text("│ " * len(open_rules), "dim")
        match step:
            case Event("entered"):
                lines.append(indent + plain(step.at.text, "bold"))
                open_rules.append(lines[-1])
            case Event("left"):
                value = f" -> {brief(step.value)}" if step.value != step.text else ""
                open_rules.pop().append_text(plain(f"  {brief(step.text)}{value}", "green"))
            case Event("too deep"):
                open_rules.clear()
                lines.append(Text("too deep: the example starts again", "red"))
            case Event(kind, at):
                verdict, colour = _VERDICTS[kind]
                lines.append(
                    indent + plain(f"where {_short(at.text)} {verdict}", colour) + _line(at)
                )
            case Seeds():
                lines += _seeds(program, step)
            case Uniform(choice, total):
                lines.append(indent + _chance(1 / total) + Text(f"number {choice + 1} of {total}"))
            case Decision(site, choice, probability):
                option = site.options[choice]
                what = option if site.kind == "choice" else f"{_short(site.at.text)}: {option}"
                lines.append(
                    indent + _chance(probability) + plain(_short(what, 90)) + _line(step.at)
                )
    return lines


def _seeds(program: Program, drawn: Seeds) -> Iterator[Text]:
    for seed in program.seeds:
        values = [round(x, 3) for x in drawn.values[seed.offset : seed.offset + seed.size]]
        yield plain(f"seed {seed.name} = {values[0] if seed.scalar else values}") + _line(seed.at)


def _chance(probability: float) -> Text:
    return Text(f"p={probability:.3g} ", "cyan")


def _line(at: Location) -> Text:
    return plain(f"  {at.source.name}:{at.line}", "dim")


def _short(text: str, width: int = 50) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"
