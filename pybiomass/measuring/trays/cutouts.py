"""Each animal of a tray as a small image file of its own, for whatever expects one animal in an image.

A photograph is decoded once for all of its animals. The files are kept in the cache, if there is one, and otherwise
in a temporary folder until Python ends.
"""

from __future__ import annotations

import tempfile
from functools import cache, partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pandas as pd

from pybiomass.io.cache import result_key
from pybiomass.io.files import atomic
from pybiomass.io.images import read_image
from pybiomass.jobs import cache_folder
from pybiomass.measuring.origin import OUTLINE, is_on_tray
from pybiomass.measuring.silhouette import Silhouette
from pybiomass.measuring.trays.outlines import polygons_of
from pybiomass.parallel import map_threads, worker_count

PHOTOGRAPH = "photograph_path"  # where a table has its cut-outs as `path`

_MARGIN_SHARE = 0.25  # of the animal's longer side, all round it
_LEAST_MARGIN_PX = 16
_KEPT_PX = 3  # beyond the outline the photograph is kept so far, and then fades into the floor's colour
_MOST_AT_ONCE = 4


def with_cutouts(frames: pd.DataFrame) -> pd.DataFrame:
    """`frames`, in which the `path` of each animal on a tray is that of its cut-out. `with_photographs` undoes it."""
    wanted = is_on_tray(frames) & frames["path"].notna()
    if PHOTOGRAPH in frames:
        wanted &= frames[PHOTOGRAPH].isna()
    if not wanted.any():
        return frames
    by_photograph = [rows for _, rows in frames.loc[wanted, ["path", OUTLINE]].groupby("path", sort=False)]
    folder = (cache_folder() or Path(_temporary_folder().name)) / ".cutouts"
    files = pd.concat(map_threads(partial(_cut_out, folder), by_photograph, min(worker_count(None), _MOST_AT_ONCE)))
    photographs = frames["path"].where(wanted, frames.get(PHOTOGRAPH))
    return frames.assign(path=frames["path"].mask(wanted, files), **{PHOTOGRAPH: photographs})


def with_photographs(table: pd.DataFrame) -> pd.DataFrame:
    """A table for the user, with the paths that they gave."""
    if PHOTOGRAPH not in table:
        return table
    return table.assign(path=table[PHOTOGRAPH].fillna(table["path"])).drop(columns=PHOTOGRAPH)


def outlines_of(frames: pd.DataFrame) -> pd.Series:
    """The outline of each animal on a tray, and "" for any other frame."""
    return frames.reindex(columns=[OUTLINE])[OUTLINE].astype(object).where(is_on_tray(frames), "")


def silhouette_in_cutout(outline: str) -> Silhouette:
    polygons = polygons_of(outline)
    left, top, width, height = cv2.boundingRect(np.concatenate(polygons))
    mask = np.zeros((height + 2, width + 2), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [polygon], 1, offset=(1 - left, 1 - top))
    margin = max(round(_MARGIN_SHARE * max(width, height)), _LEAST_MARGIN_PX)
    return Silhouette(mask, margin - 1, margin - 1, touches_edge=False, rival_area=0)


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="pybiomass-", ignore_cleanup_errors=True)


def _cut_out(folder: Path, rows: pd.DataFrame) -> pd.Series:
    """The files of one photograph's animals. If it cannot be read, they keep its path, and are unreadable too."""
    path = rows["path"].iloc[0]
    keys = [result_key(outline, [path]) for outline in rows[OUTLINE]]
    files = [folder / f"{key.hex()}.png" for key in keys if key is not None]
    if len(files) < len(keys):
        return rows["path"]
    missing = {file: outline for file, outline in zip(files, rows[OUTLINE], strict=True) if not file.is_file()}
    if missing:
        image = read_image(path)
        if image is None:
            return rows["path"]
        for file, outline in missing.items():
            with atomic(file) as scratch:
                scratch.write_bytes(imagecodecs.spng_encode(_cutout(image, outline), level=1))
    return pd.Series(map(str, files), rows.index, dtype="str")


def _cutout(image: np.ndarray, outline: str) -> np.ndarray:
    """The animal alone on its floor's colour, at the photograph's own scale."""
    animal = silhouette_in_cutout(outline)
    margin = animal.left
    mask = cv2.copyMakeBorder(animal.mask, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    left, top = np.concatenate(polygons_of(outline)).min(axis=0) - 1 - margin
    shift = np.array([[1, 0, -left], [0, 1, -top]], float)
    crop = cv2.warpAffine(image, shift, mask.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    distance = cv2.distanceTransform(1 - mask, cv2.DIST_L2, cv2.DIST_MASK_3)
    floor = np.median(crop[(distance > _KEPT_PX) & (distance <= _LEAST_MARGIN_PX)], axis=0)
    kept = np.clip(2 - distance / (_KEPT_PX / 2), 0, 1)[..., None]
    return (kept * crop + (1 - kept) * floor).round().astype(np.uint8)
