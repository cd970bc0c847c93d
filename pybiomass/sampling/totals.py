"""Biomass summed by sample, taxon or any other columns."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_columns, whole_number
from pybiomass.mass.absent import NoModel
from pybiomass.mass.model import Model
from pybiomass.mass.taxa import find_taxon
from pybiomass.sampling.cells import By
from pybiomass.sampling.sums import Samples, Sums

DRAWS = 2000
LEVEL = 0.95
MOST_DRAWN = 50_000_000  # cells × draws that `total_draws` will return


def totals(
    model: Model,
    specimens: pd.DataFrame,
    by: By = None,
    *,
    samples: Samples = None,
    level: float = LEVEL,
    use_weights: bool = True,
    draws: int = DRAWS,
    seed: int = 0,
    frames: pd.DataFrame | None = None,
    per_frame: bool = False,
) -> pd.DataFrame:
    """Count the animals and sum their mass, with an interval.

    Weighed animals count at their weight, and the rest at `pred_mean`. The interval comes from draws in which all
    animals share the model's errors.

    Parameters
    ----------
    model
        Any mass model.
    specimens
        A row for each animal, with the model's predictors, and its weight where it has one.
    by
        The columns to sum by, from `specimens` or from `samples`. By default there is one total.
    samples
        A sample sheet, as a file or data frame, with `sample`, the `fraction` of it that was imaged, and its
        `area_m2`. It adds densities, whose intervals include subsampling error, and keeps empty samples as zeros.
        `specimens` then needs `sample` too.
    level
        The coverage of the intervals.
    use_weights
        Whether weighed animals count at their weight. If not, every animal is estimated.
    draws
        The number of draws behind the intervals.
    seed
        The same seed gives the same intervals.
    frames
        The frames table, for a model that looks at images, or for `per_frame`.
    per_frame
        Whether each animal is estimated from the median frame of each camera, in place of its mean size.

    Returns
    -------
    A data frame with the `by` columns; the counts `n`, `n_weighed` and `n_no_estimate`; `biomass_mg`,
    `biomass_lower_mg` and `biomass_upper_mg` (named for the response's unit); with a sample sheet, the same per m² or
    for the whole sample; and the shares of the biomass that rest on unseen taxa, extrapolation and other conditions.
    The rows follow a factor's levels, or else the sample sheet's order, or else are sorted.

    Notes
    -----
    Animals with no estimate are missing from the biomass, so look at `n_no_estimate`. The interval is for these samples
    alone: it does not cover misidentification, or variation between field samples. To compare sites or dates, use
    `sample_means`.

    A taxon that was not found in a subsample may be in the rest of the sample, so its upper limit is above zero.

    Examples
    --------
    >>> animals = pd.DataFrame({"length_mm": [2, 3, 4, 6, 8, 5], "mass_mg": [0.04, 0.13, 0.33, 1.1, 2.5, None]})
    >>> model = pb.fit(animals, "log(mass_mg) ~ log(length_mm)")
    >>> pb.totals(model, animals)[["n", "n_weighed", "biomass_mg"]].round(2)
       n  n_weighed  biomass_mg
    0  6          5        4.72
    """
    check_between("level", level, 0, 1)
    sums = Sums.of(model, specimens, by, samples, use_weights, frames, per_frame)
    return totals_table(sums, level, draws, seed)


def totals_table(sums: Sums, level: float = LEVEL, draws: int = DRAWS, seed: int = 0) -> pd.DataFrame:
    cells = sums.cells
    table = pd.DataFrame(index=range(len(cells)))
    table["n"] = cells.count()
    table["n_weighed"] = cells.count(sums.weighed)
    table["n_no_estimate"] = cells.count(np.isnan(sums.masses.expected))

    lower, upper = _limits(sums, level, draws, seed)
    for kind, suffix in enumerate(sums.suffixes):
        table[f"biomass{suffix}"] = sums.estimates[:, kind]
        table[f"biomass_lower{suffix}"] = lower[:, kind]
        table[f"biomass_upper{suffix}"] = upper[:, kind]
    if cells.fraction is not None and cells.area_m2 is not None:
        table["area_m2"] = cells.area_m2
        table["n_per_m2"] = cells.sum(1 / cells.fraction) / cells.area_m2

    estimated = ~sums.weighed
    table["share_new_taxon"] = sums.share(sums.flags["flag_new_taxon"] & estimated)
    table["share_extrapolated"] = sums.share(sums.flags["flag_extrapolated"] & estimated)
    table["share_mismatch"] = sums.share(sums.flags["flag_mismatch"])  # a weight of another kind is no better
    for name in ("new_group", "general_equation", "new_device"):  # which only some models have
        if f"flag_{name}" in sums.flags:
            table[f"share_{name}"] = sums.share(sums.flags[f"flag_{name}"] & estimated)
    return cells.table(table)


def count_table(specimens: pd.DataFrame, by: By, samples: Samples) -> pd.DataFrame:
    """The columns of `totals` that need no model: the keys, and the numbers of animals."""
    model = NoModel.with_taxon(find_taxon(specimens))
    sums = Sums.of(model, specimens, by, samples, use_weights=False, frames=None, per_frame=False)
    table = totals_table(sums, draws=2)
    return table.loc[:, ~table.columns.str.match("biomass_|share_|n_weighed$|n_no_estimate$")]


def _limits(sums: Sums, level: float, draws: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    lower = sums.estimates.copy()
    upper = sums.estimates.copy()
    for cells, drawn in sums.draws(draws, seed):
        lower[cells], upper[cells] = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=2)
    return lower, upper


def total_draws(
    model: Model,
    specimens: pd.DataFrame,
    by: By = None,
    *,
    samples: Samples = None,
    use_weights: bool = True,
    draws: int = DRAWS,
    seed: int = 0,
    frames: pd.DataFrame | None = None,
    per_frame: bool = False,
) -> pd.DataFrame:
    """Give the draws behind the intervals of `totals`.

    Parameters
    ----------
    model
        Any mass model.
    specimens
        A row for each animal, with the model's predictors, and its weight where it has one.
    by
        The columns to sum by, from `specimens` or from `samples`. By default there is one total.
    samples
        A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds densities.
    use_weights
        Whether weighed animals count at their weight. If not, every animal is estimated.
    draws
        The number of draws.
    seed
        The same seed gives the same draws.
    frames
        The frames table, for a model that looks at images, or for `per_frame`.
    per_frame
        Whether each animal is estimated from the median frame of each camera, in place of its mean size.

    Returns
    -------
    A data frame with the `by` columns, `draw`, and `biomass_mg` (named for the response's unit), with the density too
    where there is a sample sheet. One draw has one set of coefficients throughout.

    Notes
    -----
    The draws carry the model's error and that of subsampling, and not the variation between field samples. So they
    cannot show that two sites or dates differ: use `sample_means` for that.

    Each subsampled total allows for animals that were missed, even where none was found. Adding up the draws of many
    small totals adds up those allowances, so ask for the sum that you want with `by`.
    """
    draws = whole_number("draws", draws, 2)
    sums = Sums.of(model, specimens, by, samples, use_weights, frames, per_frame)
    count = len(sums.cells)
    if count * draws > MOST_DRAWN:
        raise InputError(f"{count} totals × {draws} draws is over {MOST_DRAWN:,} rows. Ask for fewer of either.")
    biomass = np.repeat(sums.estimates[..., None], draws, axis=2)
    for cells, drawn in sums.draws(draws, seed):
        biomass[cells] = drawn
    table = pd.DataFrame({"draw": np.tile(np.arange(1, draws + 1), count)})
    for kind, suffix in enumerate(sums.suffixes):
        table[f"biomass{suffix}"] = biomass[:, kind].ravel()
    return sums.cells.table(table, rows_each=draws)


def taxon_column(model: Model, specimens: pd.DataFrame) -> str | None:
    """The model's taxon if the specimens have it, or else their own."""
    if isinstance(model, Model) and _has_values(specimens, model.roles.taxon):
        return model.roles.taxon
    return find_taxon(specimens)


def sample_column(specimens: pd.DataFrame) -> str | None:
    """The sample, or else the device's station, where the table has one."""
    return next((name for name in ("sample", "station") if _has_values(specimens, name)), None)


def default_keys(model: Model, specimens: pd.DataFrame) -> list[str]:
    """The sample and the taxon (or else the model's group), where the table has them."""
    keys = dict.fromkeys([sample_column(specimens), taxon_column(model, specimens) or model.roles.group])
    return [name for name in keys if name is not None and _has_values(specimens, name)]


def _has_values(table: pd.DataFrame, name: str | None) -> bool:
    if name is None or name not in table:
        return False
    check_columns(table, [name])
    return bool(table[name].notna().any())
