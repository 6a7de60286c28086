"""The code in the manual runs."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from genc.cli.main import main
from genc.dsl.source import Source
from genc.runtime.checking import check_source

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)( [\w.]+)?\n(.*?)^```", re.M | re.S)
NEEDS_DATA = {"file-not-found", "dataset-missing"}


def blocks(page):
    """Each block's language, the file that the page says to save it as, and its text."""
    return [
        (kind, name.strip(), text) for kind, name, text in BLOCK.findall(page.read_text("utf-8"))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    """In order: named blocks are saved, specs checked, and Python and `console` blocks run."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "specs", "specs")
    names = {"__name__": "__main__"}
    for kind, name, text in blocks(page):
        if name:
            Path(name).write_text(text, "utf-8")
        if kind == "gen":
            found = check_source(Source(name or "block.gen", text))
            assert [
                str(d) for d in found if d.severity == "error" and d.code not in NEEDS_DATA
            ] == []
        elif kind == "python" and not name:
            exec(compile(text, f"<{page.name}>", "exec"), names)
        elif kind == "console":
            for command in re.findall(r"^\$ genc (.*)", text, re.M):
                assert main(shlex.split(command, comments=True)) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
