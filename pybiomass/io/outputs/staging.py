"""Several outputs that are written aside, and then replace the earlier ones all together or not at all."""

from __future__ import annotations

import hashlib
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pybiomass.errors import InputError
from pybiomass.io.files import PathLike, as_path, cannot_write, is_system_file, is_taken, without_detours
from pybiomass.io.outputs import records

_STAGE_PREFIX = "writing-"


class _Move(NamedTuple):
    source: Path
    target: Path
    output: Path  # whichever of the two is the user's to see


@dataclass
class Stage:
    """A hidden place in `folder`, for the new outputs and, while they are exchanged, the old."""

    folder: Path
    place: Path
    is_kept: bool = False  # whether it holds something that must outlast a failure

    @property
    def new(self) -> Path:
        """Where to write."""
        return self.place / "new"

    @property
    def old(self) -> Path:
        return self.place / "old"

    def publish(self, names: Sequence[str], writer: str) -> None:
        """Put the new outputs in place of the old. Each of `names` is replaced or, if it has no new version, removed.

        Old and new never stand together. The last name is the first to go and the last to come, so it stands only
        beside a whole set. If a move fails, the earlier ones are undone.
        """
        self.is_kept = True
        hashes = {name: records.content_hash(self.new / name) for name in names if is_taken(self.new / name)}
        for name, new_hash in hashes.items():
            records.announce(self.folder / name, new_hash, writer)

        earlier = [self.folder / name for name in reversed(names) if is_taken(self.folder / name)]
        moves_out = [_Move(path, self.old / path.name, path) for path in earlier]
        moves_in = [_Move(self.new / name, self.folder / name, self.folder / name) for name in hashes]
        self._move_all(moves_out + moves_in)

        for name in names:
            if name in hashes:
                records.confirm(self.folder / name, hashes[name], writer)
            else:
                records.forget(self.folder / name)
        for place in self.place.parent.glob(f"{_STAGE_PREFIX}*"):  # those of killed and failed runs too
            shutil.rmtree(place, ignore_errors=True)

    def _move_all(self, moves: list[_Move]) -> None:
        begun = []
        try:
            for move in moves:
                begun.append(move)
                try:
                    move.source.rename(move.target)
                except OSError as error:
                    raise cannot_write(move.output, error) from error
        except BaseException:  # an interrupt too
            self._undo(begun)
            raise

    def _undo(self, begun: list[_Move]) -> None:
        for move in reversed(begun):
            if is_taken(move.source):  # this is the one that failed
                continue
            try:
                move.target.rename(move.source)
            except OSError as error:
                raise InputError(
                    f"{cannot_write(move.output, error)} Earlier results that could not be put back are in "
                    f"'{self.old}'."
                ) from error


@contextmanager
def staged(folder: Path) -> Iterator[Stage]:
    """Keep other runs out of `folder`, and yield a stage in it.

    The claim is a lock that the operating system holds, so a run that is killed leaves none behind.
    """
    import filelock  # deferred: it loads asyncio, which is slow, and most commands do not need it

    hidden = folder / records.HIDDEN_FOLDER
    stage = Stage(folder, hidden / f"{_STAGE_PREFIX}{uuid.uuid4().hex[:8]}")
    try:
        hidden.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write in '{folder}': {error.strerror}.") from error
    try:
        with filelock.FileLock(hidden / "lock", timeout=0):
            stage.new.mkdir(parents=True)
            stage.old.mkdir()
            try:
                yield stage
            finally:
                if not stage.is_kept:
                    shutil.rmtree(stage.place, ignore_errors=True)
    except filelock.Timeout as error:
        raise InputError(f"Another run is writing to '{folder}'. Wait for it, or choose another folder.") from error


def contents(folder: Path) -> list[Path]:
    """What a person would say is in `folder`: not our records, nor what the operating system leaves."""
    if not folder.exists():
        return []
    return sorted(path for path in folder.iterdir() if path.name != records.HIDDEN_FOLDER and not is_system_file(path))


class NewFolder(NamedTuple):
    scratch: Path  # where to write
    target: Path  # where the files will be afterwards


@contextmanager
def new_folder(folder: PathLike, settings: object, last: str) -> Iterator[NewFolder]:
    """Fill a folder that is new, empty, or just as a call with the same `settings` left it.

    What is written to the scratch folder moves across if the block succeeds, and the file named `last` does so last.
    """
    target = without_detours(as_path(folder, "folder")).absolute()
    writer = hashlib.sha256(ascii(settings).encode()).hexdigest()
    _check_holds_only_own(target, writer)
    with staged(target) as stage:
        yield NewFolder(stage.new, target)
        _check_holds_only_own(target, writer)
        names = {path.name for path in [*contents(target), *contents(stage.new)]}
        stage.publish([*sorted(names - {last}), last], writer)


def _check_holds_only_own(folder: Path, writer: str) -> None:
    is_folder = folder.is_dir() or not is_taken(folder)
    if not is_folder or any(records.writer_of(path) != writer for path in contents(folder)):
        raise InputError(f"'{folder}' is not an empty folder, and its files are never replaced. Give a new one.")
