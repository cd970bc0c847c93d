"""What every model that can be saved has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pybiomass.io.archive import is_model_file, pack
from pybiomass.io.files import PathLike, atomic, check_replaces_own_kind


class Stored(ABC):
    """Anything that is kept in a model file: a mass model, a classifier or a pasture model."""

    kind: ClassVar[str]  # names the class in the file

    @abstractmethod
    def to_fields(self) -> Mapping[str, Any]:
        """The file's fields. The class's `from_fields` makes the same model of them."""

    def on_device(self, device: str, encoder_dir: PathLike | None) -> Self:
        """The same model, with its network (if it has one) to run on `device`, from the weights in `encoder_dir`."""
        return self

    def to_bytes(self, compress: bool = True) -> bytes:
        """The contents of the model's file."""
        return pack({"kind": self.kind, **self.to_fields()}, compress)

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `load` opens in Python and `bm_load` in R.

        Parameters
        ----------
        path
            The file, by custom ending in .pbm. An earlier model there is replaced, but no other kind of file is.
        """
        check_replaces_own_kind(path, "a pybiomass model", is_model_file)
        with atomic(path) as scratch:
            scratch.write_bytes(self.to_bytes())
