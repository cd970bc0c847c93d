"""How users' sheets name a photograph: by its specimen, or by any end of its path, with or without the suffix."""

from __future__ import annotations

import unicodedata
from pathlib import Path

import pandas as pd

PHOTOGRAPH_HEADERS = ("photograph", "photo", "image", "file", "filename", "path", "sample")


def rows_naming(photographs: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """Each `photograph` with each `row` of `names` that means it, both as positions."""
    spelt = [
        (position, spelling)
        for position, (specimen, path) in enumerate(photographs[["specimen", "path"]].to_numpy())
        for spelling in _spellings(specimen, path)
    ]
    written = pd.DataFrame({"row": range(len(names)), "spelling": names.map(_plain, na_action="ignore").to_numpy()})
    pairs = pd.DataFrame(spelt, columns=["photograph", "spelling"]).merge(written.dropna().astype({"spelling": "str"}))
    return pairs[["photograph", "row"]].sort_values(["photograph", "row"])


def _spellings(specimen: str, path: object) -> set[str]:
    parts = Path(str(path)).parts
    ends = [Path(*parts[start:]) for start in range(len(parts))]
    with_suffix = [end.as_posix() for end in ends]
    without_suffix = [end.as_posix().removesuffix(end.suffix) for end in ends]
    return {_plain(spelling) for spelling in (specimen, *with_suffix, *without_suffix)}


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").casefold()
