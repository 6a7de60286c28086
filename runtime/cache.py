"""What language models have answered before, on disk, where runs and workers share it."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from typing import Any

from platformdirs import user_cache_path

from genc.dsl.diagnostics import error

_FILE = "answers.sqlite"


def cached(
    asked: object,
    questions: Iterable[str],
    answer: Callable[[Sequence[str]], Iterable[Mapping[str, Any]]],
) -> dict[str, Any]:
    """The answer to each question. `asked` says who is asked and how; it and answers are JSON.

    `answer` gets the new questions, if any, the shortest first. Each batch of answers that it
    yields is stored at once, so a failure later loses none.
    """
    keys = {q: sha256(json.dumps([asked, q]).encode()).digest() for q in set(questions)}
    found: dict[str, Any] = {}
    with _database() as database:
        for question, key in keys.items():
            for (stored,) in database.execute("SELECT answer FROM answers WHERE key = ?", (key,)):
                found[question] = json.loads(stored)
        new = sorted(keys.keys() - found.keys(), key=lambda question: (len(question), question))
        for batch in answer(new) if new else ():
            found |= batch
            with database:
                rows = [(keys[question], json.dumps(value)) for question, value in batch.items()]
                database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?)", rows)
    return found


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = user_cache_path("genc") / _FILE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer)")
            yield database
    except (OSError, sqlite3.Error) as cause:
        fix = "delete that file, or set XDG_CACHE_HOME to a folder that you can write to"
        raise error("neural-cache", f"cannot use the cache {path}: {cause}", fix=fix) from None
