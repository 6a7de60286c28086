"""The files that a path or a list of paths stands for."""

import re
from collections.abc import Container, Iterable
from pathlib import Path

from genc.dsl.diagnostics import error
from genc.dsl.source import Location

Paths = Path | Iterable[Path]

_NOT_DATA = re.compile(r"[._~]|(readme|licen[cs]e|dataset_infos?)\b", re.IGNORECASE)
_SPLIT = re.compile(r"(?<![a-z])(train|dev|val|test)(?:ing|id|idation)?(?![a-z])")


def files_in(paths: Paths, suffixes: Container[str], at: Location | None = None) -> list[Path]:
    """A folder stands for its `seq.in`, or else for its files with these suffixes, by name."""
    listed = [paths] if isinstance(paths, Path) else paths
    files = (file for path in listed for file in _files(path, suffixes, at))
    return list(dict.fromkeys(files))


def _files(path: Path, suffixes: Container[str], at: Location | None) -> list[Path]:
    try:
        if not path.is_dir():
            return [path]
        inside = sorted(each for each in path.iterdir() if not _NOT_DATA.match(each.name))
    except OSError as problem:
        raise error("unreadable-file", f"cannot read `{path}`: {problem.strerror}", at) from None
    if path / "seq.in" in inside:
        return [path / "seq.in"]
    folders = [each for each in inside if each.is_dir()]
    files = [each for each in inside if each.suffix.lower() in suffixes and each.is_file()]
    _require_one_split(path, files or folders, at)
    if not files:
        fix = f"name a folder in it, such as `{folders[0]}`" if folders else "name a data file"
        raise error("no-examples", f"the folder `{path}` holds no data file", at, fix)
    return files


def _require_one_split(folder: Path, inside: list[Path], at: Location | None) -> None:
    """Reading them as one would train on the test data."""
    splits: dict[str, Path] = {}
    for path in inside:
        found = _SPLIT.search(path.name.lower())
        splits.setdefault(found[1] if found else "", path)
    if len(splits) > 1 and splits.keys() - {"", "train"}:
        names = ", ".join(f"`{path.name}`" for path in splits.values())
        fix = f"name one split, such as `{splits.get('train') or inside[0]}`, or list its files"
        raise error("mixed-splits", f"`{folder}` holds several splits: {names}", at, fix)
