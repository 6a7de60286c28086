"""The entry point: picks a command, and turns its failures into messages and exit codes."""

import gc
import os
import re
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from genc.cli import streams
from genc.dsl.diagnostics import GencError, error
from genc.runtime.files import NO_ROOM, unwritable

COMMANDS = {
    "run": "train on real and generated text, and compare the arms",
    "review": "list errors on held-out examples by cause, or what an edit fixed and broke",
    "check": "report every mistake in specs",
    "sample": "stream examples",
    "explain": "show how one example was drawn",
    "stats": "measure a grammar, and what it misses in the real data",
    "parse": "find the derivations and the probability of a text",
    "fit": "fit a grammar's weights to a corpus",
    "predict": "apply a trained model to new text",
    "eval": "score a trained model on labelled text",
    "export": "write a trained model as ONNX, which runs without torch",
    "new": "write a spec that runs at once",
    "grow": "add rules to a spec, from unlabelled text or a language model",
    "card": "print a short card of the language, for a coding assistant",
    "import": "convert a Tracery, Chatito, Chatette, NLTK or JSGF grammar",
    "fmt": "format specs",
    "lsp": "start the language server",
    "data": "list and fetch public benchmarks",
}
MISTAKE, BUG, INTERRUPTED = 1, 70, 130
_RUST_OS_ERROR = re.compile(r"\(os error (\d+)\)")
"""safetensors and tokenizers raise errors of their own, which end like this."""


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000)  # Loading a spec makes many objects and next to no garbage.
    streams.prepare()
    try:
        status = _dispatch(sys.argv[1:] if argv is None else argv)
        with suppress(BrokenPipeError):
            sys.stdout.flush()
    except BrokenPipeError:  # The reader has all that it wants, as `head` does.
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as problem:
        return _report(problem)
    finally:
        streams.finish()
    return status


def _report(problem: Exception) -> int:
    mistake = problem if isinstance(problem, GencError) else _system_error(problem)
    with suppress(OSError):  # Standard error may be on the full disk too.
        if mistake:
            from genc.cli.terminal import show_error

            show_error(mistake)
        else:
            import traceback

            traceback.print_exception(problem)
            print("This is a bug in genc. Please report it, with your spec.", file=sys.stderr)
    return MISTAKE if mistake else BUG


def _system_error(problem: Exception) -> GencError | None:
    """What the operating system refused, such as a write to a full disk, is no bug."""
    number = problem.errno if isinstance(problem, OSError) else None
    if found := _RUST_OS_ERROR.search(str(problem)):
        number = int(found[1])
    if number is None:
        return None
    name = getattr(problem, "filename", None)
    cause = getattr(problem, "strerror", None) or os.strerror(number)
    if number in NO_ROOM:
        return unwritable(f"`{name}`" if name else "the output", OSError(number, cause))
    return error("system-error", f"cannot use `{name}`: {cause}" if name else cause)


def _dispatch(argv: Sequence[str]) -> int:
    parser = ArgumentParser(prog="genc", description="Text simulators that tune themselves.")
    parser.add_argument("--version", action="version", version=_version(argv))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name in argv[:1]:  # Only the command in use pays for its imports.
            module = import_module(f"genc.cli.{'import_' if name == 'import' else name}")
            module.add_arguments(command)
            command.set_defaults(_run=module.run)
    arguments = parser.parse_args(argv)
    status: int = arguments._run(arguments)
    return status


def _version(argv: Sequence[str]) -> str:
    if "--version" not in argv:
        return ""
    from importlib.metadata import version

    return f"genc {version('genc-lang')}"
