"""Which equations of a user's own table an animal takes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns
from pybiomass.io.text import as_text, key
from pybiomass.io.weights import match_names
from pybiomass.mass.equations.animals import Kind, Sizes, kinds_of, name_columns, sizes_of, stage_in
from pybiomass.mass.equations.pooling import WITHIN_FAMILY_SD, Pool, Use, between_sd_at, distance_from_range
from pybiomass.mass.equations.taxonomy import ANY_STAGE, Taxon, height_of, taxon_named


class _Candidate(NamedTuple):
    """The equations of one taxon, which an animal may take."""

    name: str
    rows: list[int]  # in the table of equations
    is_own: bool  # whether the taxon is the animal's own, and not one above it
    rank: str


class NearestInTable:
    """An animal takes the equations of its own name, or else those of the lowest taxon above it that has some.

    With `first_only`, it goes by the table's columns alone, and takes the first equation that holds its size, or else
    the first. Model files of formats 1 and 2 were made for that rule.
    """

    def __init__(self, equations: pd.DataFrame, first_only: bool) -> None:
        self._equations = equations
        self._first_only = first_only
        self._stages = equations["life_stage"].fillna(equations["taxon"].map(stage_in))
        self._rows_of_name: dict[str, list[int]] = {}
        self._rows_of_taxon: dict[Taxon, list[int]] = {}
        for row, name in enumerate(equations["taxon"]):
            self._rows_of_name.setdefault(name, []).append(row)
            taxon = taxon_named(name)
            if taxon is not None:
                self._rows_of_taxon.setdefault(taxon, []).append(row)

    def uses(self, data: pd.DataFrame, default_stage: str | None) -> list[Use]:
        predictors = self._equations["predictor"].unique().tolist()
        if not any(sizes_of(data, predictor) for predictor in predictors):
            check_columns(data, predictors)
        columns = _name_columns(data)
        sizes = {predictor: Sizes.of(data, predictor) for predictor in predictors}
        spellings = self._spellings([as_text(data[column]) for column in columns])

        uses: list[Use] = []
        for kind, waiting in kinds_of(data, default_stage, reads_stages=self._stages.notna().any()).items():
            for candidate in self._candidates(kind, columns, spellings):
                taken = list(self._uses(kind, candidate, waiting, sizes))
                uses += taken
                waiting = np.setdiff1d(waiting, np.concatenate([waiting[:0], *(use.rows for use in taken)]))
                if not len(waiting):
                    break
        return uses

    def unplaced(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        own_names = match_names(as_text(data[_name_columns(data)[0]]), self._equations["taxon"])
        return {"flag_new_taxon": own_names.isna().to_numpy(copy=True)}

    def _spellings(self, columns: list[pd.Series]) -> dict[str, str]:
        """The table's spelling of each name that it has, and of the first word of any other."""
        names = pd.Series([name for column in columns for name in column.dropna().unique()], dtype="str")
        names = pd.concat([names, names.map(_first_word).astype("str")], ignore_index=True)
        matched = match_names(names, self._equations["taxon"])
        return dict(zip(names[matched.notna()], matched.dropna(), strict=True))

    def _candidates(self, kind: Kind, columns: list[str], spellings: dict[str, str]) -> list[_Candidate]:
        """From the nearest up."""
        candidates = [
            _Candidate(spellings[name], self._rows_of_name[spellings[name]], column == columns[0], key(column))
            for column, name in zip(columns, kind.names, strict=False)
            if name in spellings
        ]
        if self._first_only:
            return candidates

        genus = spellings.get(_first_word(kind.own_name or ""))
        if genus is not None and taxon_named(genus) is None:  # one that the tree lacks
            candidates.append(_Candidate(genus, self._rows_of_name[genus], False, "genus"))
        candidates += self._in_tree(kind)
        return sorted(candidates, key=lambda candidate: -1 if candidate.is_own else height_of(candidate.rank))

    def _in_tree(self, kind: Kind) -> Iterator[_Candidate]:
        for above in () if kind.taxon is None else kind.taxon.lineage:
            rows = self._rows_of_taxon.get(above, [])
            is_own = bool(rows) and kind.is_named(above)
            if above.rank == "genus" and not rows:  # its other species stand in for it
                rows = [row for species, own in self._rows_of_taxon.items() if species.parent == above for row in own]
            if rows:
                yield _Candidate(above.name, rows, is_own, above.rank)

    def _uses(self, kind: Kind, candidate: _Candidate, waiting: np.ndarray, sizes: dict[str, Sizes]) -> Iterator[Use]:
        equations = self._equations.iloc[self._for_stage(kind, candidate.rows)]
        if equations.empty:
            return
        distances = np.column_stack(
            [
                _distances(sizes[equation.predictor].values[waiting], equation.size_min, equation.size_max)
                for equation in equations.itertuples()
            ]
        )
        taken = _first(distances) if self._first_only else _nearest(distances, equations["predictor"].to_numpy())
        choices, choice_of_row = np.unique(taken, axis=0, return_inverse=True)
        for number, choice in enumerate(choices):
            if choice.any():
                rows = waiting[choice_of_row == number]
                pool = _pool(equations[choice], candidate)
                own = sizes[pool.predictor]
                flags = {"flag_new_taxon": not candidate.is_own}
                yield Use(kind, pool, rows, own.values[rows], own.columns[rows], flags)

    def _for_stage(self, kind: Kind, rows: list[int]) -> list[int]:
        """Those that are not for another stage. One that is only assumed chooses among them, but rules none out."""
        if self._first_only:
            return rows
        is_stated = kind.stated_stage is not None
        stages = self._stages.iloc[rows]
        suitable = stages.index[stages.isna() | (stages == (kind.stated_stage or kind.stage))].tolist()
        stage_matters = kind.taxon is None or kind.taxon.usual_stage != ANY_STAGE
        if suitable or (is_stated and stage_matters):
            return suitable
        return rows


def _name_columns(data: pd.DataFrame) -> list[str]:
    columns = name_columns(data) or ["taxon"]
    check_columns(data, columns)
    return columns


def _first_word(name: str) -> str:
    return name.strip().partition(" ")[0]


def _distances(sizes: np.ndarray, size_min: float, size_max: float) -> np.ndarray:
    """From an equation's range; infinite for an animal that has no such size."""
    return np.where(np.isnan(sizes), np.inf, distance_from_range(sizes, size_min, size_max))


def _first(distances: np.ndarray) -> np.ndarray:
    """Of (animals, equations) distances, the first equation that holds each animal, or else the first with a size."""
    preference = np.where(np.isfinite(distances), distances > 0, np.inf)
    is_first = np.arange(distances.shape[1]) == preference.argmin(axis=1)[:, None]
    return is_first & np.isfinite(distances)


def _nearest(distances: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    """The equations that hold each animal, or else come nearest to it, among those with the predictor of `_first`."""
    predictor = predictors[_first(distances).argmax(axis=1)]
    distances = np.where(predictors == predictor[:, None], distances, np.inf)
    return np.isfinite(distances) & (distances == distances.min(axis=1, keepdims=True))


def _pool(equations: pd.DataFrame, candidate: _Candidate) -> Pool:
    taxon = taxon_named(candidate.name)
    usual_sd = WITHIN_FAMILY_SD if taxon is None or candidate.is_own else between_sd_at(taxon)
    between_sd = np.sqrt((equations["between_sd"].fillna(usual_sd) ** 2).mean())
    return Pool(equations, candidate.name, taxon, float(between_sd))
