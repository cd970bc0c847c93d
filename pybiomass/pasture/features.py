"""The auxiliary features of a table of quadrats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from pybiomass.deep.cards import card_classes, open_network
from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.io.images import read_image
from pybiomass.parallel import map_threads, progress_bar
from pybiomass.pasture import canopy

SOURCES = ["cover_from", "depth_from"]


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
        A table from `read_pasture`. Its `mask_path` may name images whose pixels number the `classes` from 0, and its
        `depth_path` depth maps (16-bit PNG, TIFF or .npy) of the distance from the camera.
    classes
        The names of the masks' values. Heights need one named "soil". With no masks, colour tells soil, green and dead.
    segmenter, depth_model
        ONNX files, each with a card beside it, in place of masks and of depth maps.
    device
        As for `fit`.

    Returns
    -------
    `quadrats` with `entropy_green`, `shadow_ratio` and each class's cover; and given depth, `canopy_height`,
    `canopy_skewness` and each class's volume per unit of ground.
    """
    check_columns(quadrats, ["path"], "`quadrats`")
    mask_of, names, cover_from = _masks(quadrats, classes, segmenter, device)
    depth_of, depth_from = _depths(quadrats, depth_model, device)
    if depth_from and canopy.SOIL not in names:
        raise InputError(f"Heights are measured from the soil, and none of the classes {listed(names)} is 'soil'.")

    def measured(row: dict[str, Any]) -> dict[str, float]:
        if (image := read_image(row["path"])) is None:
            return {}
        if (mask := mask_of(row, image)) is None:
            return canopy.texture(image)
        depth = depth_of(row)
        found = canopy.texture(image) | canopy.cover(mask, names)
        return found if depth is None else found | canopy.heights(depth, mask, names)

    rows = []
    with progress_bar("Measuring", len(quadrats), "images") as bar:
        for found in map_threads(measured, quadrats.filter(like="path").to_dict("records")):
            rows.append(found)
            bar.update()
    table = pd.DataFrame(rows, quadrats.index, dtype=float)
    if (lacking := table.isna().any(axis=1) & table.notna().any(axis=1)).any():
        warn(
            "These images lack a mask, a depth map, or any soil to measure from: "
            f"{listed(quadrats['path'][lacking], 3)}."
        )
    old = [name for name in quadrats if str(name).startswith(canopy.PREFIXES)] if "cover_from" in quadrats else []
    return quadrats.drop(columns=old).assign(**table, cover_from=cover_from, depth_from=depth_from or "none")


def _masks(
    quadrats: pd.DataFrame, classes: Any, segmenter: Any, device: str
) -> tuple[Callable[..., Any], list[str], str]:
    if segmenter is not None:
        run, card = _dense(segmenter, "segmenter", device)
        names = card_classes(card)
        return lambda row, _: run(row["path"], len(names)).argmax(axis=0).astype(np.uint8), names, Path(segmenter).name
    if "mask_path" not in quadrats:
        return lambda _, image: canopy.classes_by_colour(image), list(canopy.COLOUR_CLASSES), "colour"
    if classes is None:
        raise InputError("The table has `mask_path`. Name the masks' values, from 0 up, in `classes`.")
    names = card_classes({"classes": classes})

    def from_file(row: dict[str, Any], _: np.ndarray) -> np.ndarray | None:
        mask = _plane(row["mask_path"])
        if mask is not None and not np.isin(mask, range(len(names))).all():
            raise InputError(f"'{row['mask_path']}' holds {mask.max():g}, but `classes` names 0 to {len(names) - 1}.")
        return None if mask is None else mask.astype(np.uint8)

    return from_file, names, "masks"


def _depths(quadrats: pd.DataFrame, model: Any, device: str) -> tuple[Callable[..., Any], str | None]:
    if model is not None:
        run = _dense(model, "depth", device)[0]
        return lambda row: run(row["path"], 1)[0], Path(model).name
    return lambda row: _plane(row.get("depth_path")), "maps" if "depth_path" in quadrats else None


def _dense(path: PathLike, task: str, device: str) -> tuple[Callable[[str, int], np.ndarray], dict[str, Any]]:
    """A function from an image file to the network's (planes, height, width) output, and its card."""
    network, card = open_network(path, None, {task: {"classes"}}, device)

    def run(image: str, planes: int) -> np.ndarray:
        window = network.framing.window(image, stretched=True)
        assert window is not None
        found = network.session.outputs(
            dict.fromkeys(network.session.inputs, network.framing.normalised(window[0][None]))
        )[0]
        if found.ndim < 3 or found.size != planes * np.prod(found.shape[-2:]):
            raise InputError(
                f"'{path}' gives the shape {found.shape}; its card calls for [1, {planes}, height, width]."
            )
        return found.reshape(planes, *found.shape[-2:])

    return run, card


def _plane(path: object) -> np.ndarray | None:
    """A file's values as they are, or None if there is no such file."""
    if not isinstance(path, str) or not Path(path).is_file():
        return None
    try:
        values = np.load(path, allow_pickle=False) if path.lower().endswith(".npy") else np.asarray(Image.open(path))
    except (OSError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"'{path}' cannot be read: {error}") from error
    if values.ndim != 2:
        raise InputError(f"'{path}' must have one value for each pixel, not a colour.")
    return values.astype(float)
