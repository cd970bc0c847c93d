"""Where a quadrat's mask and depth map come from: its colours, the user's files, or the user's networks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from pybiomass.deep.cards import card_classes, open_network
from pybiomass.deep.network import Network
from pybiomass.errors import InputError, check_not_given
from pybiomass.io.files import PathLike
from pybiomass.pasture import canopy

# What the columns `cover_from` and `depth_from` say, unless they name a network's file.
FROM_COLOUR = "colour"
FROM_MASKS = "masks"
FROM_DEPTH_MAPS = "maps"
NO_DEPTH = "none"


class Files(NamedTuple):
    """One quadrat's files, as its row of the table names them."""

    path: str
    mask_path: str | None
    depth_path: str | None


class MaskSource(NamedTuple):
    name: str
    classes: list[str]
    read: Callable[[Files, np.ndarray], np.ndarray | None]  # takes the decoded photograph too


class DepthSource(NamedTuple):
    name: str
    read: Callable[[Files], np.ndarray | None]


def mask_source(
    quadrats: pd.DataFrame, classes: Sequence[str] | None, segmenter: PathLike | None, device: str
) -> MaskSource:
    """The segmenter if there is one, or else the table's mask files, or else colour."""
    if segmenter is not None:
        check_not_given("with a `segmenter`, whose card names its classes", classes=classes is not None)
        network, card = open_network(segmenter, None, {"segmenter": {"classes"}}, device)
        names = card_classes(card)
        return MaskSource(Path(segmenter).name, names, partial(_mask_from_network, network, segmenter, len(names)))

    if "mask_path" in quadrats:
        if classes is None:
            raise InputError("The table has `mask_path`. Name the masks' values, from 0 up, in `classes`.")
        names = card_classes({"classes": classes})
        return MaskSource(FROM_MASKS, names, partial(_mask_from_file, len(names)))

    check_not_given("to a table with no `mask_path`", classes=classes is not None)
    return MaskSource(FROM_COLOUR, list(canopy.COLOUR_CLASSES), _mask_from_colour)


def depth_source(quadrats: pd.DataFrame, depth_model: PathLike | None, device: str) -> DepthSource | None:
    """The depth model if there is one, or else the table's depth maps, if it has them."""
    if depth_model is not None:
        network, _ = open_network(depth_model, None, {"depth": {"classes"}}, device)
        return DepthSource(Path(depth_model).name, partial(_depth_from_network, network, depth_model))
    if "depth_path" in quadrats:
        return DepthSource(FROM_DEPTH_MAPS, _depth_from_file)
    return None


def _mask_from_colour(files: Files, image: np.ndarray) -> np.ndarray:
    return canopy.mask_by_colour(image)


def _mask_from_file(n_classes: int, files: Files, image: np.ndarray) -> np.ndarray | None:
    mask = _read_plane(files.mask_path)
    if mask is None:
        return None
    if not np.isin(mask, range(n_classes)).all():
        raise InputError(f"'{files.mask_path}' holds {mask.max():g}, but `classes` names 0 to {n_classes - 1}.")
    return mask.astype(np.uint8)


def _mask_from_network(
    network: Network, network_path: PathLike, n_classes: int, files: Files, image: np.ndarray
) -> np.ndarray:
    class_scores = _output_planes(network, network_path, files.path, n_classes)
    return class_scores.argmax(axis=0).astype(np.uint8)


def _depth_from_file(files: Files) -> np.ndarray | None:
    return _read_plane(files.depth_path)


def _depth_from_network(network: Network, network_path: PathLike, files: Files) -> np.ndarray:
    (depth,) = _output_planes(network, network_path, files.path, n_planes=1)
    return depth


def _output_planes(network: Network, network_path: PathLike, image_path: str, n_planes: int) -> np.ndarray:
    """The network's (planes, height, width) output for the whole photograph, stretched to its square input."""
    window = replace(network.framing, stretch=True).window(image_path)
    if window is None:
        raise InputError(f"'{image_path}' cannot be read.")
    pixels, _ = window
    (input_name,) = network.session.inputs
    output, *_ = network.session.outputs({input_name: network.framing.normalised(pixels[np.newaxis])})

    plane_shape = output.shape[-2:]
    if output.ndim < 3 or output.size != n_planes * np.prod(plane_shape):
        raise InputError(
            f"'{network_path}' gives the shape {output.shape}; its card calls for [1, {n_planes}, height, width]."
        )
    return output.reshape(n_planes, *plane_shape)


def _read_plane(path: object) -> np.ndarray | None:
    """The values in an image or .npy file, unscaled and upright; or None if there is no such file."""
    if not isinstance(path, str) or not Path(path).is_file():
        return None
    try:
        if path.lower().endswith(".npy"):
            values = np.load(path, allow_pickle=False)
        else:
            with Image.open(path) as image:
                values = np.asarray(ImageOps.exif_transpose(image))
    except (OSError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"'{path}' cannot be read: {error}") from error
    if values.ndim != 2:
        raise InputError(f"'{path}' must have one value for each pixel, not a colour.")
    return values.astype(float)
