"""Sizes and speeds in pixels, carried from one known scale to another, or to millimetres."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.measuring.columns import IN_MILLIMETRES
from pybiomass.stats.columns import holds_numbers, numbers, numbers_or_missing, row_names

SCALE = "px_per_mm"
_TOLERANCE = 0.002  # relative

# The power of the scale that each column in pixels goes with.
_POWERS = {name: power for name, (_, power) in IN_MILLIMETRES.items()} | {"speed_lower_px_s": 1, "speed_px_frame": 1}


def scales_of(table: pd.DataFrame) -> np.ndarray:
    """Each row's scale; missing where it is not known."""
    scales = numbers_or_missing(table, SCALE)
    if (scales <= 0).any():
        raise InputError(f"The column '{SCALE}' must hold numbers above zero.")
    return scales


def has_several_scales(table: pd.DataFrame) -> bool:
    return pd.Series(scales_of(table)).nunique() > 1


def is_other_scale(scales: np.ndarray, px_per_mm: float) -> np.ndarray:
    return np.abs(scales - px_per_mm) > _TOLERANCE * px_per_mm


def is_in_pixels(column: str) -> bool:
    return "px" in column


def can_be_rescaled(columns: Iterable[str]) -> bool:
    """Whether it is known how each of them changes with the scale. That of a user's own column in pixels is not."""
    return all(name in _POWERS for name in columns if is_in_pixels(name) and name != SCALE)


def at_scale(table: pd.DataFrame, px_per_mm: float) -> pd.DataFrame:
    """`table` as if it had been measured at this scale.

    A row whose own scale is not known is taken to be at this one, unless other rows are not. It then loses its sizes.
    """
    scales = scales_of(table)
    zoom = px_per_mm / scales
    unknown = np.isnan(scales)
    if (unknown | (zoom == 1)).all():
        return table
    if not is_other_scale(scales, px_per_mm).any():
        zoom[unknown] = 1.0
    elif unknown.any():
        kind, rows = row_names(table, unknown)
        warn(
            f"The {kind} {listed(rows)} have no '{SCALE}', and other rows have another scale than the model's. "
            "So their sizes in pixels are not used. Give their scale."
        )
    names = [name for name in _POWERS if name in table and holds_numbers(table[name])]
    rescaled = {name: numbers(table, name) * zoom ** _POWERS[name] for name in names}
    return table.assign(**rescaled, px_per_mm=np.where(unknown, np.nan, px_per_mm))


def with_millimetres(table: pd.DataFrame, wanted: Iterable[object]) -> pd.DataFrame:
    """`table` with those of the `wanted` millimetre columns that it lacks, but has the pixels and the scale for."""
    lacking = set(wanted) - set(table.columns)
    added = {
        in_millimetres: numbers(table, in_pixels) / scales_of(table) ** power
        for in_pixels, (in_millimetres, power) in IN_MILLIMETRES.items()
        if in_millimetres in lacking and in_pixels in table and SCALE in table
    }
    return table.assign(**added) if added else table
