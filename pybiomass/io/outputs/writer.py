"""What a command may replace: its own earlier results, and never what it reads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pybiomass.errors import InputError
from pybiomass.io.files import (
    cannot_write,
    check_can_be_file,
    is_among,
    is_plain_file,
    is_taken,
    scratch_beside,
    without_detours,
)
from pybiomass.io.outputs import records

# The names of writers. `run` keeps a whole set of results, and every other command writes one step's.
RUN = "run"
STEP = "step"

_DEVICE_TABLE = re.compile(r"(?i).*(image|setup)[\W_]*data\.\w+")
_OWN_PICTURE = re.compile(r"(?i)(overlays|attention)-(\d+|of-.+)\.jpg")
# Besides images, the files that a command may read without being given their names: cards, masks, networks and caches.
_UNNAMED_INPUT_SUFFIXES = frozenset({".json", ".npy", ".onnx", ".safetensors", ".sqlite"})


@dataclass(frozen=True)
class Writer:
    """One command's right to write.

    Attributes
    ----------
    name
        What the records of its outputs call it.
    inputs
        The files and folders that the command reads.
    overwrite
        Whether the user has allowed it to replace files that are not its own.
    """

    name: str = STEP
    inputs: Sequence[Path] = ()
    overwrite: bool = False

    def wrote(self, path: Path) -> bool:
        """Whether `path` is an earlier result of this writer's, which nobody has changed."""
        return records.writer_of(path) == self.name

    def check(self, path: Path) -> None:
        """Refuse a file that may not be written, or that cannot be. Call it before the long work."""
        path = without_detours(path)
        check_can_be_file(path)
        if is_among(path, self.inputs):
            raise InputError(f"'{path}' is an input, and would be overwritten. Choose another place for the output.")
        if is_taken(path):
            self._check_may_replace(path)
            check_not_open(path)
        elif _DEVICE_TABLE.fullmatch(path.name) and self._is_in_input_folder(path):
            raise InputError(f"'{path}' would be taken for one of the device's tables. Choose another name.")
        _check_folder_can_be_written(path)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Yield a scratch path, and move it to `path` if the block succeeds."""
        with scratch_beside(path) as scratch:
            yield scratch
            self.move_into_place(scratch, path)

    def move_into_place(self, scratch: Path, path: Path) -> None:
        self.check(path)  # again, since the file may have been edited or opened during the work
        new_hash = records.content_hash(scratch)
        records.announce(path, new_hash, self.name)
        try:
            scratch.replace(path)
        except OSError as error:
            raise cannot_write(path, error) from error
        records.confirm(path, new_hash, self.name)

    def _check_may_replace(self, path: Path) -> None:
        last_writer = records.writer_of(path)
        if last_writer == self.name or (last_writer == RUN and self.name == STEP):
            return

        never = "so it is never replaced. Choose another place for the output."
        is_own_picture = _OWN_PICTURE.fullmatch(path.name) is not None
        if self._is_in_input_folder(path) and not is_own_picture:
            raise InputError(f"'{path}' {_why_not_ours(path)}. It is in a folder that this command reads, {never}")
        if _DEVICE_TABLE.fullmatch(path.name):
            raise InputError(f"'{path}' is named as one of the device's tables, {never}")
        if is_plain_file(path) and path.stat().st_size == 0:  # as Python's and R's temporary files are
            return
        if _may_be_unnamed_input(path) and not is_own_picture:
            raise InputError(f"'{path}' {_why_not_ours(path)}. A file of its kind may be an input, {never}")
        if not self.overwrite:
            raise InputError(
                f"'{path}' {_why_not_ours(path)}, so it is not replaced. Move it, or choose another place for the "
                "output. To replace it, give `overwrite` (--overwrite)."
            )

    def _is_in_input_folder(self, path: Path) -> bool:
        """Either its name or its real place may be below the folder, because an export's links are followed."""
        folders = [source for source in self.inputs if source.is_dir()]
        places = [*path.absolute().parents, *Path(os.path.realpath(path)).parents]
        return any(is_among(place, folders) for place in places)


def check_not_open(path: Path) -> None:
    """Refuse a file that is read-only or that, on Windows, another program has open. Neither trial changes it."""
    if not is_plain_file(path):
        return
    try:
        path.open("r+b").close()
        path.rename(path)
    except PermissionError as error:
        raise cannot_write(path, error) from error
    except OSError:  # a drive that does not allow such a trial; the real move will report any fault
        return


def _why_not_ours(path: Path) -> str:
    """Completes a sentence that starts with the file's name."""
    if path.is_symlink():
        return "is a link"
    if records.writer_of(path) is not None:
        return "was written by another command"
    if records.has_record(path):
        return "has been changed since pybiomass wrote it"
    return "is not on record as a result of a pybiomass command (those of 0.1.0 are not)"


def _may_be_unnamed_input(path: Path) -> bool:
    from pybiomass.io.images import IMAGE_SUFFIXES  # deferred: it loads NumPy, and `--help` needs this module

    return path.suffix.lower() in IMAGE_SUFFIXES | _UNNAMED_INPUT_SUFFIXES


def _check_folder_can_be_written(path: Path) -> None:
    for folder in (path.parent, path.parent / records.HIDDEN_FOLDER):
        nearest = next((place for place in (folder, *folder.absolute().parents) if is_taken(place)), folder)
        if not nearest.is_dir():
            raise InputError(f"Cannot write '{path}': '{nearest}' is not a folder.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"Cannot write '{path}': the folder '{nearest}' is read-only.")
