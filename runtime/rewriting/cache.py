"""What a model has suggested before, kept on disk so that other runs and workers share it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from genc.dsl.diagnostics import error
from genc.runtime.hub import locate
from genc.runtime.rewriting.language_models import ACTIONS

_BATCH = 32
_FILE = "neural-2.sqlite"  # The number changes with the prompts and the decoding.


def suggestions(
    action: str, name: str, folder: Path, prompts: Sequence[str]
) -> dict[str, list[str]]:
    """The model is loaded only if some prompt is new to it."""
    source = locate(name, folder)
    key = json.dumps([action, source, _version(Path(source))])
    found: dict[str, list[str]] = {}
    with _database() as database:
        for prompt in set(prompts):
            query = "SELECT answers FROM suggestions WHERE model = ? AND prompt = ?"
            for (answers,) in database.execute(query, (key, prompt)):
                found[prompt] = json.loads(answers)
        new = sorted(set(prompts) - found.keys(), key=lambda prompt: (len(prompt), prompt))
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            found.update(zip(batch, ACTIONS[action](source, batch), strict=True))
            with database:
                rows = [(key, prompt, json.dumps(found[prompt])) for prompt in batch]
                database.executemany("INSERT OR IGNORE INTO suggestions VALUES (?, ?, ?)", rows)
    return found


def _version(source: Path) -> float:
    """A local model may have been trained further since it was last used."""
    files = source.glob("*.safetensors") if source.is_absolute() else ()
    return max((file.stat().st_mtime for file in files), default=0)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = user_cache_path("genc") / _FILE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS suggestions"
                " (model TEXT, prompt TEXT, answers TEXT, PRIMARY KEY (model, prompt))"
            )
            yield database
    except (OSError, sqlite3.Error) as cause:
        fix = "delete that file, or set XDG_CACHE_HOME to a folder that you can write to"
        raise error("neural-cache", f"cannot use the cache {path}: {cause}", fix=fix) from None
