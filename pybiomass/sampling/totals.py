"""Biomass summed by sample, taxon or any other columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_columns, column_list, listed, warn, whole_number
from pybiomass.io.files import PathLike
from pybiomass.io.samples import read_samples
from pybiomass.io.text import as_text
from pybiomass.io.weights import match_names
from pybiomass.mass.model import Model
from pybiomass.sampling.draws import Masses
from pybiomass.stats.forecast import named_generator
from pybiomass.stats.latent import Weighings

By = str | Sequence[str] | None
Samples: TypeAlias = PathLike | pd.DataFrame | None
MOST_DRAWN = 50_000_000  # cells × draws that `total_draws` will return


def totals(
    model: Model,
    specimens: pd.DataFrame,
    by: By = None,
    *,
    samples: Samples = None,
    level: float = 0.95,
    use_weights: bool = True,
    draws: int = 2000,
    seed: int = 0,
    frames: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Count the animals and sum their mass, with an interval.

    Weighed animals count at their weight, and the rest at `pred_mean`. The interval comes from draws in which all
    animals share the model's errors.

    Parameters
    ----------
    model
        Any mass model.
    specimens
        A row for each animal.
    by
        The columns to sum by, from `specimens` or from `samples`. By default there is one total.
    samples
        A sample sheet, as a file or data frame, with `sample`, the `fraction` of it that was imaged, and its
        `area_m2`. It adds densities, whose intervals include subsampling error, and keeps empty samples as zeros.
    level
        The coverage of the intervals.
    use_weights
        Whether weighed animals count at their weight. If not, every animal is estimated.
    draws
        The number of draws behind the intervals.
    seed
        The same seed gives the same intervals.
    frames
        The frames table, which image models need.

    Returns
    -------
    A data frame with the `by` columns, counts, `biomass_mg` and its limits (named for the response's unit), and the
    shares of it that rest on unseen taxa and on extrapolation. Animals with no estimate are counted in
    `n_no_estimate`, and are missing from the biomass.
    """
    check_between("level", level, 0, 1)
    sums = _Sums(model, specimens, by, samples, use_weights, frames)
    limits = np.repeat(sums.estimates[..., None], 2, axis=2)
    for cells, values in sums.draws(draws, seed):
        limits[cells] = np.moveaxis(np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=2), 0, 2)
    # pred_mean leaves out the variance between taxa, so the draws of many unseen ones can all lie above it.
    limits = np.stack([np.minimum(limits[..., 0], sums.estimates), np.maximum(limits[..., 1], sums.estimates)], axis=2)
    table = sums.keys.assign(
        n=sums.per_cell(1).astype(int),
        n_weighed=sums.per_cell(sums.weighed).astype(int),
        n_no_estimate=sums.per_cell(np.isnan(sums.masses.expected)).astype(int),
    )
    for index, unit in enumerate(sums.units):
        columns = {f"biomass{unit}": sums.estimates[:, index]}
        table = table.assign(
            **columns, **{f"biomass_{side}{unit}": limits[:, index, i] for i, side in enumerate(("lower", "upper"))}
        )
    if sums.area is not None:
        table = table.assign(area_m2=sums.area, n_per_m2=sums.per_cell(1 / sums.fraction) / sums.area)
    scaled = sums.mass / sums.fraction
    whole = sums.per_cell(scaled)
    for name in ("new_taxon", "extrapolated", "mismatch"):
        part = sums.per_cell(scaled * (sums.flags[f"flag_{name}"] & (~sums.weighed | (name == "mismatch"))))
        table[f"share_{name}"] = np.divide(part, whole, out=np.zeros(len(whole)), where=whole != 0)
    return table


