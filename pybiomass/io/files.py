"""Checking paths, and writing outputs whole or not at all."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pybiomass.errors import InputError

type PathLike = str | os.PathLike[str]

# What macOS and Windows leave in a folder that has merely been looked at.
_SYSTEM_FILE = re.compile(r"(?i)\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")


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


def one_or_several(given: Any, name: str) -> list[Any]:
    """The inputs that the argument `name` gives, alone or in a list."""
    if not isinstance(given, list | tuple):
        return [given]
    if not given:
        raise InputError(f"`{name}` is an empty list.")
    return list(given)


def paths_among(values: Iterable[object]) -> list[Path]:
    """The paths that exist among `values`, or in lists among them. Others, such as tables, are passed over."""
    paths = []
    for value in values:
        if isinstance(value, list | tuple):
            paths += paths_among(value)
        elif isinstance(value, str | os.PathLike) and os.path.exists(as_path(value)):  # noqa: PTH110  (never raises)
            paths.append(as_path(value))
    return paths


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether `path` is one of the existing `others`, under any name: by a link, or in another letter case."""
    return path.exists() and any(path.samefile(other) for other in others)


def is_taken(path: Path) -> bool:
    """Whether anything has this name, even a link that leads nowhere."""
    return os.path.lexists(path)


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def is_system_file(path: Path) -> bool:
    return _SYSTEM_FILE.fullmatch(path.name) is not None


def without_detours(path: Path) -> Path:
    """Where `path` will lead once its folders are made: 'new/../a.csv' does not exist until 'new' does."""
    if ".." not in path.parts:
        return path
    return Path(os.path.realpath(path.parent)) / path.name


def check_can_be_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"'{path}' is a folder; give the name of a file.")
    if path.exists() and not path.is_file():
        raise InputError(f"'{path}' is a device or a pipe; give the name of a file.")


def check_replaces_own_kind(path: PathLike, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    """Refuse a path that holds anything but an empty file, or a file of the `kind` that is to be written."""
    target = without_detours(as_path(path))
    check_can_be_file(target)
    try:
        is_free = not target.exists() or target.stat().st_size == 0 or is_of_kind(target)
    except OSError as error:
        raise cannot_write(target, error) from error
    if not is_free:
        raise InputError(f"'{target}' is not {kind}, so it is not replaced. Move it, or choose another name.")


def cannot_write(path: Path, error: OSError) -> InputError:
    """The message for a file that could not be written, moved or replaced."""
    message = f"Cannot write '{path}': {error.strerror or error}."
    if isinstance(error, PermissionError) and is_taken(path):
        message += " If it is open in another program, such as Excel, close it. If it is read-only, allow writing."
    return InputError(message)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, with the same suffix. Whatever is still there afterwards is deleted."""
    check_can_be_file(target)
    scratch = target.with_name(f".{uuid.uuid4().hex}.part{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except OSError as error:
        raise cannot_write(target, error) from error
    except InputError as error:
        if str(scratch) not in str(error):
            raise
        raise InputError(str(error).replace(str(scratch), str(target))) from error
    finally:
        with suppress(OSError):  # as a rule it has been moved into place
            scratch.unlink()


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, and move it to `path` if the block succeeds. It replaces whatever file is there."""
    target = as_path(path)
    with scratch_beside(target) as scratch:
        yield scratch
        scratch.replace(target)
