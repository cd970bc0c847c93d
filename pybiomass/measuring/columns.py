"""The groups of columns that frames, tracks and specimens share, and their millimetre versions."""

from __future__ import annotations

import pandas as pd

TRACK = ["specimen", "run", "camera"]  # a track is one camera's view of one drop
WINDOW = ["roi_left_px", "roi_top_px", "roi_right_px", "roi_bottom_px"]  # the device's crop of the cuvette
CENTROID = ["centroid_x_px", "centroid_y_px"]
SILHOUETTE_COLUMNS = ["area_px", "filled_area_px", "perimeter_px", "feret_px"]
BODY_COLUMNS = ["body_length_px", "body_width_px", "body_area_px", "body_volume_px"]  # only in a few frames of a track
SIZE_COLUMNS = [*SILHOUETTE_COLUMNS, *BODY_COLUMNS]

# For each column in pixels, its name in millimetres and the power of the scale that converts it.
IN_MILLIMETRES = {
    "area_px": ("area_mm2", 2),
    "filled_area_px": ("filled_area_mm2", 2),
    "perimeter_px": ("perimeter_mm", 1),
    "feret_px": ("feret_mm", 1),
    "body_length_px": ("body_length_mm", 1),
    "body_width_px": ("body_width_mm", 1),
    "body_area_px": ("body_area_mm2", 2),
    "body_volume_px": ("body_volume_mm3", 3),
    "speed_px_s": ("speed_mm_s", 1),
    "speed_se_px_s": ("speed_se_mm_s", 1),
}


def millimetre_name(column: str) -> str:
    name, _ = IN_MILLIMETRES[column]
    return name


def add_millimetres(table: pd.DataFrame, px_per_mm: float | pd.Series) -> None:
    """Add the scale, which may be each row's own, and a millimetre column for each size and speed."""
    table["px_per_mm"] = pd.Series(px_per_mm, table.index, dtype=float)
    for in_pixels, (in_millimetres, power) in IN_MILLIMETRES.items():
        if in_pixels in table:
            table[in_millimetres] = table[in_pixels] / table["px_per_mm"] ** power


def at_one_scale_each(frames: pd.DataFrame) -> pd.DataFrame:
    """`frames`, with each animal's sizes converted to one scale where its photographs have several.

    There, a photograph with no scale has no sizes.
    """
    if "px_per_mm" not in frames:
        return frames
    own = pd.to_numeric(frames["px_per_mm"], errors="coerce")
    animals = own.groupby(frames["specimen"], sort=False)
    differs = animals.transform("max") > animals.transform("min")
    if not differs.any():
        return frames
    common = animals.transform("median").where(differs, own)
    factor = (common / own).where(differs, 1.0)
    powers = {name: power for name, (_, power) in IN_MILLIMETRES.items()} | {"position_px": 1}
    converted = {name: frames[name] * factor**power for name, power in powers.items() if name in frames}
    return frames.assign(**converted, px_per_mm=common)


def has_window(frames: pd.DataFrame) -> bool:
    return all(name in frames for name in WINDOW)


def column_or_missing(table: pd.DataFrame, name: str) -> pd.Series:
    """A column, which is all missing if the table lacks it."""
    if name in table:
        return table[name]
    return pd.Series(float("nan"), table.index)
