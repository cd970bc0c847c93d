"""The equations that ship with the package, and which of them an animal takes.

models/equations.py writes data/equations.csv and data/sources.csv.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.sheets import read_sheet
from pybiomass.mass.equations.animals import ADULT, AREA, LARVA, LENGTH, Kind, Sizes, kinds_of, sizes_of
from pybiomass.mass.equations.pooling import WITHIN_FAMILY_SD, Pool, Use, between_sd_at
from pybiomass.mass.equations.table import POWER_FORM, read_equations
from pybiomass.mass.equations.taxonomy import ANY_STAGE, DATA, Taxon, root, taxon_named
from pybiomass.steps import Work


def shipped_table() -> pd.DataFrame:
    return read_equations(read_sheet(pd.read_csv(DATA / "equations.csv").assign(log_base=POWER_FORM)))


@cache
def works() -> dict[str, Work]:
    """The publication of each `source`."""
    sources = pd.read_csv(DATA / "sources.csv")
    return {row.source: Work(row.source, row.reference) for row in sources.itertuples()}


def with_references(equations: pd.DataFrame) -> pd.DataFrame:
    """As a reader wants them: each with its whole `reference`, and "any" for a life stage that does not matter."""
    references = pd.read_csv(DATA / "sources.csv", index_col="source")["reference"]
    table = equations.assign(reference=equations["source"].map(references))
    return table.fillna({"life_stage": ANY_STAGE})


def without_sources(equations: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The equations whose `source` starts with none of `names`, whatever their case and accents."""
    if not isinstance(names, Iterable):
        raise InputError(f"`without` must name sources, such as 'Benke', not {names!r}.")
    sources = equations["source"].fillna("").map(_plain).astype("str")
    kept = np.ones(len(equations), bool)
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"`without` must name sources, such as 'Benke', not {name!r}.")
        is_named = sources.str.startswith(_plain(name)).to_numpy()
        if not is_named.any():
            known = sorted(equations["source"].dropna().unique())
            hint = f"The sources are {listed(known, 30)}." if known else "The table has no column 'source'."
            raise InputError(f"`without` names '{name}', and no equation is from there. {hint}")
        kept &= ~is_named
    if not kept.any():
        raise InputError("`without` leaves no equations.")
    return equations[kept]


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class NearestInTree:
    """An animal takes all the equations, for its stage, of the lowest taxon that holds both it and some of those."""

    def __init__(self, equations: pd.DataFrame) -> None:
        self._equations = equations
        self._pools: dict[tuple[Taxon, str, str], Pool | None] = {}
        self._rows_within: dict[Taxon, list[int]] = {}
        for row, name in enumerate(equations["taxon"]):
            for taxon in (taxon_named(name) or root()).lineage:
                self._rows_within.setdefault(taxon, []).append(row)

    def uses(self, data: pd.DataFrame, default_stage: str | None) -> list[Use]:
        if not sizes_of(data, LENGTH) and not sizes_of(data, AREA):
            raise InputError(
                "The shipped equations need a size in millimetres: a column 'length_mm', 'body_length_mm' or "
                f"'area_mm2'. For images, give the scale as `px_per_mm`. The columns are {listed(data.columns, 12)}."
            )
        sizes = {predictor: Sizes.of(data, predictor) for predictor in (LENGTH, AREA)}
        return [use for kind, rows in kinds_of(data, default_stage).items() for use in self._uses(kind, rows, sizes)]

    def unplaced(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        return {name: np.zeros(len(data), bool) for name in ("flag_general_equation", "flag_stage_assumed")}

    def _uses(self, kind: Kind, waiting: np.ndarray, sizes: dict[str, Sizes]) -> Iterator[Use]:
        for pool in self._pools_in_order(kind):
            own = sizes[pool.predictor]
            has_size = ~np.isnan(own.values[waiting])
            rows = waiting[has_size]
            waiting = waiting[~has_size]
            if len(rows):
                other_stage = self._for_other_stage(kind) if pool.predictor == LENGTH else None
                yield Use(kind, pool, rows, own.values[rows], own.columns[rows], _flags(kind, pool), other_stage)

    def _pools_in_order(self, kind: Kind) -> list[Pool]:
        """Length comes first, unless its equations are general or the stage is in doubt: area depends less on both."""
        taxon = kind.taxon or root()
        by_length = self.nearest(taxon, kind.stage, LENGTH)
        by_area = self.nearest(taxon, _stage_for_area(kind), AREA)
        pools = [by_length, by_area]
        if kind.is_stage_in_doubt or _is_general(by_length):
            pools = [by_area, by_length]
        return [pool for pool in pools if pool is not None]

    def _for_other_stage(self, kind: Kind) -> Pool | None:
        if kind.taxon is None or not kind.is_stage_in_doubt:
            return None
        return self.nearest(kind.taxon, ADULT if kind.stage == LARVA else LARVA, LENGTH)

    def nearest(self, taxon: Taxon, stage: str, predictor: str) -> Pool | None:
        for above in taxon.lineage:
            key = (above, ANY_STAGE if above.usual_stage == ANY_STAGE else stage, predictor)
            if key not in self._pools:
                self._pools[key] = self._pool(*key)
            if self._pools[key] is not None:
                return self._pools[key]
        return None

    def _pool(self, taxon: Taxon, stage: str, predictor: str) -> Pool | None:
        if taxon not in self._rows_within:
            return None
        equations = self._equations.iloc[self._rows_within[taxon]]
        applies = equations["predictor"] == predictor
        if stage != ANY_STAGE:
            applies &= equations["life_stage"] == stage
        if not applies.any():
            return None
        # An order's line on area was fitted to its many families together, and area allows for their shapes.
        is_own_line = predictor == AREA and not taxon.is_general
        return Pool(equations[applies], taxon.name, taxon, WITHIN_FAMILY_SD if is_own_line else between_sd_at(taxon))


def _stage_for_area(kind: Kind) -> str:
    """The lines on area are of adults, which is what such an animal is taken for unless it is sure to be a larva."""
    return ADULT if kind.is_stage_in_doubt else kind.stage


def _is_general(pool: Pool | None) -> bool:
    return pool is None or pool.taxon is None or pool.taxon.is_general


def _flags(kind: Kind, pool: Pool) -> dict[str, bool]:
    return {
        "flag_new_taxon": not kind.is_named(pool.taxon) or _is_general(pool),
        "flag_general_equation": _is_general(pool),
        "flag_stage_assumed": kind.is_stage_assumed,
    }
