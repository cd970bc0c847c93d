"""The argument `sample_from`: one source of the animals' samples, or several whose values are joined."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.exports.animals import only_export
from pybiomass.io.factors import without_levels
from pybiomass.io.files import PathLike, one_or_several
from pybiomass.io.sample_sources.addresses import Address, addresses, export_names, first_frames
from pybiomass.io.sample_sources.patterns import Pattern
from pybiomass.io.sample_sources.sheet import read_specimens_samples
from pybiomass.io.samples.names import as_label, occasion_headers
from pybiomass.io.sheets import TABLE_SUFFIXES
from pybiomass.io.text import key

type SampleFrom = PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame]

HOW_TO_GIVE_SAMPLES = (
    "Say where the samples come from, with `sample_from` in `run` or `summarize`: 'folder', 'export', "
    "'station + date', a piece of the name such as '{sample}_*', or a sheet with the columns specimen and sample."
)

_FOLDER = re.compile(r"(?i)folder(?:[ _]?([1-9]))?")
_POOLED = re.compile(r"(?i)any[ _](site|date|export)")
_DEVICE_HEADERS = {"samplestation": "station", "speciesname": "taxon", "othernotes": "notes"}


@dataclass(frozen=True, eq=False)
class Animals:
    """The tables in which samples are looked for."""

    specimens: pd.DataFrame
    frames: pd.DataFrame | None

    @cached_property
    def firsts(self) -> pd.DataFrame:
        return first_frames(self.specimens, self.frames)

    @cached_property
    def addresses(self) -> list[Address]:
        return addresses(self.specimens, self.firsts)

    @property
    def exports(self) -> pd.Series | str | None:
        """As `read_weights` takes them."""
        if "export" in self.specimens:
            return self.specimens["export"]
        return None if self.frames is None else only_export(self.frames)


class Found(NamedTuple):
    columns: pd.DataFrame  # such as `sample` and `part`, for each animal
    in_name: list[str]  # those that make up the sample's name, in order


@dataclass(frozen=True, eq=False)
class Sources:
    """Making one refuses a pattern that cannot be read."""

    sheets: list[PathLike | pd.DataFrame]
    words: list[str]  # each is a pattern, or names a folder, the export or a column
    pooled: list[str]  # those of "site", "date" and "export" that do not tell samples apart

    @classmethod
    def of(cls, sample_from: SampleFrom) -> Sources:
        sheets = []
        words = []
        for source in one_or_several(sample_from, "sample_from"):
            if _is_sheet(source):
                sheets.append(source)
            elif isinstance(source, str) and source.strip():
                words += [word.strip() for word in re.split(r"\s\+\s" if "{" in source else r"\+", source)]
            else:
                raise InputError(f"`sample_from` must be text or a sheet, not {source!r}. {HOW_TO_GIVE_SAMPLES}")
        pooled = [match[1].lower() for match in map(_POOLED.fullmatch, words) if match]
        words = [word for word in words if not _POOLED.fullmatch(word)]
        for word in words:
            _pattern(word)
        return cls(sheets, words if words or sheets else ["sample"], pooled)

    @property
    def is_own_column(self) -> bool:
        """Whether the animals keep the `sample` that they have, or that the weights sheet will give them."""
        return not self.sheets and [word.casefold() for word in self.words] == ["sample"]

    @property
    def description(self) -> str:
        return " and ".join(["the sheet"] * bool(self.sheets) + [f"'{word}'" for word in self.words])

    def found(self, animals: Animals) -> list[Found]:
        """What each source says of each animal."""
        found = []
        if self.sheets:
            sheets = [without_levels(each) if isinstance(each, pd.DataFrame) else each for each in self.sheets]
            sheet = read_specimens_samples(sheets, animals.specimens["specimen"], animals.exports)
            found.append(Found(sheet, ["sample"]))
        return found + [_found_by(word, animals) for word in self.words]


def _is_sheet(source: object) -> bool:
    if isinstance(source, str):
        has_suffix = PurePath(source).suffix.lower() in TABLE_SUFFIXES
        return has_suffix and ("{" not in source or os.path.exists(source))  # noqa: PTH110  (never raises)
    return isinstance(source, pd.DataFrame | os.PathLike)


def _pattern(word: str) -> Pattern | None:
    folder = _FOLDER.fullmatch(word)
    if folder is not None:
        return Pattern.of("{sample}" + "/*" * int(folder[1] or 1))
    return Pattern.of(word) if "{" in word or "}" in word else None


def _found_by(word: str, animals: Animals) -> Found:
    specimens = animals.specimens
    pattern = _pattern(word)
    if pattern is not None:
        columns = pattern.found_in(animals.addresses, specimens.index)
        fields = [name for name in dict.fromkeys(pattern.fields) if name not in ("part", "taxon")]
        return Found(columns, ["sample"] if "sample" in fields else fields)
    if key(word) == "export":
        names = export_names(specimens, animals.firsts)
    else:
        names = as_label(specimens[_column(word, specimens)])
    return Found(names.to_frame("sample"), ["sample"])


def _column(word: str, specimens: pd.DataFrame) -> str:
    """'date' and 'site' are also the device's collection date and station."""
    wanted = _DEVICE_HEADERS.get(key(word), key(word))
    headers = [header for header in specimens.columns if key(header) in (wanted, key(word))]
    header = next(iter(headers), occasion_headers(specimens).get(wanted))
    if header is None:
        described = specimens.select_dtypes(exclude=["float", "bool"]).dropna(axis=1, how="all").columns
        raise InputError(
            f"`sample_from` has '{word}', but the animals have no such column, or it was never filled in. They have "
            f"{listed(described, 20)}. {HOW_TO_GIVE_SAMPLES}"
        )
    return str(header)
