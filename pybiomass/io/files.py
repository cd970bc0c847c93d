"""Checking paths, and writing outputs whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pybiomass.errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike, name: str = "path") -> Path:
    """`path` with any ~ expanded. `name` is the argument's name, for the message."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"`{name}` must be a path, not {type(path).__name__}.")
    return Path(path).expanduser()


def existing(path: PathLike, name: str = "path") -> Path:
    """`path` made absolute, once it is known to exist."""
    found = as_path(path, name)
    if not found.exists():
        raise InputError(f"'{found}' does not exist.")
    return found.absolute()


def check_not_input(outputs: list[Path], *inputs: object) -> None:
    """Refuse to write over a file that is being read. Inputs that are not paths, such as tables, are passed over."""
    paths = [as_path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    sources = [path for path in paths if path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"'{output}' is an input, and would be overwritten. Choose another place for the output.")


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path beside `path`, with the same suffix, and move it into place if the block succeeds."""
    target = as_path(path)
    if target.is_dir():
        raise InputError(f"'{target}' is a folder; give the name of a file.")
    scratch = target.with_name(f".{uuid.uuid4().hex}.part{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write '{target}': {error.strerror or error}.") from error


class NewFolder(NamedTuple):
    scratch: Path  # where to write
    target: Path  # where the files will be afterwards


@contextmanager
def new_folder(folder: PathLike) -> Iterator[NewFolder]:
    """Fill a new or empty folder. What is written to the scratch folder moves across if the block succeeds."""
    target = as_path(folder, "folder").absolute()
    if target.exists() and not _is_empty_folder(target):
        raise InputError(f"'{target}' is not an empty folder, and its files are never replaced. Give a new one.")
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=target) as temporary:
        scratch = Path(temporary)
        yield NewFolder(scratch, target)
        for written in scratch.iterdir():
            written.rename(target / written.name)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Keep other runs out of `folder`, and yield the path for a scratch folder in it.

    The claim is a lock that the operating system holds, so a run that is killed leaves none behind.
    """
    import filelock  # deferred: it loads asyncio, which is slow, and only `run` needs it

    scratch = folder / ".writing"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / ".lock", timeout=0):
            shutil.rmtree(scratch, ignore_errors=True)  # whatever a killed run left
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except filelock.Timeout as error:
        raise InputError(f"Another run is writing to '{folder}'. Wait for it, or choose another folder.") from error
