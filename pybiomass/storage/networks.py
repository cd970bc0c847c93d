"""The fields of a network, and of what is fitted to its features. Several kinds of model hold these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np


class FramingFields(TypedDict):
    side: int
    mean: Sequence[float]
    std: Sequence[float]
    follow: bool
    span_px: int | None
    elastic: bool


class NetworkFields(TypedDict):
    framing: FramingFields
    encoder: str | None  # the name of a pretrained encoder, whose weights are not stored
    graph: bytes  # or a whole ONNX network


class HeadFields(TypedDict):
    slopes: np.ndarray
    free_slopes: np.ndarray


class FamiliarFields(TypedDict):
    reference: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    layer_ends: list[int]
    limits: list[float]


def head_from_format_1(old: list[Any]) -> HeadFields:
    slopes, free_slopes = old
    return {"slopes": slopes, "free_slopes": free_slopes}


def familiar_from_format_1(old: list[Any]) -> FamiliarFields:
    reference, centre, scale, layer_ends, limits = old
    return {"reference": reference, "centre": centre, "scale": scale, "layer_ends": layer_ends, "limits": limits}
