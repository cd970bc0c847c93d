"""Measuring the canopy in each photograph of a table of quadrats."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import pandas as pd

from pybiomass.deep.runtime import DEVICES
from pybiomass.errors import InputError, check_choice, check_columns, check_not_given, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.io.images import read_image
from pybiomass.parallel import map_threads, progress_bar
from pybiomass.pasture import canopy
from pybiomass.pasture.sources import NO_DEPTH, DepthSource, Files, MaskSource, depth_source, mask_source


def measure_pasture(
    quadrats: pd.DataFrame,
    *,
    classes: Sequence[str] | None = None,
    segmenter: PathLike | None = None,
    depth_model: PathLike | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Measure each photograph's cover and texture, and its canopy's height and volume where there is depth.

    `fit_pasture` does this itself, by colour, so it is needed only for your own masks, depth maps or networks.

    Parameters
    ----------
    quadrats
        A table from `read_pasture`, or any with `path`. Its `mask_path` may name images whose pixels number the
        `classes` from 0, and its `depth_path` depth maps (16-bit PNG, TIFF or .npy) of the distance from the camera.
    classes
        The names of the values in the `mask_path` images. Heights need one named "soil". With no masks, colour tells
        soil, green and dead.
    segmenter
        An ONNX file that gives each pixel's class, in place of masks. The card beside it names the classes.
    depth_model
        An ONNX file that gives each pixel's distance, in place of depth maps. It needs a card beside it too.
    device
        Where those networks run: "auto", "cpu" or "cuda".

    Returns
    -------
    `quadrats` with `entropy_green`, `shadow_ratio` and each class's cover, such as `cover_soil`. Given depth, it also
    has `canopy_height`, `canopy_skewness` and each class's volume per unit of ground, such as `volume_green`.
    `cover_from` and `depth_from` say how they were measured. An image that cannot be read has missing values.

    Notes
    -----
    The colour rule takes pale dry soil for dead matter. Heights are above the soil's median depth, so they are missing
    where no soil shows, and wrong where the ground slopes.
    """
    check_columns(quadrats, ["path"], "`quadrats`")
    check_choice("device", device, DEVICES)
    if segmenter is None and depth_model is None:
        check_not_given("without a `segmenter` or a `depth_model`", device=device != "auto")
    masks = mask_source(quadrats, classes, segmenter, device)
    depths = depth_source(quadrats, depth_model, device)
    if depths is not None and canopy.SOIL not in masks.classes:
        raise InputError(
            f"Heights are measured from the soil, and none of the classes {listed(masks.classes)} is 'soil'."
        )

    measures = _measure_all(quadrats, masks, depths)
    _warn_of_partly_measured(quadrats["path"], measures)
    depth_from = NO_DEPTH if depths is None else depths.name
    return _without_earlier_measures(quadrats).assign(**measures, cover_from=masks.name, depth_from=depth_from)


def is_measured(quadrats: pd.DataFrame) -> bool:
    """Whether this table has been through `measure_pasture`."""
    return "cover_from" in quadrats


def _measure_all(quadrats: pd.DataFrame, masks: MaskSource, depths: DepthSource | None) -> pd.DataFrame:
    paths = quadrats.reindex(columns=Files._fields)
    files = [Files(*row) for row in paths.itertuples(index=False)]
    rows = []
    with progress_bar("Measuring", len(files), "images") as bar:
        for measures in map_threads(partial(_measure_one, masks, depths), files):
            rows.append(measures)
            bar.update()
    names = canopy.measure_names(masks.classes, with_depth=depths is not None)
    return pd.DataFrame(rows, index=quadrats.index, columns=names, dtype=float)


def _measure_one(masks: MaskSource, depths: DepthSource | None, files: Files) -> dict[str, float]:
    """As many of a quadrat's measures as its files allow."""
    image = read_image(files.path)
    if image is None:
        return {}
    measures = canopy.texture(image)

    mask = masks.read(files, image)
    if mask is None:
        return measures
    measures |= canopy.cover(mask, masks.classes)

    depth = None if depths is None else depths.read(files)
    if depth is None:
        return measures
    return measures | canopy.heights(depth, mask, masks.classes)


def _warn_of_partly_measured(paths: pd.Series, measures: pd.DataFrame) -> None:
    partly = measures.isna().any(axis=1) & measures.notna().any(axis=1)
    if partly.any():
        warn(f"These images lack a mask, a depth map, or any soil to measure from: {listed(paths[partly], 3)}.")


def _without_earlier_measures(quadrats: pd.DataFrame) -> pd.DataFrame:
    """A table that is measured again must not keep the covers of classes that it no longer has."""
    if not is_measured(quadrats):
        return quadrats
    earlier = [name for name in quadrats if str(name).startswith(canopy.PREFIXES)]
    return quadrats.drop(columns=earlier)
