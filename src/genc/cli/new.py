"""`genc new`: write a spec that runs at once."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.terminal import plain, stderr
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.runtime.drafting.project import create, drafted, starter
from genc.runtime.tasks import TASKS

_FILES = {
    "train": ("--from", "labelled examples to draft from: files or folders"),
    "dev": ("--dev", "examples to tune on; default: a fifth of those to draft from"),
    "test": ("--test", "named in the spec, never opened"),
    "unlabelled": ("--unlabelled", "real texts without labels"),
}
_COLUMNS = ("input", "target", "spans")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="writes NAME.gen")
    parser.add_argument("--task", required=True, choices=list(TASKS))
    for key, (flag, meaning) in _FILES.items():
        parser.add_argument(
            flag, dest=key, type=Path, nargs="+", action="extend", metavar="FILE", help=meaning
        )
    for key in _COLUMNS:
        parser.add_argument(f"--{key}", metavar="COLUMN", help="default: found by its name")


def run(arguments: Namespace) -> int:
    spec = Path(f"{arguments.name.removesuffix('.gen')}.gen")
    if spec.name == ".gen":
        raise error("bad-name", "the spec needs a name", fix="try `genc new my_task ...`")
    origins = {key: paths for key in _FILES if (paths := getattr(arguments, key))}
    columns = {key: name for key in _COLUMNS if (name := getattr(arguments, key))}
    if arguments.train:
        project = drafted(spec, TaskPlan(kind=arguments.task, **columns), origins)
    elif given := [*origins, *columns]:
        raise error("no-data", f"`--{given[0]}` needs training data", fix="add `--from FILE`")
    else:
        project = starter(spec, arguments.task)
    create(made := project.files)
    if project.unquoted:
        note = f"Training texts that dev has too, which the rules leave out: {project.unquoted}."
        stderr.print(plain(note), soft_wrap=True)
    name = shlex.quote(str(spec))
    message = f"Wrote {', '.join(map(str, made))}. Try `genc sample {name}` and `genc run {name}`."
    stderr.print(plain(message), soft_wrap=True)
    return 0
