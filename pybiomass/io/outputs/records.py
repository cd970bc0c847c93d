"""Which files pybiomass wrote, so that it can tell its own results from the user's files.

An output's record is `.pybiomass/NAME.written` in the output's own folder. So it travels with the folder, and jobs that
write different files share nothing. Each line has a hash of the contents, and the name of the writer. There is one
line, except while the output is being replaced: then both versions are listed, and a kill leaves either one known.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from pybiomass.errors import InputError
from pybiomass.io.files import atomic, cannot_write, is_plain_file, is_system_file

HIDDEN_FOLDER = ".pybiomass"


def content_hash(path: Path) -> str:
    """A hash of a file's bytes, or of the names and contents of all that is in a folder. No link is followed."""
    if is_plain_file(path):
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if path.is_symlink() or not path.is_dir():
        return "none"  # we write only files and folders, so no record has this

    digest = hashlib.sha256()
    for name in sorted(entry.name for entry in path.iterdir() if not is_system_file(entry)):
        digest.update(os.fsencode(f"{name}/{content_hash(path / name)}/"))
    return digest.hexdigest()


def has_record(path: Path) -> bool:
    """Whether we once wrote something at `path`. It may have been changed since."""
    return _record_file(path).is_file()


def writer_of(path: Path) -> str | None:
    """The name of the writer of `path`; None unless we wrote it and nobody has changed it since."""
    versions = _versions(path)
    if not versions:
        return None
    try:
        return versions.get(content_hash(path))
    except OSError as error:  # some programs let no other read a file that they have open
        raise cannot_write(path, error) from error


def announce(path: Path, new_hash: str, writer: str) -> None:
    """Record a version that is about to be moved to `path`, beside the one that is there."""
    _write(path, _versions(path) | {new_hash: writer})


def confirm(path: Path, new_hash: str, writer: str) -> None:
    """Record that the version which was announced is now the only one."""
    with suppress(InputError):  # the output is in place and known, so nothing has failed
        _write(path, {new_hash: writer})


def forget(path: Path) -> None:
    """Drop the record of an output that has been removed."""
    with suppress(OSError):
        _record_file(path).unlink()


def _record_file(path: Path) -> Path:
    """It is named after the output, so that two spellings share a record just where they share a file."""
    return path.parent / HIDDEN_FOLDER / f"{path.name}.written"


def _versions(path: Path) -> dict[str, str]:
    """The writer of each recorded version, by its hash."""
    if not has_record(path):
        return {}
    versions = {}
    for line in _record_file(path).read_text("ascii", errors="ignore").splitlines():
        version, _, writer = line.partition(" ")
        versions[version] = writer
    return versions


def _write(path: Path, versions: dict[str, str]) -> None:
    with atomic(_record_file(path)) as scratch:
        scratch.write_text("".join(f"{version} {writer}\n" for version, writer in versions.items()), "ascii")
