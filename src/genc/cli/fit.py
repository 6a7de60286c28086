"""`genc fit`: fit a grammar's weights and seeds to a corpus."""

import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from genc.cli.options import add_output, add_rule, add_spec
from genc.cli.terminal import plain, show_diagnostics, stderr
from genc.cli.trees import seed_line
from genc.compiler.pipeline import Compiled
from genc.compiler.support.values import brief
from genc.compiler.tuned import write_tuned
from genc.dsl.diagnostics import error
from genc.runtime.data.inputs import read_texts
from genc.runtime.inference.corpus import real_data
from genc.runtime.inference.fitting import Fit, fit
from genc.runtime.inference.parameters import Parameters, beside_written
from genc.runtime.inference.parser import Parser, reasons
from genc.runtime.outputs import Output, files_of
from genc.runtime.specs import link_program, load_spec

_MOST_SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument(
        "corpus",
        type=Path,
        nargs="?",
        metavar="CORPUS",
        help="a .txt file or a data file; default: the task's training and unlabelled texts",
    )
    add_output(parser, "OUT.gen")
    parser.add_argument(
        "--smoothing",
        type=_amount,
        default=1.0,
        metavar="N",
        help="at each site, also count N draws made with the written weights; default: 1",
    )
    add_rule(parser)


def run(arguments: Namespace) -> int:
    compiled, out = load_spec(arguments.spec, arguments.overrides), arguments.out
    corpus = [arguments.corpus] if arguments.corpus else []
    output = out and Output(out, [*corpus, *files_of(compiled)], arguments.force)
    texts = read_texts(corpus, compiled.plan.task) if corpus else _task_texts(compiled)
    parser = Parser(link_program(compiled, arguments.rule))
    output = out and Output(out, [arguments.corpus, *files_of(compiled)], arguments.force)
    fitted = fit(parser, texts, arguments.smoothing)
    text = write_tuned(compiled, parser.program, fitted.weights, out.parent if out else Path())
    if output:
        output.write_text(text)
    else:
        sys.stdout.buffer.write(text.encode())
    show_diagnostics(reasons(parser.opaque, as_warnings=True))
    for line in [*_summary(fitted, parser), *[f"Wrote {out}."] * bool(out)]:
        stderr.print(plain(line), soft_wrap=True)
    return 0


def _task_texts(compiled: Compiled) -> list[str]:
    if not compiled.plan.task:
        message = f"there is no corpus, and {compiled.source.name} has no `task` with real data"
        raise error("no-examples", message, fix="name a file of texts: `genc fit SPEC CORPUS`")
    train, unlabelled = real_data(compiled)
    return [*(example.text for example in train), *unlabelled]


def _summary(fitted: Fit, parser: Parser) -> list[str]:
    lines = [
        f"Fitted to {fitted.parsed:,} texts in {fitted.rounds} rounds. Their mean log-probability"
        f" went from {fitted.before:.3f} to {fitted.after:.3f}."
    ]
    found = Parameters.of(parser.program, fitted.weights)
    for name, seed in beside_written(parser.program, found.mean, found.sds).items():
        if (seed["mean"], seed["sd"]) != (seed["written_mean"], seed["written_sd"]):
            lines.append(f"  {seed_line(name, seed, 'as fitted')}")
    if parser.opaque:
        lines.append("Choices that lead to what is not context-free keep their written weights.")
    if fitted.unparsed:
        lines.append(f"Left out {fitted.unparsed.total():,} texts that do not parse, such as:")
        lines += [f"  {brief(text, 90)}" for text, _ in fitted.unparsed.most_common(_MOST_SHOWN)]
    return lines


def _amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ArgumentTypeError("must be 0 or more")
    return float(text)
