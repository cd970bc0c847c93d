"""From a group of pixels that differ from the floor to the masks of its things, without shadow, blur and specks."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import skimage.measure
from scipy import ndimage

from pybiomass.measuring.masks import above, with_margin
from pybiomass.measuring.trays.pixels import depths, grown, shrunk

_BLUR_PX = 3  # how far blur reaches into a thing
_SHADOW_CONTRAST = 0.45  # of its thing's contrast, a shadow has less than this share,
_SHADOW_TINT = 0.3  # and its tint is less than this share of its own contrast
_WING_CONTRAST = 0.25  # even a coloured part with less is taken for a tinted shadow
_WIDEST_LEG = np.ones((7, 7), np.uint8)
_LEAST_BODY_SHARE = 0.25  # of a thing's area, for a pale body beside a dark head
_SHARP_SHARE = 0.35  # of its contrast, a pale body gains this share within the width of the blur
_NEIGHBOUR_CONTRAST = 0.5  # a neighbour in the same shadow has this share of the contrast; a loose leg has less
_NEIGHBOUR_DEPTH = 0.3  # and it has this share of the thickness
_NEIGHBOUR_PX = 50


@dataclass(frozen=True)
class Colours:
    """One group of touching pixels. The contrasts have a margin of one pixel, as its masks do."""

    image: np.ndarray
    background: np.ndarray
    contrast: np.ndarray
    smoothed: np.ndarray

    def shades(self, noise: float) -> np.ndarray:
        """The mask of the pixels that have the floor's own hue, and so could be shadow or glare."""
        floor = np.array(cv2.mean(self.background)[:3]) + 1
        as_if_grey = cv2.multiply(cv2.absdiff(self.background, self.image), (*(floor.max() / floor), 0))
        red, green, blue = cv2.split(as_if_grey)
        least = with_margin(cv2.min(cv2.min(red, green), blue))
        return (cv2.add(least, noise) >= cv2.convertScaleAbs(self.contrast, alpha=1 - _SHADOW_TINT)).view(np.uint8)

    def mean_hue(self, mask: np.ndarray) -> np.ndarray:
        inner = mask[1:-1, 1:-1]
        colour = np.array(cv2.mean(self.image, inner)[:3])
        floor = np.array(cv2.mean(self.background, inner)[:3]) + 1
        return colour - floor * min(colour.sum() / floor.sum(), 1)


def own_masks(group: np.ndarray, colours: Colours, threshold: float) -> list[np.ndarray]:
    """The masks of the things in a `group` of pixels that differ from the floor, without their shadows and blur."""
    solid = _without_shadow(group, colours, threshold)
    at_half_height = colours.contrast > cv2.convertScaleAbs(grown(colours.contrast, _BLUR_PX), alpha=0.5)
    sharp = solid & (at_half_height.view(np.uint8) | shrunk(solid, _BLUR_PX)) & above(colours.contrast, threshold / 2)
    if not sharp.any():
        return []
    return _neighbours_apart(sharp, colours)


def _without_shadow(group: np.ndarray, colours: Colours, threshold: float) -> np.ndarray:
    """What has much of the group's contrast; and of the rest, coloured wings, thin legs and a pale body."""
    peak = cv2.minMaxLoc(colours.smoothed, group)[1]
    strong = group & above(colours.contrast, _SHADOW_CONTRAST * peak)
    weak = cv2.subtract(group, grown(strong, _BLUR_PX))
    if not weak.any():  # what is faint is only blur
        return group
    if cv2.countNonZero(weak) > cv2.countNonZero(strong) / 2 and _has_sharp_edge(weak, group, colours):
        return group
    clear = group & above(colours.smoothed, _WING_CONTRAST * peak)
    coloured = cv2.medianBlur(cv2.subtract(clear, colours.shades(threshold / 3)), 3)
    ridges = above(cv2.morphologyEx(colours.smoothed, cv2.MORPH_TOPHAT, _WIDEST_LEG), threshold)
    return strong | (group & (coloured | ridges))


def _has_sharp_edge(weak: np.ndarray, group: np.ndarray, colours: Colours) -> bool:
    """Whether the `weak` part has its full contrast just inside its edge, as a pale body has. A shadow fades."""
    inner = shrunk(group, _BLUR_PX) & weak
    if cv2.countNonZero(inner) < _LEAST_BODY_SHARE * cv2.countNonZero(group):
        return False
    outermost = cv2.subtract(group, shrunk(group, 1)) & weak
    just_inside = cv2.subtract(shrunk(group, _BLUR_PX - 1), inner) & weak
    gain = cv2.mean(colours.contrast, just_inside)[0] - cv2.mean(colours.contrast, outermost)[0]
    return gain >= _SHARP_SHARE * cv2.mean(colours.contrast, inner)[0]


def _neighbours_apart(mask: np.ndarray, colours: Colours) -> list[np.ndarray]:
    """A mask for each thing, where only shadow or blur joined several. Loose bits go to the nearest."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if len(contours) == 1:
        return [mask]
    mask = _without_specks(mask)
    large = [contour for contour in contours if cv2.contourArea(contour) >= _NEIGHBOUR_PX]
    if len(large) < 2:
        return [mask]

    depth = depths(mask)
    least_depth = _NEIGHBOUR_DEPTH * depth.max()
    least_contrast = _NEIGHBOUR_CONTRAST * cv2.minMaxLoc(colours.smoothed, mask)[1]
    seeds = np.zeros(mask.shape, np.int32)
    count = 0
    for contour in large:
        piece = cv2.drawContours(np.zeros_like(mask), [contour], -1, 1, cv2.FILLED) & mask
        if (
            cv2.minMaxLoc(depth, piece)[1] >= least_depth
            and cv2.minMaxLoc(colours.smoothed, piece)[1] >= least_contrast
        ):
            count += 1
            seeds[piece.view(bool)] = count
    if count < 2:
        return [mask]
    nearest = ndimage.distance_transform_edt(seeds == 0, return_distances=False, return_indices=True)
    owners = seeds[tuple(nearest)]
    return [mask & (owners == number).view(np.uint8) for number in range(1, count + 1)]


def _without_specks(mask: np.ndarray) -> np.ndarray:
    """Grit that lies in an animal's shadow is no part of it. A leg that a pixel or two parts from it is."""
    labels = skimage.measure.label(grown(mask, 1).view(bool)) * mask
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    return (areas >= min(_NEIGHBOUR_PX, areas.max())).view(np.uint8)[labels]
