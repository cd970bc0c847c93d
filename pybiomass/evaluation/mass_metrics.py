"""Scores of held-out estimates."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import check_keys_are_free, column_list, whole_number
from pybiomass.evaluation.pairs import By, Pairs, estimated, grouped, keys_of, pairs_of
from pybiomass.io.factors import with_levels_of
from pybiomass.stats.scores import accuracy, resampled

_SCORES = ("mae", "rmse", "mape", "mdape", "r_squared_log", "total_bias", "coverage")


def metrics(
    held_out: pd.DataFrame, by: By = None, *, truth: str | None = None, draws: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Score estimates against the weights.

    Parameters
    ----------
    held_out
        A table from `cross_validate`, or any with `pred_median` and the true values. `pred_mean`, `pred_lower`,
        `pred_upper` and `split_unit` are used where it has them.
    by
        The columns to score by. By default there is one row.
    truth
        The column of true values: `observed`, or else `mass_mg`, by default.
    draws
        The number of bootstrap resamples behind each `_se` column. Rows that were split together are drawn together.
    seed
        The same seed gives the same errors.

    Returns
    -------
    A data frame with `n`, `n_no_estimate`, `mae`, `rmse`, `mape`, `mdape` and `r_squared_log` (all from `pred_median`),
    `total_bias` (from `pred_mean`) and `coverage`, each with its `_se`. Relative errors are fractions: 0.2 is 20%.

    Notes
    -----
    `mae` and `rmse` are set by the few heaviest animals, and `mape` by the lightest. `r_squared_log` is high whenever
    the sizes vary much. For one animal go by `mdape`, and for a sample by `total_bias`.

    Examples
    --------
    >>> held_out = pd.DataFrame({"observed": [1.0, 2.0, 4.0], "pred_median": [1.1, 1.5, 6.0]})
    >>> pb.metrics(held_out)[["n", "mae", "mdape"]].round(2)
       n   mae  mdape
    0  3  0.87   0.25
    """
    draws = whole_number("draws", draws, 0)
    seed = whole_number("seed", seed, 0)
    pairs = pairs_of(held_out, truth)
    columns = column_list(held_out, by)
    check_keys_are_free(columns, ["n", "n_no_estimate", *_SCORES])
    rows = [keys | _scores(group, draws, seed) for keys, group in grouped(pairs, keys_of(pairs, held_out, columns))]
    scores = [name + suffix for name in _SCORES for suffix in ("", "_se")]
    table = pd.DataFrame(rows).reindex(columns=[*columns, "n", "n_no_estimate", *scores])
    return with_levels_of(table, held_out[columns])


def _scores(pairs: Pairs, draws: int, seed: int) -> dict[str, float]:
    scored = estimated(pairs)
    count = len(scored["truth"])
    row: dict[str, float] = {"n": count, "n_no_estimate": len(pairs["truth"]) - count}
    if count == 0:
        return row
    columns = [scored[name] for name in ("truth", "median", "mean", "covered")]
    row |= {name: float(value) for name, value in accuracy(*columns).items()}
    if draws > 1 and count > 1:
        for name, resamples in resampled(accuracy, columns, scored["unit"], draws, seed).items():
            finite = resamples[np.isfinite(resamples)]
            row[f"{name}_se"] = float(finite.std(ddof=1)) if len(finite) > 1 else np.nan
    return row
