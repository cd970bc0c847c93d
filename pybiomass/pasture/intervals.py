"""Conformal prediction intervals, from a model's held-out errors in the square roots of the masses."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd


def with_intervals(predictions: pd.DataFrame, held_out: pd.DataFrame, level: float) -> pd.DataFrame:
    """`predictions` with `pred_lower` and `pred_upper`.

    Both tables have `component` and `pred_mean`, and `held_out` has `observed` too.
    """
    half_width = predictions["component"].map(_half_widths(held_out, level))
    root = np.sqrt(predictions["pred_mean"])
    lower_root = np.maximum(root - half_width, 0)
    upper_root = root + half_width
    return predictions.assign(pred_lower=lower_root**2, pred_upper=upper_root**2)


def _half_widths(held_out: pd.DataFrame, level: float) -> pd.Series:
    """For each component, the error in the square root that a new quadrat stays within, with probability `level`."""
    errors = (np.sqrt(held_out["observed"]) - np.sqrt(held_out["pred_mean"])).abs()
    by_component = errors.groupby(held_out["component"])
    n_quadrats = len(held_out) // by_component.ngroups
    # The new quadrat's error would be one of n + 1, so the quantile is a little above `level`.
    quantile = min(math.ceil((n_quadrats + 1) * level) / n_quadrats, 1)
    return by_component.quantile(quantile, interpolation="higher")
