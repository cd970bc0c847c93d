"""What the totals say of themselves in a Methods paragraph."""

from __future__ import annotations

import numpy as np

from pybiomass.sampling.sums import Sums
from pybiomass.sampling.totals import DRAWS, LEVEL
from pybiomass.steps import Step


def total_steps(sums: Sums) -> list[Step]:
    """How these sums were made, and their intervals at the default level, where they have any."""
    scatter = _scatter_of_drawn(sums)
    has_intervals = len(scatter) > 0 and not np.isnan(scatter).any()
    steps = [_what_was_summed(sums), *_back_transform(sums, scatter)]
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
    fraction = sums.cells.fraction
    subsampled = fraction is not None and bool((fraction < 1).any())
    steps = []
    if subsampled:
        error = ", and the intervals include the error of subsampling" if has_intervals else ""
        steps.append(Step(f"Each sample's total was divided by the fraction of it that was imaged{error}."))
    if sums.cells.area_m2 is not None:
        steps.append(Step("Densities are totals divided by the area sampled."))
    return steps
