"""`genc explain`: show how one example was drawn."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from rich.text import Text

from genc.cli.examples import marked_text
from genc.cli.options import add_spec, add_stream, count
from genc.cli.terminal import plain, stdout
from genc.cli.trees import choice_line, indent, place, short
from genc.compiler.example import Event, Seeds, Uniform
from genc.compiler.program import Program
from genc.compiler.support.values import brief
from genc.dsl.printing import literal
from genc.runtime.sampling.derivation import Decision, derivation
from genc.runtime.specs import load_spec, open_stream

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
        margin = indent(len(open_rules))
        match step:
            case Event("entered"):
                lines.append(margin + plain(step.at.text, "bold"))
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
                    margin + plain(f"where {short(at.text)} {verdict}", colour) + place(at)
                )
            case Seeds():
                lines += _seeds(program, step)
            case Uniform() | Decision():
                lines.append(margin + choice_line(step))
    return lines


def _seeds(program: Program, drawn: Seeds) -> Iterator[Text]:
    for seed in program.seeds:
        values = [round(x, 3) for x in drawn.values[seed.offset : seed.offset + seed.size]]
        yield plain(f"seed {seed.name} = {values[0] if seed.scalar else values}") + place(seed.at)
