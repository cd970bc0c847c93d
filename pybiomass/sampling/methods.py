"""What totals and means say of themselves in a Methods paragraph."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.sampling.sums import Sums
from pybiomass.sampling.totals import DRAWS, LEVEL
from pybiomass.steps import Step

_BY_FRACTION = Step("Each sample's total was divided by the fraction of it that was imaged.")
_BY_PARTS = Step("Each part of a sample was divided by the fraction of it that was imaged, and the parts were added.")
_COUNTED = Step("Where animals were tallied, each one that was counted was estimated from the size of its row.")
_SUBSAMPLING = Step(
    "The intervals include the error of subsampling: the mass that was not imaged was drawn from a gamma distribution, "
    "with a log-normal allowance for heavy animals that the subsample missed."
)


def total_steps(sums: Sums) -> list[Step]:
    """How these sums were made, and their intervals at the default level, where they have any."""
    scatter = _scatter_of_drawn(sums)
    has_intervals = len(scatter) > 0 and not np.isnan(scatter).any()
    steps = [_what_was_summed(sums), *_back_transform(sums, scatter)]
    if (sums.cells.n_animals > 1).any():
        steps.append(_COUNTED)
    if has_intervals:
        how = f"{DRAWS:,} draws in which all animals share the model's errors"
        steps.append(Step(f"The totals' {LEVEL:.0%} intervals come from {how}."))
    elif len(scatter) > 0:
        steps.append(Step("A total that rests on an estimate with no residual SD has no interval."))
    return steps + _scaling(sums, has_intervals or len(scatter) == 0)


def _scatter_of_drawn(sums: Sums) -> np.ndarray:
    """The scatter of each animal whose mass is uncertain; missing where its model states none."""
    masses = sums.masses
    drawn = [forecast.scatter[masses.source[forecast.rows] >= 0] for forecast in masses.forecasts]
    return np.concatenate([np.zeros(0), *drawn])


def _what_was_summed(sums: Sums) -> Step:
    estimated = ~sums.weighed & ~np.isnan(sums.masses.expected)
    if not estimated.any():
        return Step("Totals are sums of the animals' weights.")
    if not sums.weighed.any():
        return Step("Totals are sums of the animals' estimates.")
    return Step("Totals are the weights of the weighed animals plus the others' estimates.")


def _back_transform(sums: Sums, scatter: np.ndarray) -> list[Step]:
    scale = sums.masses.forecasts[0].scale if len(scatter) else None
    if scale is None or scale.is_linear or np.isnan(scatter).all():
        return []
    transform = "log" if scale.is_log else "square-root"
    where = ", where a residual SD was known" if np.isnan(scatter).any() else ""
    return [Step(f"Estimates were corrected for the bias of the {transform} transform{where}.")]


def _scaling(sums: Sums, has_intervals: bool) -> list[Step]:
    steps = []
    if _is_subsampled(sums):
        steps.append(_BY_PARTS if _has_parts(sums) else _BY_FRACTION)
        if has_intervals:
            steps.append(_SUBSAMPLING)
    if sums.cells.area_m2 is not None:
        steps.append(Step("Densities are totals divided by the area sampled."))
    return steps


def _is_subsampled(sums: Sums) -> bool:
    crossing = sums.cells.crossing
    return crossing is not None and bool((crossing.least_fraction < 1).any())


def _has_parts(sums: Sums) -> bool:
    crossing = sums.cells.crossing
    return crossing is not None and crossing.least_fraction.shape[1] > 1


def mean_steps(means: pd.DataFrame) -> list[Step]:
    """How a table from `sample_means` was made, at the default level. These follow the steps of the totals."""
    what = "densities" if "n_per_m2" in means else "totals"
    steps = [Step(f"Means are those of the replicate samples' {what}, with empty samples as zeros.")]
    lower = next(name for name in means.columns if name.startswith("mean_lower"))
    if means[lower].notna().any():
        steps.append(
            Step(
                f"Their {LEVEL:.0%} intervals are t intervals for the log of the mean, adjusted for skewness, which "
                "add the error of any estimated masses to the jackknife variance between samples."
            )
        )
    if "p_value" in means and means["p_value"].notna().any():
        steps.append(
            Step(
                "Ratios of means were tested on the same scale, with Satterthwaite's degrees of freedom and no "
                "adjustment for multiple comparisons; error of the model that both means share cancels in their ratio."
            )
        )
    return steps
