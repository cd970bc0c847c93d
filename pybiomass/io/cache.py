"""Results of slow work on image files, kept on disk so that it is never done twice."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from pybiomass.errors import InputError

_COMMIT_EVERY_S, _WAIT_S, _ASKED_AT_ONCE = 1.0, 120, 900


@cache
def _code_version() -> bytes:
    """Another release, or an edit, may measure differently."""
    package = Path(__file__).parents[1]
    files = [*sorted(package.glob("measuring/*.py")), *sorted(package.glob("deep/*.py")), package / "io" / "images.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in [package / "__init__.py", *files])).digest()


def result_key(settings: str, paths: Iterable[object]) -> bytes | None:
    """A name that changes with the settings, the code, and any change to the files. None if a file is not there."""
    try:
        stats = [(path, os.stat(path)) for path in paths]  # type: ignore[arg-type]  # noqa: PTH116  (it is quicker)
    except (OSError, ValueError, TypeError):
        return None
    text = repr((settings, [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for path, s in stats]))
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=16, key=_code_version()).digest()


class Results:
    """A SQLite file, whose transactions leave it whole after a kill or on a full disk."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._committed = database, time.monotonic()
        self._waiting: list[tuple[bytes, bytes]] = []
        database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB)")

    def get(self, keys: list[bytes | None]) -> list[bytes | None]:
        found: dict[bytes | None, bytes] = {}
        for start in range(0, len(keys), _ASKED_AT_ONCE):
            some = keys[start : start + _ASKED_AT_ONCE]
            query = f"SELECT key, value FROM results WHERE key IN ({','.join('?' * len(some))})"
            found.update(self._database.execute(query, some))
        return [found.get(key) for key in keys]

    def put(self, key: bytes, value: bytes) -> None:
        self._waiting.append((key, value))
        if time.monotonic() > self._committed + _COMMIT_EVERY_S:
            self.commit()

    def commit(self) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", self._waiting)
        self._waiting, self._committed = [], time.monotonic()


@contextmanager
def kept_results(folder: Path) -> Iterator[Results]:
    file = folder / "results.sqlite"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file, _WAIT_S)) as database:
            results = Results(database)
            try:
                yield results
            finally:
                results.commit()
    except sqlite3.Error as error:
        raise InputError(f"The cache '{file}' cannot be used: {error}. If it is damaged, delete it.") from error
