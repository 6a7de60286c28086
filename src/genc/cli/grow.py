"""`genc grow`: add rules to a spec, from unlabelled text or from the user's language model."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from attrs import evolve

from genc.cli.options import add_output, add_spec
from genc.cli.terminal import plain, show_diagnostics, stderr
from genc.runtime.endpoint import open_endpoint
from genc.runtime.growing.spec import from_unlabelled, with_language_model
from genc.runtime.outputs import Output, files_of
from genc.runtime.specs import load_spec


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    add_output(parser, "OUT.gen")
    parser.add_argument(
        "--llm",
        nargs="?",
        const="",
        metavar="URL",
        help="ask a language model for rules, and harvest nothing; default URL: $GENC_LLM_URL",
    )
    parser.add_argument("--llm-model", metavar="NAME", help="default: $GENC_LLM_MODEL")


def run(arguments: Namespace) -> int:
    compiled, out = load_spec(arguments.spec, arguments.overrides), arguments.out
    output = out and Output(out, files_of(compiled), arguments.force)
    folder = out.parent if out else Path()
    if arguments.llm is None and not arguments.llm_model:
        grown = from_unlabelled(compiled, folder, _say)
    else:
        endpoint = open_endpoint(arguments.llm, arguments.llm_model)
        grown = with_language_model(compiled, endpoint, folder, _say)
    if output:  # By now the spec has opened all its files.
        Output(out, files_of(compiled), arguments.force).write_text(grown.text)
    else:
        sys.stdout.buffer.write(grown.text.encode())
    show_diagnostics([evolve(problem, severity="warning") for problem in grown.problems])
    _say(grown.summary + f" Wrote {out}." * bool(out))
    return 0


def _say(line: str) -> None:
    stderr.print(plain(line), soft_wrap=True)
