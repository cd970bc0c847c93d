"""Writing outputs whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pybiomass.errors import InputError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike, name: str = "path") -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"`{name}` must be a path, not {type(path).__name__}.")
    return Path(path).expanduser()


def existing(path: PathLike, name: str = "path") -> Path:
    """`path` made absolute, once it is known to exist."""
    found = as_path(path, name)
    if not found.exists():
        raise InputError(f"'{found}' does not exist.")
    return found.absolute()


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it into place if the block succeeds."""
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


@contextmanager
def new_folder(folder: PathLike) -> Iterator[tuple[Path, Path]]:
    """Yield a scratch folder and the empty one that was asked for. What is made moves across if the block succeeds."""
    target = as_path(folder, "folder").absolute()
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"'{target}' is not an empty folder, and its files are never replaced. Give a new one.")
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=target) as scratch:
        yield Path(scratch), target
        for made in Path(scratch).iterdir():
            made.rename(target / made.name)


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Keep other runs out of `folder`, and yield a scratch folder in it. A killed run leaves no claim."""
    import filelock

    scratch = folder / ".writing"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / ".lock", timeout=0):
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except filelock.Timeout as error:
        raise InputError(f"Another run is writing to '{folder}'. Wait for it, or choose another folder.") from error


def check_not_input(outputs: list[Path], *inputs: object) -> None:
    """Refuse to write over a file that is being read."""
    sources = [as_path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    for output in outputs:
        if output.exists() and any(source.exists() and output.samefile(source) for source in sources):
            raise InputError(f"'{output}' is an input, and would be overwritten. Choose another place for the output.")
