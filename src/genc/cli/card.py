"""`genc card`: print a short card of the language."""

from argparse import ArgumentParser, Namespace

from genc.runtime.card import language_card


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Give it to a coding assistant with your training examples, and ask for a spec."


def run(arguments: Namespace) -> int:
    print(language_card(), end="")
    return 0
