"""The texts of a corpus file."""

from pathlib import Path

from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.inputs import read_texts
from genc.runtime.files import read_source


def read_corpus(path: Path, task: TaskPlan | None) -> list[str]:
    """A `.txt` file has a text on each line. Any other is a data file, whose labels are ignored."""
    if path.suffix.lower() not in (".txt", ""):
        return read_texts(path, task)
    return [text for line in read_source(path).text.split("\n") if (text := line.strip())]
