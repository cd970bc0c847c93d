"""The fields of a network, and of what is fitted to its features. Several kinds of model hold these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np

# Which copies of a frame a network may be shown; see deep/views.py.
type Variants = Literal["plain", "mirrored", "reshaped", "all"]


class FramingFields(TypedDict):
    """How an image becomes the network's input."""

    side: int  # of the input, in pixels
    mean: Sequence[float]  # of each colour, on a scale of 0 to 1
    std: Sequence[float]
    follow: bool  # whether the window is centred on the animal
    span_px: int | None  # the window's side in the image, if that is fixed
    elastic: bool  # whether the input is only as large as the animal needs
    stretch: NotRequired[bool]  # whether the whole image is drawn out to a square


class NetworkFields(TypedDict):
    """A network has either `encoder` or `graph`."""

    framing: FramingFields
    encoder: str | None  # the name of a pretrained encoder, whose weights are not stored
    graph: bytes  # a whole ONNX network, or empty
    spreads: NotRequired[bool]  # whether the encoder also gives the spread of its features; since format 4


class HeadFields(TypedDict):
    """A linear model on the network's features."""

    slopes: np.ndarray  # (features, outputs)
    free_slopes: np.ndarray  # (unpenalised columns, outputs)


class FamiliarFields(TypedDict):
    """What the training specimens looked like to the network."""

    reference: np.ndarray  # (specimens, features), standardised
    centre: np.ndarray  # of each feature
    scale: np.ndarray
    layer_ends: list[int]  # the columns at which one layer's features end and the next one's begin
    limits: list[float]  # for each layer, the distance beyond which a specimen is unfamiliar


def head_from_format_1(old: list[Any]) -> HeadFields:
    """Format 1 has these fields as a list, without their names."""
    slopes, free_slopes = old
    return {"slopes": slopes, "free_slopes": free_slopes}


def familiar_from_format_1(old: list[Any]) -> FamiliarFields:
    """Format 1 has these fields as a list, without their names."""
    reference, centre, scale, layer_ends, limits = old
    return {"reference": reference, "centre": centre, "scale": scale, "layer_ends": layer_ends, "limits": limits}
