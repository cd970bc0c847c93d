"""A folder of numbered pictures, such as the contact sheets of the outlines."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pybiomass.io.files import is_among
from pybiomass.io.outputs import records
from pybiomass.io.outputs.writer import Writer


@dataclass(frozen=True)
class Pictures:
    """The files `stem`-0001.jpg and so on in `folder`."""

    folder: Path
    stem: str
    writer: Writer

    def path(self, number: int) -> Path:
        return self.folder / f"{self.stem}-{number:04}.jpg"

    def check(self, count: int) -> None:
        """Refuse, before any is drawn, if something is in the way of the first `count`."""
        for number in range(1, count + 1):
            self.writer.check(self.path(number))

    def remove_earlier(self, drawn: list[Path]) -> None:
        """Remove what is left of the writer's earlier pictures, which would be taken for part of those just `drawn`."""
        names = {path.name.lower() for path in drawn}
        for path in sorted(self.folder.glob(f"{self.stem}-*.jpg")):
            if path.name.lower() not in names and self.writer.wrote(path) and not is_among(path, self.writer.inputs):
                with suppress(PermissionError):  # one that is open in a viewer goes next time
                    path.unlink()
                    records.forget(path)