def total_draws(
    model: Model,
    specimens: pd.DataFrame,
    by: By = None,
    *,
    samples: Samples = None,
    use_weights: bool = True,
    draws: int = 2000,
    seed: int = 0,
    frames: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The draws behind `totals`, for comparing sites: subtract or divide within each `draw`.

    Parameters
    ----------
    model, specimens, by, samples, use_weights, draws, seed, frames
        As for `totals`.

    Returns
    -------
    A data frame with the `by` columns, `draw` and the biomass. One draw has one set of coefficients throughout.
    """
    sums, draws = _Sums(model, specimens, by, samples, use_weights, frames), whole_number("draws", draws, 2)
    if len(sums.keys) * draws > MOST_DRAWN:
        raise InputError(
            f"{len(sums.keys)} totals × {draws} draws is over {MOST_DRAWN:,} rows. Ask for fewer of either."
        )
    drawn = np.repeat(sums.estimates[..., None], draws, axis=2)
    for cells, values in sums.draws(draws, seed):
        drawn[cells] = values
    table = sums.keys.iloc[np.repeat(np.arange(len(drawn)), draws)].reset_index(drop=True)
    table["draw"] = np.tile(np.arange(1, draws + 1), len(drawn))
    return table.assign(**{f"biomass{unit}": drawn[:, index].ravel() for index, unit in enumerate(sums.units)})


def biomass_matrix(
    model: Model,
    specimens: pd.DataFrame,
    rows: str = "sample",
    columns: str = "taxon",
    *,
    samples: Samples = None,
    use_weights: bool = True,
    frames: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A sample-by-taxon table of biomass, with zeros for absences, as vegan takes it.

    Parameters
    ----------
    model, specimens, use_weights, frames
        As for `totals`.
    rows, columns
        The columns whose values name the table's rows and columns.
    samples
        As for `totals`. With it the values are densities, or whole-sample totals if it has no areas.

    Returns
    -------
    A data frame whose first column is `rows`. In R that column becomes the row names.
    """
    sums = _Sums(model, specimens, [rows, columns], samples, use_weights, frames)
    names = [as_text(sums.keys[name]).fillna("(unknown)") for name in (rows, columns)]
    wide = pd.Series(sums.estimates[:, -1], pd.MultiIndex.from_arrays(names)).unstack(fill_value=0.0)
    return wide.rename_axis(columns=None).reset_index()


def default_keys(model: Model, specimens: pd.DataFrame) -> list[str]:
    """The sample (or else the device's station) and the taxon, as far as the table has them."""
    known = [
        name
        for name in ("sample", "station", model.taxon_column)
        if name in specimens and specimens[name].notna().any()
    ]
    return [str(name) for name in dict.fromkeys(known) if name != "station" or "sample" not in known]


class _Sums:
    """The cells of a totals table. Each has a sum of the imaged animals and, given samples, a sum scaled up."""

    def __init__(
        self,
        model: Model,
        specimens: pd.DataFrame,
        by: By,
        samples: Samples,
        use_weights: bool,
        frames: pd.DataFrame | None,
    ) -> None:
        if not isinstance(model, Model):
            raise InputError(f"`model` must be a mass model, not {type(model).__name__}.")
        check_columns(specimens, [], "`specimens`")
        if "specimen" in specimens and (twice := specimens["specimen"].dropna().duplicated()).any():
            warn(
                f"The specimens {listed(specimens['specimen'].dropna()[twice].unique())} have several rows; "
                "each row is summed."
            )
        sheet = None if samples is None else read_samples(samples)
        table = specimens if sheet is None else _with_samples(specimens, sheet)
        self.keys, self.cells, self.area = _cells(table, column_list(table, by), sheet)
        self.fraction = np.ones(len(table)) if sheet is None else table["fraction"].to_numpy()
        weighings = model.weighings(specimens) if use_weights else Weighings.plain(np.full(len(specimens), np.nan))
        if model.unit and (weighings.value <= 0).any():
            bad = specimens.get("specimen", pd.Series(np.arange(len(specimens)) + 1))[weighings.value <= 0]
            raise InputError(
                f"'{model.response}' is zero or negative for {listed(bad)}. Correct those, or make them missing."
            )
        forecasts = model.forecasts(specimens, frames)
        self.flags, self.weighed = model.flags(specimens, forecasts), ~np.isnan(weighings.value)
        self.masses = Masses(forecasts, weighings, self.cells)
        if lacking := np.isnan(self.masses.expected).sum():
            warn(
                f"{lacking} of {len(table)} animals have no estimate, "
                "and are missing from the biomass (`n_no_estimate`)."
            )
        self.mass = np.nan_to_num(self.masses.expected)
        unit = f"_{model.unit}" if model.unit else ""
        self.units = [unit] if sheet is None else [unit, f"_whole{unit}" if self.area is None else f"{unit}_m2"]
        scaled = self.per_cell(self.mass / self.fraction) / (1 if self.area is None else self.area)
        self.estimates = np.column_stack([self.per_cell(self.mass), scaled][: len(self.units)])
        # Animals of which nothing is known are not a biomass of zero.
        self.estimates[(self.per_cell(1) > 0) & (self.per_cell(~np.isnan(self.masses.expected)) == 0)] = np.nan

    def per_cell(self, values: np.ndarray | float) -> np.ndarray:
        return np.bincount(self.cells, np.broadcast_to(values, self.cells.shape), len(self.keys))

    def draws(self, draws: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the cells that are uncertain, some at a time, with their (cells, units, draws) biomass."""
        draws, seed = whole_number("draws", draws, 2), whole_number("seed", seed, 0)
        rest = 1 / self.fraction - 1  # how much more was in the sample than was imaged
        weights = np.column_stack([np.ones(len(rest)), rest][: len(self.units)])
        known = np.column_stack([self.per_cell(self.mass * self.masses.exact * column) for column in weights.T])
        # The animals that were not imaged are a compound Poisson sum, taken as a gamma with its mean and variance.
        mean, variance = self.per_cell(self.mass * rest), self.per_cell(self.mass**2 * rest / self.fraction)
        shape = np.divide(mean**2, variance, out=np.ones(len(mean)), where=(variance > 0) & (mean != 0))
        rng, waiting = named_generator(seed, "subsampling"), variance > 0

        def finished(cells: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            values, waiting[cells] = values + known[cells, :, None], False
            if len(self.units) > 1:
                whole = values[:, 0] + values[:, 1] * rng.gamma(
                    shape[cells, None], 1 / shape[cells, None], (len(cells), draws)
                )
                values[:, 1] = whole if self.area is None else whole / self.area[cells, None]
            return cells, values

        for cells, values in self.masses.cell_draws(self.cells, weights, draws, seed):
            yield finished(cells, values)
        weighed_only = np.flatnonzero(waiting)
        for start in range(0, len(weighed_only), 1000):
            cells = weighed_only[start : start + 1000]
            yield finished(cells, np.zeros((len(cells), len(self.units), draws)))


def _with_samples(specimens: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """The specimens with their samples' columns, which replace any of the same name."""
    check_columns(specimens, ["sample"], "With a sample sheet, `specimens`")
    names = as_text(specimens["sample"])
    matched = match_names(names, sheet["sample"])
    if matched.hasnans:
        raise InputError(
            f"The sample sheet lacks the samples {listed(names[matched.isna()].fillna('(none given)').unique())}."
        )
    rows = sheet.set_index("sample", drop=False).loc[matched].set_axis(specimens.index)
    return pd.concat([specimens.drop(columns=sheet.columns, errors="ignore"), rows], axis=1)


def _cells(
    table: pd.DataFrame, by: list[str], sheet: pd.DataFrame | None
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
    """Each cell's keys, each row's cell, and each cell's sampled area.

    With a sheet, every sample is crossed with every taxon (or other key), so that absences are zeros.
    """
    keys = table[by].reset_index(drop=True)
    every, area = keys.iloc[:0], None
    if sheet is not None:
        ours = [name for name in by if name in sheet]
        every = sheet[ours].drop_duplicates() if ours else pd.DataFrame(index=[0])
        if len(ours) < len(by):
            others = keys.drop(columns=ours).drop_duplicates()
            every = every.merge(others if len(others) else others.reindex([0]), how="cross")[by]
    if by:
        both = pd.concat([keys, every], ignore_index=True)
        codes = both.groupby(by, dropna=False).ngroup().to_numpy()
        keys, cells = both.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True), codes[: len(table)]
    else:
        keys, cells = pd.DataFrame(index=[0]), np.zeros(len(table), int)
    if sheet is not None and "area_m2" in sheet:
        summed = (
            sheet.assign(_area=sheet["area_m2"]).groupby(ours, dropna=False, as_index=False)["_area"].sum()
            if ours
            else None
        )
        area = (
            np.full(len(keys), sheet["area_m2"].sum())
            if summed is None
            else keys.merge(summed, "left", ours)["_area"].to_numpy()
        )
    return keys, cells, area
