"""Whether each group's estimates agree with its weights."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.errors import InputError, check_between, check_columns, check_keys_are_free, column_list, whole_number
from pybiomass.evaluation.pairs import By, Pairs, estimated, grouped, keys_of, pairs_of, take
from pybiomass.io.factors import with_levels, with_levels_of
from pybiomass.io.text import as_text
from pybiomass.stats.scores import Scores, concordance, resampled

_LEAST_UNITS = 5  # for an interval on the ratio of the totals
_COLUMNS = (
    *("ks_statistic", "ks_p_value", "pearson_r", "pearson_p_value", "concordance"),
    *("total_ratio", "total_ratio_lower", "total_ratio_upper", "message"),
)


def compare_groups(
    held_out: pd.DataFrame,
    by: By = "taxon",
    *,
    predicted_by: str | None = None,
    truth: str | None = None,
    level: float = 0.95,
    draws: int = 1000,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare the predicted and the true masses of each group.

    Parameters
    ----------
    held_out
        A table from `cross_validate`, or any with `pred_median` and the true values.
    by
        The columns that make the groups; None for a single row.
    predicted_by
        A column, such as "pred_taxon", that stands for the last of `by` on the predicted side. The KS test and the
        total then count misidentified animals where they were put (`n_predicted`). The correlations pair each animal of
        the true group with its own estimate, whatever it was taken for.
    truth
        The column of true values: `observed`, or else `mass_mg`, by default.
    level
        The coverage of the ratio's interval, from a paired bootstrap.
    draws
        The number of bootstrap resamples. Rows that were split together are drawn together.
    seed
        The same seed gives the same interval.

    Returns
    -------
    A data frame with the `by` columns, `n`, `ks_statistic` and `ks_p_value`, `pearson_r` and `pearson_p_value`, Lin's
    `concordance` (both on logs), the predicted over the true total as `total_ratio` with its limits, and a `message`
    that reads that ratio.

    Notes
    -----
    The Kolmogorov-Smirnov test is given because "Computer vision-based estimation of invertebrate biomass" gives it.
    The two samples are paired, so it has almost no power, and a large p-value is no evidence of agreement. Go by
    `total_ratio` and its interval.
    """
    check_between("level", level, 0, 1)
    draws = whole_number("draws", draws, 2)
    seed = whole_number("seed", seed, 0)
    pairs = pairs_of(held_out, truth).assign(belongs=True, put_here=True)
    columns = column_list(held_out, by)
    check_keys_are_free(columns, ["n", "n_predicted", *_COLUMNS])
    keys = keys_of(pairs, held_out, columns)
    counts = ["n"]
    if predicted_by is not None:
        if not columns:
            raise InputError("`predicted_by` needs `by`, the column of true groups.")
        check_columns(held_out, [predicted_by], "`held_out`")
        pairs, keys = _on_both_sides(pairs, keys, keys_of(pairs, held_out, [predicted_by])[predicted_by])
        counts.append("n_predicted")
    rows = [key | _compared(estimated(group), level, draws, seed) for key, group in grouped(pairs, keys)]
    table = pd.DataFrame(rows).reindex(columns=[*columns, *counts, *_COLUMNS])
    return with_levels_of(table, held_out[columns])


def _on_both_sides(pairs: pd.DataFrame, keys: pd.DataFrame, predicted: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs and their keys, with a misidentified animal twice: where it belongs, and where it was put."""
    last = keys.columns[-1]
    true_keys = keys.assign(**{last: as_text(keys[last])})
    predicted_keys = keys.assign(**{last: as_text(predicted)})
    wrong = true_keys[last].fillna("") != predicted_keys[last].fillna("")
    all_pairs = pd.concat([pairs.assign(put_here=~wrong), pairs[wrong].assign(belongs=False)], ignore_index=True)
    all_keys = pd.concat([true_keys, predicted_keys[wrong]], ignore_index=True)
    all_keys[last] = with_levels(all_keys[last], keys[last])
    return all_pairs, all_keys


def _compared(pairs: Pairs, level: float, draws: int, seed: int) -> dict[str, Any]:
    own = take(pairs, pairs["belongs"])
    put_here = take(pairs, pairs["put_here"])
    row: dict[str, Any] = {"n": len(own["truth"]), "n_predicted": len(put_here["truth"])}
    row["message"] = "Too few animals to judge the total."
    if row["n"] == 0:
        return row
    row["total_ratio"] = put_here["mean"].sum() / own["truth"].sum()
    row |= _ks_test(put_here["median"], own["truth"])
    row |= _correlations(own["median"], own["truth"])
    if len(np.unique(own["unit"])) >= _LEAST_UNITS:
        lower, upper = _ratio_limits(pairs, level, draws, seed)
        row |= {"total_ratio_lower": lower, "total_ratio_upper": upper, "message": _in_words(lower, upper)}
    return row


def _ks_test(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    if len(predicted) == 0:
        return {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # it falls back on the large-sample p-value, and says so
        test = stats.ks_2samp(predicted, truth)
    return {"ks_statistic": test.statistic, "ks_p_value": test.pvalue}


def _correlations(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    if len(truth) < 3 or min(truth.min(), predicted.min()) <= 0 or np.ptp(truth) == 0 or np.ptp(predicted) == 0:
        return {}
    test = stats.pearsonr(np.log(truth), np.log(predicted))
    return {
        "pearson_r": test.statistic,
        "pearson_p_value": test.pvalue,
        "concordance": concordance(np.log(truth), np.log(predicted)),
    }


def _ratio_limits(pairs: Pairs, level: float, draws: int, seed: int) -> tuple[float, float]:
    def sums(predicted: np.ndarray, true: np.ndarray) -> Scores:
        return {"predicted": predicted.sum(axis=-1), "true": true.sum(axis=-1)}

    sides = [pairs["mean"] * pairs["put_here"], pairs["truth"] * pairs["belongs"]]
    totals = resampled(sums, sides, pairs["unit"], draws, seed)
    defined = totals["true"] != 0
    lower, upper = np.quantile(
        totals["predicted"][defined] / totals["true"][defined], [(1 - level) / 2, (1 + level) / 2]
    )
    return lower, upper


def _in_words(lower: float, upper: float) -> str:
    """What the limits of the predicted over the true total say."""
    if lower >= 1:
        return f"The predicted total is too high by {lower - 1:.0%} to {upper - 1:.0%}."
    if upper <= 1:
        return f"The predicted total is too low by {1 - upper:.0%} to {1 - lower:.0%}."
    return f"The predicted total is between {1 - lower:.0%} below the true one and {upper - 1:.0%} above it."
