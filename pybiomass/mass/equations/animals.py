"""What a table says of its animals that decides their equations: their names, life stages and sizes."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns, listed, warn
from pybiomass.io.headers.sizes import LENGTH
from pybiomass.io.text import MISSING, as_text, key, missing_text, with_names
from pybiomass.mass.equations.taxonomy import ANY_STAGE, Taxon, taxon_named
from pybiomass.mass.taxa import find_taxon, ranks_above
from pybiomass.stats.columns import numbers_or_missing

AREA = "area_mm2"
LENGTHS = (LENGTH, "body_length_mm")  # either stands in for the other
LARVA = "larva"
ADULT = "adult"
STAGE_HEADERS = ("life_stage", "stage", "life_history_stage", "db_life_stage")

_STAGES = {
    LARVA: r"larv(a|ae|as|al)|lv|nymph(s|al)?|naiads?|caterpillars?|maggots?|grubs?|bloodworms?|instar|immature",
    ADULT: r"adults?|ad|(sub)?imag(o|os|ines)",
    "pupa": r"pupae?|pupas|pu",
}
_STAGE_CELLS = {LARVA: r"l|n|[ln]?\d|juv|juveniles?|copepodite", ADULT: r"a", "pupa": r"p"}  # in a column of stages
_NO_STAGE = r"none|any|all|both|unknown|\?"


class Kind(NamedTuple):
    """The animals that have the same names and stage."""

    names: tuple[str | None, ...]  # in the taxon's column, and then in those of the ranks above it
    taxon: Taxon | None  # the lowest that those names give
    stated_stage: str | None

    @property
    def stage(self) -> str:
        """The stated stage, or else the taxon's usual one. Young that are shaped like adults count as adults."""
        if self.taxon is None:
            return self.stated_stage or ADULT
        if self.taxon.usual_stage == ANY_STAGE:
            return ADULT
        return self.stated_stage or self.taxon.usual_stage.removeprefix("likely ")

    @property
    def is_stage_assumed(self) -> bool:
        return self.stated_stage is None and self.taxon is not None and self.taxon.usual_stage != ANY_STAGE

    @property
    def is_stage_in_doubt(self) -> bool:
        return self.stated_stage is None and self.taxon is not None and self.taxon.usual_stage.startswith("likely")

    def is_named(self, taxon: Taxon | None) -> bool:
        """Whether its own name is that of `taxon`, and not of something within it."""
        return self.own_name is not None and taxon == self.taxon == taxon_named(self.own_name)

    @property
    def own_name(self) -> str | None:
        return next((name for name in self.names if name is not None), None)


def name_columns(data: pd.DataFrame) -> list[str]:
    """The column of taxa, and those of the ranks above it; none if the animals have no names."""
    taxon = find_taxon(data)
    return [] if taxon is None else [taxon, *ranks_above(data, taxon)]


def kinds_of(data: pd.DataFrame, default_stage: str | None, reads_stages: bool = True) -> dict[Kind, np.ndarray]:
    """The positions of each kind's rows. Without `reads_stages`, a column of life stages is not looked at."""
    stated_stages = _stage_column(data) if reads_stages else missing_text(data.index)
    columns = [stated_stages, *(as_text(data[name]) for name in name_columns(data))]
    cells = pd.DataFrame({place: column.fillna("").array for place, column in enumerate(columns)})
    kinds: dict[Kind, np.ndarray] = {}
    for rows in cells.groupby(list(cells.columns), sort=False).indices.values():
        stage, *names = [cell or None for cell in cells.iloc[rows[0]]]
        stages = [stage, *map(stage_in, filter(None, names)), default_stage]
        kind = Kind(tuple(names), _lowest_taxon(names), next(filter(None, stages), None))
        kinds[kind] = np.union1d(kinds[kind], rows) if kind in kinds else rows
    return kinds


def _lowest_taxon(names: list[str | None]) -> Taxon | None:
    """That of the first name that is known, unless a later one is a part of it."""
    lowest = None
    for name in filter(None, names):
        taxon = taxon_named(name)
        if taxon is not None and (lowest is None or lowest in taxon.lineage):
            lowest = taxon
    return lowest


def stage_in(name: str) -> str | None:
    """The stage that a name such as 'Elmis sp. Lv.' gives, if it gives just one."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    stages = [stage for stage, spellings in _STAGES.items() if any(re.fullmatch(spellings, word) for word in words)]
    return stages[0] if len(stages) == 1 else None


def read_stages(cells: pd.Series) -> pd.Series:
    """A column of life stages as "larva", "adult" or "pupa"; missing where it gives none."""
    text = as_text(cells).str.strip()
    stages = {cell: _stage_of_cell(cell) for cell in text.dropna().unique() if cell not in MISSING}
    unknown = [cell for cell, stage in stages.items() if stage is None and not re.fullmatch(_NO_STAGE, cell.casefold())]
    if unknown:
        warn(f"In '{cells.name}', {listed(unknown)} are read as no life stage. Write larva, nymph, pupa or adult.")
    return text.map(stages).astype("str")


def _stage_of_cell(cell: str) -> str | None:
    for stage, spellings in _STAGE_CELLS.items():
        if re.fullmatch(spellings, cell.casefold()):
            return stage
    return stage_in(cell)


def _stage_column(data: pd.DataFrame) -> pd.Series:
    for spelling in STAGE_HEADERS:
        for header in data.columns:
            if key(header) == key(spelling):
                check_columns(data, [header])
                return read_stages(data[header])
    return missing_text(data.index)


def sizes_of(data: pd.DataFrame, predictor: str) -> dict[str, np.ndarray]:
    """The columns that can give a predictor, the best first, each with its values; missing unless they are positive."""
    names = sorted(LENGTHS, key=lambda name: name != predictor) if predictor in LENGTHS else [predictor]
    data = with_names(data, names)
    present = [name for name in names if name in data]
    check_columns(data, present)
    sizes = {name: _positive(numbers_or_missing(data, name)) for name in present}
    if predictor == AREA and {"area_px", "px_per_mm"} <= set(data.columns):
        scale = _positive(numbers_or_missing(data, "px_per_mm"))
        sizes["area_px"] = _positive(numbers_or_missing(data, "area_px")) / scale**2
    return sizes


def _positive(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values) & (values > 0), values, np.nan)


class Sizes(NamedTuple):
    """Each row's value of one predictor, and the column that it is from."""

    values: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, data: pd.DataFrame, predictor: str) -> Sizes:
        values = np.full(len(data), np.nan)
        columns = np.full(len(data), None)
        for column, own in sizes_of(data, predictor).items():
            taken = np.isnan(values) & ~np.isnan(own)
            values[taken] = own[taken]
            columns[taken] = column
        return cls(values, columns)
