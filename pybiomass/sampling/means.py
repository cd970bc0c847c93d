"""The mean biomass of replicate samples, and its ratio between sites or dates."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.errors import InputError, check_between, listed, warn, whole_number
from pybiomass.io.files import PathLike
from pybiomass.io.samples import read_samples
from pybiomass.mass.model import Model
from pybiomass.sampling.cells import By, Cells
from pybiomass.sampling.reference import reference_rows, row_labels
from pybiomass.sampling.replicates import Replicates
from pybiomass.sampling.sums import Sums
from pybiomass.sampling.totals import DRAWS, LEVEL, MOST_DRAWN

_LEAST_VARIANCE = 1e-20  # of a log; any less is rounding


def sample_means(
    model: Model,
    specimens: pd.DataFrame,
    samples: PathLike | pd.DataFrame,
    by: By = None,
    *,
    reference: Any = None,
    level: float = LEVEL,
    use_weights: bool = True,
    draws: int = DRAWS,
    seed: int = 0,
    frames: pd.DataFrame | None = None,
    per_frame: bool = False,
) -> pd.DataFrame:
    """Average the biomass of replicate samples, and compare sites or dates.

    Each sample gives one density, and a sample with no animals gives a zero. The intervals and the test carry both the
    variation between samples and the model's error. Error that two sites share cancels in their ratio.

    Parameters
    ----------
    model
        Any mass model.
    specimens
        A row for each animal, with its `sample`, the model's predictors, and its weight where it has one.
    samples
        A sample sheet, as a file or data frame, with a row for each `sample`, empty or not; the `fraction` of it that
        was imaged; its `area_m2`; and columns such as its site and date.
    by
        The columns to average by, from `samples` or from `specimens`. By default all samples are replicates.
    reference
        A value of one of the `by` columns, such as a site or a date. Each row is compared with the row that has this
        value and the same other keys. If two columns have the value, give a dict of one entry, named for its column.
    level
        The coverage of the intervals.
    use_weights
        Whether weighed animals count at their weight. If not, every animal is estimated.
    draws
        The number of draws behind the model's error.
    seed
        The same seed gives the same intervals.
    frames
        The frames table, for a model that looks at images, or for `per_frame`.
    per_frame
        Whether each animal is estimated from the median frame of each camera, in place of its mean size.

    Returns
    -------
    A data frame with the `by` columns; `n_samples`; `mean_mg_m2`, `mean_lower_mg_m2` and `mean_upper_mg_m2` (named for
    the response's unit); the mean individuals, `n_per_m2`; and `n_no_estimate`. If the sheet has no areas, the means
    are of whole samples, in `mean_mg` and `n_per_sample`. A `reference` adds `ratio`, `ratio_lower`, `ratio_upper` and
    `p_value`, which tests a ratio of 1. The rows follow a factor's levels, or else the sheet's order.

    Notes
    -----
    The intervals are worked out on the log scale, and are very wide for two or three samples that differ much.

    One sample, or samples that are all empty, give no interval and no test. Samples are taken to be independent, so a
    plot that was sampled on two dates is not paired with itself. The p-values are not adjusted for multiple
    comparisons.

    Every sample counts equally, whatever its area. `totals` pools the samples, and so gives another density where
    their areas differ.

    Examples
    --------
    >>> animals = pd.DataFrame({"sample": list("ABCDEF"), "length_mm": [4, 5, 6, 7, 8, 9]})
    >>> animals["mass_mg"] = [0.4, 0.5, 0.6, 1.2, 1.5, 1.8]
    >>> sheet = pd.DataFrame({"sample": list("ABCDEF"), "site": ["Up"] * 3 + ["Down"] * 3, "area_m2": 0.1})
    >>> model = pb.fit(animals, "log(mass_mg) ~ log(length_mm)")
    >>> means = pb.sample_means(model, animals, sheet, by="site", reference="Up")
    >>> means[["site", "n_samples", "mean_mg_m2", "ratio"]].round(2)
       site  n_samples  mean_mg_m2  ratio
    0    Up          3         5.0    1.0
    1  Down          3        15.0    3.0
    """
    check_between("level", level, 0, 1)
    draws = whole_number("draws", draws, 2)
    seed = whole_number("seed", seed, 0)
    sheet = _checked_sheet(samples)
    sums = Sums.of(model, specimens, by, sheet, use_weights, frames, per_frame)
    cells = sums.cells
    references = None if reference is None else reference_rows(cells.keys, reference)

    per_area = _per_area(cells)
    replicates = _replicates(cells, sums.mass * per_area)
    factors = per_area / replicates.count[cells.codes]
    mean = np.where(np.isnan(sums.estimates[:, 0]), np.nan, replicates.mean)
    model_variance, ratio_model_variance = _model_variances(sums, factors, mean, references, draws, seed)
    lower, upper = _limits(replicates, model_variance, level)
    _explain_missing_limits(cells.keys, replicates, model_variance, np.isnan(lower))

    has_areas = "area_m2" in sheet
    suffix = sums.suffixes[-1] if has_areas else sums.suffixes[0]
    table = pd.DataFrame({"n_samples": replicates.count})
    table[f"mean{suffix}"] = mean
    table[f"mean_lower{suffix}"] = lower
    table[f"mean_upper{suffix}"] = upper
    table["n_per_m2" if has_areas else "n_per_sample"] = cells.sum(factors)
    table["n_no_estimate"] = cells.count(np.isnan(sums.masses.expected))
    if references is None:
        return cells.table(table)
    ratio = mean / np.where(mean > 0, mean, np.nan)[references]
    variance, df = _ratio_variance(replicates, references, ratio_model_variance)
    testable = ~np.isnan(lower) & ~np.isnan(lower[references]) & (references != np.arange(len(cells)))
    _warn_of_no_interval(cells.keys, testable & np.isnan(variance), "its ratio is exactly the same in every sample")
    return cells.table(table.assign(**_ratio_columns(ratio, np.where(testable, variance, np.nan), df, level)))


def _checked_sheet(samples: PathLike | pd.DataFrame) -> pd.DataFrame:
    if samples is None:
        raise InputError("`samples` is needed: a sample sheet, with a row for each sample, empty or not.")
    sheet = read_samples(samples).reset_index(drop=True)
    if sheet.empty:
        raise InputError("The sample sheet has no samples.")
    return sheet


def _per_area(cells: Cells) -> np.ndarray:
    """What each animal counts for in its sample's density; or, with no areas, in its whole sample."""
    assert cells.crossing is not None
    assert cells.fraction is not None
    if cells.area_m2 is None:
        return 1 / cells.fraction
    return 1 / (cells.fraction * cells.crossing.sheet["area_m2"].to_numpy()[cells.crossing.sample])


def _replicates(cells: Cells, density: np.ndarray) -> Replicates:
    """From the `density` that each animal adds to its sample."""
    crossing = cells.crossing
    assert crossing is not None
    densities = np.zeros((len(crossing.sheet), crossing.kind.max() + 1))
    np.add.at(densities, (crossing.sample, crossing.kind[cells.codes]), density * cells.n_animals)
    return Replicates.of(crossing, densities)


def _model_variances(
    sums: Sums, factors: np.ndarray, mean: np.ndarray, references: np.ndarray | None, draws: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The variance that the model's error gives to the log of each mean, and of its ratio to its reference."""
    count = len(mean)
    if references is not None and count * draws > MOST_DRAWN:
        raise InputError(f"{count} ratios × {draws} draws is over {MOST_DRAWN:,}. Ask for fewer of either.")
    variance = np.zeros(count)
    errors = np.zeros((0 if references is None else count, draws), np.float32)
    with np.errstate(divide="ignore", invalid="ignore"):  # a model of untransformed mass can draw less than nothing
        for cells, drawn in sums.model_draws(factors[:, None], draws, seed):
            log_errors = np.log(np.maximum(drawn[:, 0] / mean[cells, None], 0))
            variance[cells] = _central_variance(log_errors)
            if references is not None:
                errors[cells] = log_errors
        if references is None:
            return variance, np.zeros(count)
        differences = np.nan_to_num(errors - errors[references], copy=False, posinf=np.inf, neginf=-np.inf)
        return variance, _central_variance(differences)


def _central_variance(draws: np.ndarray) -> np.ndarray:
    """For each row, the variance of a normal with the same central 95%. That allows for a t's longer tails."""
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=1)
    variance = ((upper - lower) / (2 * special.ndtri(0.975))) ** 2
    return np.where(np.isfinite(variance), variance, np.nan)


def _limits(replicates: Replicates, model_variance: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Each source of error has its own quantile, because Satterthwaite's would undercover with three samples."""
    deviate = special.ndtri((1 + level) / 2)
    t = special.stdtrit(replicates.df, (1 + level) / 2)
    half_width = np.sqrt(_unless_zero(t**2 * replicates.variance + deviate**2 * model_variance))
    # Skewed samples that happen to lack a rich one give both a low mean and a low variance, so the interval is raised.
    shift = np.minimum(deviate**2 / 2 * replicates.cv_squared / replicates.count, half_width / 2)
    return replicates.mean * np.exp(shift - half_width), replicates.mean * np.exp(shift + half_width)


def _ratio_variance(
    replicates: Replicates, references: np.ndarray, model_variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance of the log of each ratio, and its degrees of freedom."""
    df = replicates.df
    group = replicates.crossing.group
    if (group == group[references]).all():  # kinds of animal, compared within the same samples
        between_samples = replicates.paired_variance(references)
        between_df = np.minimum(df, df[references])
    else:
        own = replicates.variance
        between_samples = own + own[references]
        observed_df = _satterthwaite(between_samples, own**2 / df + (own**2 / df)[references])
        # A few samples that agree by chance would lose their say, so take no more than equal CVs would give.
        share = 1 / replicates.count
        equal_cv_df = _satterthwaite(share + share[references], share**2 / df + (share**2 / df)[references])
        between_df = np.minimum(observed_df, equal_cv_df)
    variance = _unless_zero(between_samples + model_variance)
    return variance, _satterthwaite(variance, between_samples**2 / between_df)


def _ratio_columns(ratio: np.ndarray, variance: np.ndarray, df: np.ndarray, level: float) -> dict[str, np.ndarray]:
    standard_error = np.sqrt(variance)
    factor = np.exp(special.stdtrit(df, (1 + level) / 2) * standard_error)
    statistic = np.log(np.where(ratio > 0, ratio, np.nan)) / standard_error
    return {
        "ratio": ratio,
        "ratio_lower": ratio / factor,
        "ratio_upper": ratio * factor,
        "p_value": 2 * special.stdtr(df, -np.abs(statistic)),
    }


def _satterthwaite(variance: np.ndarray, squares_over_df: np.ndarray) -> np.ndarray:
    """The degrees of freedom of a sum of variances, given the sum of each one's square over its own."""
    return np.divide(variance**2, squares_over_df, out=np.full(len(variance), np.inf), where=squares_over_df != 0)


def _unless_zero(variance: np.ndarray) -> np.ndarray:
    return np.where(variance > _LEAST_VARIANCE, variance, np.nan)


def _explain_missing_limits(
    keys: pd.DataFrame, replicates: Replicates, model_variance: np.ndarray, missing: np.ndarray
) -> None:
    reasons = {
        "one sample cannot show how samples vary": replicates.count == 1,
        "no biomass was found in any of the samples": replicates.mean <= 0,
        "the model's error is not known, or is as large as the mean": np.isnan(model_variance),
        "the samples are all exactly alike": missing,
    }
    unexplained = missing.copy()
    for reason, applies in reasons.items():
        _warn_of_no_interval(keys, unexplained & applies, reason)
        unexplained &= ~applies


def _warn_of_no_interval(keys: pd.DataFrame, rows: np.ndarray, reason: str) -> None:
    if rows.any():
        which = "the mean" if keys.columns.empty else listed(row_labels(keys[rows]))
        warn(f"There is no interval or test for {which}: {reason}.")
