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

_COMMIT_EVERY_S = 1.0  # the most work that a kill can lose
_LOCK_TIMEOUT_S = 120  # how long to wait for another process that is writing
_KEYS_PER_QUERY = 900  # older builds of SQLite take at most 999 parameters
_KEY_BYTES = 16
_TABLE = "results (key BLOB PRIMARY KEY, value BLOB)"


def result_key(settings: str, paths: Iterable[object]) -> bytes | None:
    """A hash that changes with the settings, the code, and any change to the files. None if a file is not there."""
    files = []
    for path in paths:
        if not isinstance(path, str | os.PathLike):  # a missing value, for a frame with no image
            return None
        try:
            status = os.stat(path)  # noqa: PTH116  (quicker than making a Path for each of many frames)
        except (OSError, ValueError):
            return None
        files.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
    description = repr((settings, files)).encode(errors="backslashreplace")
    return hashlib.blake2b(description, digest_size=_KEY_BYTES, key=_code_version()).digest()


@cache
def _code_version() -> bytes:
    """A hash of the code that makes the results, because another release, or an edit, may measure differently."""
    return code_version("__init__.py", "measuring/**/*.py", "deep/**/*.py", "io/images/*.py")


def code_version(*patterns: str) -> bytes:
    """A hash of those files of the package that the `patterns` match."""
    package = Path(__file__).parent.parent
    source = b"".join(file.read_bytes() for pattern in patterns for file in sorted(package.glob(pattern)))
    return hashlib.sha256(source).digest()


class ResultCache:
    """Results by key, in a SQLite file. Its transactions leave it whole after a kill or on a full disk."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._uncommitted: list[tuple[bytes, bytes]] = []
        self._last_commit = time.monotonic()
        database.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE}")

    def get(self, keys: list[bytes | None]) -> list[bytes | None]:
        """The result for each key, or None where there is none."""
        found: dict[bytes | None, bytes] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            batch = keys[start : start + _KEYS_PER_QUERY]
            placeholders = ",".join("?" for _ in batch)
            found.update(self._database.execute(f"SELECT key, value FROM results WHERE key IN ({placeholders})", batch))
        return [found.get(key) for key in keys]

    def put(self, key: bytes, value: bytes) -> None:
        """Add a result. Results are written in groups, since each commit waits for the disk."""
        self._uncommitted.append((key, value))
        if time.monotonic() > self._last_commit + _COMMIT_EVERY_S:
            self.commit()

    def commit(self) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", self._uncommitted)
        self._uncommitted = []
        self._last_commit = time.monotonic()


@contextmanager
def open_cache(folder: Path) -> Iterator[ResultCache]:
    """The cache in `folder`. What was put in it is written out at the end, even after an error or an interrupt."""
    file = folder / "results.sqlite"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the cache '{folder}': {error.strerror}. Choose another `cache`.") from error
    try:
        with closing(sqlite3.connect(file, timeout=_LOCK_TIMEOUT_S)) as database:
            _check_is_cache(database, file)
            results = ResultCache(database)
            try:
                yield results
            finally:
                results.commit()
    except sqlite3.Error as error:
        raise InputError(f"The cache '{file}' cannot be used: {error}. If it is damaged, delete it.") from error


def _check_is_cache(database: sqlite3.Connection, file: Path) -> None:
    """Refuse to add to a database of the user's that happens to have the cache's name."""
    definitions = {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE type = 'table'")}
    if definitions - {f"CREATE TABLE {_TABLE}"}:
        raise InputError(f"'{file}' is a database, but not a pybiomass cache. Choose another folder as `cache`.")
