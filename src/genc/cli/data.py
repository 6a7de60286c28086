"""`genc data`: list and download public benchmarks."""

from argparse import ArgumentParser, Namespace

from rich.table import Table
from rich.text import Text

from genc.cli.terminal import stderr, stdout
from genc.runtime.data.datasets import benchmarks, data_folder, find_benchmark, is_fetched


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="show the benchmarks, and which of them are here")
    fetch = actions.add_parser("fetch", help="download a benchmark into GENC_DATA_DIR")
    fetch.add_argument("name", metavar="NAME")


def run(arguments: Namespace) -> int:
    if arguments.action == "fetch":
        _fetch(arguments.name)
    else:
        _list()
    return 0


def _list() -> None:
    table = Table("name", "fetched", "what", "credit", box=None, pad_edge=False)
    for name, benchmark in sorted(benchmarks().items()):
        fetched = "yes" if is_fetched(benchmark) else "no"
        table.add_row(name, fetched, benchmark.about, benchmark.credit)
    stdout.print(table)
    stderr.print(Text(f"Data folder: {data_folder()}"))


def _fetch(name: str) -> None:
    from genc.runtime.data.fetching import fetch

    benchmark = find_benchmark(name)
    for file in benchmark.files:
        stderr.print(Text(file.path, style="dim"))
        fetch(file)
    stderr.print(Text(f"{name} is in {data_folder()}. Credit: {benchmark.credit}."))
