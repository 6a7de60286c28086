"""`genc new`: write a spec that runs at once."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.terminal import plain, stderr
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.runtime.drafting.project import create, drafted, starter
from genc.runtime.tasks import TASKS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="writes NAME.gen")
    parser.add_argument("--task", required=True, choices=list(TASKS))
    parser.add_argument(
        "--from", dest="data", type=Path, metavar="DATA", help="labelled examples to draft from"
    )
    parser.add_argument("--dev", type=Path, metavar="FILE", help="default: a fifth of DATA")
    parser.add_argument("--test", type=Path, metavar="FILE", help="named in the spec, never opened")
    parser.add_argument("--input", default="text", metavar="COLUMN", help="default: text")
    parser.add_argument("--target", default="target", metavar="COLUMN", help="default: target")


def run(arguments: Namespace) -> int:
    spec = Path(f"{arguments.name.removesuffix('.gen')}.gen")
    if spec.name == ".gen":
        raise error("bad-name", "the spec needs a name", fix="try `genc new my_task ...`")
    if arguments.data:
        task = TaskPlan(kind=arguments.task, input=arguments.input, target=arguments.target)
        made = drafted(spec, task, arguments.data, arguments.dev, arguments.test)
    elif arguments.dev or arguments.test:
        raise error("no-data", "`--dev` and `--test` need training data", fix="add `--from DATA`")
    else:
        made = starter(spec, arguments.task)
    create(made)
    name = shlex.quote(str(spec))
    message = f"Wrote {', '.join(map(str, made))}. Try `genc sample {name}` and `genc run {name}`."
    stderr.print(plain(message), soft_wrap=True)
    return 0
