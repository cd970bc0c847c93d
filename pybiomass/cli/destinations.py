"""The files that a command line names for its results: checked before the work, and written after it."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pybiomass.cli.definitions import OVERWRITE, Command, Given, InputFile, OutputFile, OutputFolder
from pybiomass.errors import InputError, check_not_given
from pybiomass.io.files import as_path, is_taken, paths_among, scratch_beside
from pybiomass.io.outputs.writer import STEP, Writer


@dataclass(frozen=True)
class Destination:
    """What a command's function is given for an `OutputFile`."""

    path: Path
    writer: Writer

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch path, and move it into place. If the place was taken meanwhile, the work is still kept."""
        with scratch_beside(self.path) as scratch:
            yield scratch
            try:
                self.writer.move_into_place(scratch, self.path)
            except InputError as error:
                spare = _free_name_beside(self.path)
                scratch.rename(spare)
                raise InputError(f"{error} The new result is in '{spare}'.") from error


def checked_destinations(command: Command, typed: Given) -> dict[str, Destination]:
    """A destination for each output file that was typed, by the argument's name."""
    arguments = [argument for argument in command.all_arguments if argument.name in typed]
    overwrite = OVERWRITE.name in typed
    if command.has_output_file and not any(isinstance(each, OutputFile | OutputFolder) for each in arguments):
        check_not_given("when no file is written", overwrite=overwrite)

    inputs = paths_among(typed[argument.name] for argument in arguments if isinstance(argument, InputFile))
    writer = Writer(STEP, inputs, overwrite)
    paths = {each.name: as_path(typed[each.name]) for each in arguments if isinstance(each, OutputFile)}
    for path in paths.values():
        writer.check(path)
    places = {os.path.realpath(path).casefold() for path in paths.values()}  # Windows and macOS ignore the case
    if len(places) < len(paths):
        raise InputError("Two outputs are to go to one file. Give each its own.")
    return {name: Destination(path, writer) for name, path in paths.items()}


def _free_name_beside(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}-new{number}{path.suffix}") for number in itertools.count(1))
    return next(name for name in names if not is_taken(name))
