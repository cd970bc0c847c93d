"""The background of a tight crop, in which the animal reaches every edge and leaves only the corners free."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np
import skimage.filters

from pybiomass.measuring.masks import Box, edges

TIGHT_SHARE = 0.8  # in a tight crop, the animal spans this share of both the width and the height
_SIDE = 32  # the crop is judged by a square of this many samples a side
_LEAST_STEP = 12  # grey levels between the animal and the background
_CLEAR_SHARE = 0.5  # of the background's samples, those least like the animal, which hold no blur or shadow


def clear_samples(image: np.ndarray) -> np.ndarray | None:
    """The (n, 3) colours that show a tight crop's bare background, or None if the image is not such a crop.

    The colours are split in two by Otsu's threshold. The background is the part that lies further out.
    """
    colours = cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST_EXACT).reshape(-1, 3).astype(np.float32)
    tone = _main_tone(colours)
    if np.ptp(tone) < _LEAST_STEP:
        return None
    is_high = tone > skimage.filters.threshold_otsu(tone)
    if not _lies_outside(is_high):
        tone = -tone
        is_high = ~is_high

    if not _is_on_every_edge(is_high.reshape(_SIDE, _SIDE)):  # then it is an animal at the side of a whole frame
        return None
    least_clear = np.quantile(tone[is_high], 1 - _CLEAR_SHARE)
    with_legs = tone < (tone[is_high].min() + least_clear) / 2  # which are often too pale for Otsu's threshold
    if not _spans_the_image(with_legs.reshape(_SIDE, _SIDE)):
        return None
    return colours[tone >= least_clear]


def _main_tone(colours: np.ndarray) -> np.ndarray:
    """Each colour's place along the direction in which the colours differ most."""
    centred = colours - colours.mean(axis=0)
    _, directions = np.linalg.eigh(centred.T @ centred)
    return centred @ directions[:, -1]


def _lies_outside(part: np.ndarray) -> bool:
    """Whether a part has most of the edges, or more of them than its share of the whole would give it.

    Either sign can mislead alone: a stout animal takes most of the edges, and a curled one leaves the middle bare.
    """
    outer_share = np.average(part, weights=_outwardness())
    return bool((outer_share - 0.5) + (outer_share - part.mean()) > 0)


def _is_on_every_edge(mask: np.ndarray) -> bool:
    return all(edge.any() for edge in edges(mask))


def _spans_the_image(animal: np.ndarray) -> bool:
    outlines, _ = cv2.findContours(animal.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    box = Box.around(max(outlines, key=cv2.contourArea))
    return min(box.width, box.height) >= TIGHT_SHARE * _SIDE


@cache
def _outwardness() -> np.ndarray:
    """For each sample, a weight that rises steeply towards the edges, and is greatest in the corners."""
    axis = np.linspace(-1, 1, _SIDE) ** 8
    return np.add.outer(axis, axis).ravel()
