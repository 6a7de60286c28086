"""Flags that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def add_spec(parser: ArgumentParser) -> None:
    """`arguments.spec` and `arguments.overrides`"""
    parser.add_argument("spec", type=Path, metavar="SPEC", help="a .gen file")
    add_overrides(parser)


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        dest="overrides",
        action="append",
        default=[],
        metavar="K=V",
        help="override an entry (train.steps=100) or a constant (name=...)",
    )


def add_stream(parser: ArgumentParser) -> None:
    """`arguments.seed` and `arguments.rule`"""
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="default: 0")
    add_rule(parser)


def add_rule(parser: ArgumentParser) -> None:
    parser.add_argument("--rule", default="start", metavar="R", help="default: start")


def add_output(parser: ArgumentParser, metavar: str) -> None:
    """`arguments.out` and `arguments.force`, for an `Output`"""
    parser.add_argument("-o", "--out", type=Path, metavar=metavar, help="default: standard output")
    parser.add_argument(
        "--force", action="store_true", help="replace a file that genc did not write"
    )


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=["text", "json"], default="text")


def count(text: str) -> int:
    return _at_least(0, text)


def positive(text: str) -> int:
    return _at_least(1, text)


def _at_least(lowest: int, text: str) -> int:
    number = int(text)
    if number < lowest:
        raise ArgumentTypeError(f"must be at least {lowest}")
    return number
