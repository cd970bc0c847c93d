"""How an image of any size becomes a network's input. Training and inference both come through here.

A square of the image, the window, is cut out and resized. Resizing changes an animal's apparent size, so a mass model
fixes the window's side in the image, and every animal is shown at one scale. A classifier need not.

Sizes and positions that are held in arrays are (x, y), which is the order that OpenCV takes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.errors import InputError
from pybiomass.io.images import read_image
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.measuring.segment import Silhouette, segment
from pybiomass.parallel import map_threads
from pybiomass.storage.networks import FramingFields

MARGIN = 1.25  # the window's side over the animal's extent
LEAST_ZOOMED_PX = 96  # a smaller window would show only blur
STRIDE = 32  # of the convolutional encoders, whose inputs are a multiple of it
_RIM_STEP = 4  # one pixel in so many is enough to find the colour of an image's rim

MOST_SURVEYED = 200  # images
PLAIN_SHARE = 0.8  # of the images must hold one clear object, for the window to follow it
# Where the animals fill the images, following gains nothing, and on another background it may frame the wrong thing.
ROOMY = 0.75  # an image has room if its animal's window is less than this share of its long side
ROOMY_SHARE = 0.2  # of the images must have room, too
RIVAL_SHARE = 0.5  # an object is clear if the next largest has less than this share of its area
OBLONG = 1.2  # an image is far from square if its long side is more than this times its short side


class Window(NamedTuple):
    """An image as a network is shown it."""

    pixels: np.ndarray  # (height, width, 3) uint8
    cut: bool  # whether some of the animal lies outside


class _Subject(NamedTuple):
    """What a window should show: the animal, or the whole image. In the image's pixels."""

    centre: np.ndarray
    extent: np.ndarray
    span: int  # the side of a window that is fitted to it


@dataclass(frozen=True)
class Framing:
    """The rule by which a network's images are cut, resized and normalised.

    Attributes
    ----------
    side
        The side of the network's input, in pixels.
    mean, std
        By which each colour is normalised, on a scale of 0 to 1.
    follow
        Whether the window is centred on the animal, and not on the image.
    span_px
        The window's side in the image, which fixes the scale. None fits the window to each image or animal.
    elastic
        Whether the input is only as large as the animal needs, at the scale that `span_px` sets. That is quicker.
    stretch
        Whether the whole image is drawn out to a square, so that none of the input is spent on padding.
    """

    side: int
    mean: Sequence[float]
    std: Sequence[float]
    follow: bool = False
    span_px: int | None = None
    elastic: bool = False
    stretch: bool = False

    def window(self, path: str, reshaped: bool = False, half: int | None = None) -> Window | None:
        """The window on an image file, or None if the file cannot be read.

        `reshaped` reverses the framing's `stretch`. With `half` (0 or 1), that half of the image is stretched.
        """
        image = read_image(path)
        if image is None:
            return None
        if half is not None:
            return self._stretched(_halves(image)[half])
        if self.stretch != reshaped:
            return self._stretched(image)
        return self._cropped(image)

    def _stretched(self, image: np.ndarray) -> Window:
        return Window(_resized(image, [self.side, self.side]), cut=False)

    def _cropped(self, image: np.ndarray) -> Window:
        subject = self._subject(image)
        span = self.span_px or subject.span
        reduction = span / self.side  # the image's pixels for each of the input's
        input_size = self._input_size(subject.extent / reduction)
        window_size = (input_size * reduction).round().astype(int)
        left, top = np.floor(subject.centre - window_size / 2).astype(int).tolist()
        width, height = window_size.tolist()
        pixels = _resized(_padded_crop(image, left, top, width, height), input_size.tolist())
        return Window(pixels, cut=bool((subject.extent > window_size).any()))

    def _subject(self, image: np.ndarray) -> _Subject:
        image_size = _size(image)
        animal = segment(image) if self.follow else None
        if animal is None:
            return _Subject(image_size / 2, image_size, image_size.max())
        # The mask has a blank margin of one pixel.
        corner = np.array([animal.left, animal.top]) + 1
        extent = _size(animal.mask) - 2
        span = max(round(MARGIN * extent.max()), LEAST_ZOOMED_PX)
        return _Subject(corner + extent / 2, extent, min(span, image_size.max()))

    def _input_size(self, extent: np.ndarray) -> np.ndarray:
        """The size of the input for a subject of this `extent`, both in the input's pixels."""
        if not self.elastic:
            return np.array([self.side, self.side])
        strides = np.ceil(extent / STRIDE + 0.5)  # at least half a stride is left as a margin
        return (STRIDE * strides).clip(2 * STRIDE, 2 * self.side).astype(int)

    @property
    def mean_levels(self) -> np.ndarray:
        """`mean` in grey levels, as (3, 1, 1) float32."""
        return _in_grey_levels(self.mean)

    @property
    def std_levels(self) -> np.ndarray:
        """`std` in grey levels, as (3, 1, 1) float32."""
        return _in_grey_levels(self.std)

    def normalised(self, windows: np.ndarray) -> np.ndarray:
        """(n, height, width, 3) uint8 windows as the (n, 3, height, width) float32 that a network takes."""
        images = windows.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        images -= self.mean_levels
        images /= self.std_levels
        return images

    def to_fields(self) -> FramingFields:
        return {
            "side": self.side,
            "mean": self.mean,
            "std": self.std,
            "follow": self.follow,
            "span_px": self.span_px,
            "elastic": self.elastic,
            "stretch": self.stretch,
        }

    @classmethod
    def from_fields(cls, fields: FramingFields) -> Framing:
        return cls(
            side=fields["side"],
            mean=fields["mean"],
            std=fields["std"],
            follow=fields["follow"],
            span_px=fields["span_px"],
            elastic=fields["elastic"],
            stretch=fields.get("stretch", False),
        )


def _in_grey_levels(colours: Sequence[float]) -> np.ndarray:
    return 255 * np.array(colours, np.float32)[:, None, None]


def _size(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    return np.array([width, height])


def _halves(image: np.ndarray) -> list[np.ndarray]:
    """The left and right halves of a wide or square image, or the top and bottom of a tall one."""
    height, width = image.shape[:2]
    longer_axis = 1 if width >= height else 0
    return np.array_split(image, 2, axis=longer_axis)


def _resized(image: np.ndarray, size: list[int]) -> np.ndarray:
    shrinks = max(image.shape[:2]) > max(size)
    interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(image, size, interpolation=interpolation)


def _padded_crop(image: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    """A rectangle of an image. What lies beyond the image's edges takes the colour of its rim."""
    inside = image[max(top, 0) : top + height, max(left, 0) : left + width]
    inside_height, inside_width = inside.shape[:2]
    if inside_height == height and inside_width == width:
        return inside
    above = max(-top, 0)
    below = height - above - inside_height
    before = max(-left, 0)
    after = width - before - inside_width
    border = cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED
    return cv2.copyMakeBorder(inside, above, below, before, after, border, value=_rim_colour(image))


def _rim_colour(image: np.ndarray) -> list[float]:
    """The median colour along an image's four edges."""
    edges = [image[0], image[-1], image[:, 0], image[:, -1]]
    rim = np.concatenate([edge[::_RIM_STEP] for edge in edges])
    return np.median(rim, axis=0).tolist()


class Survey(NamedTuple):
    """What a set of images is like, from which a `Framing` for them is chosen."""

    worth_following: bool  # whether the images show one clear animal each, with room around it
    span_px: int  # the side of a window that holds the largest of the animals
    oblong: bool  # whether most images are far from square


class _SurveyedImage(NamedTuple):
    long_side: int
    short_side: int
    span: float | None  # the side of a window that holds its animal; None if no animal is found
    clear: bool

    @property
    def is_roomy(self) -> bool:
        return self.span is not None and self.span < ROOMY * self.long_side


def survey(paths: Sequence[str]) -> Survey:
    """Look at the first `MOST_SURVEYED` of these image files. Those that cannot be read are passed over."""
    with single_threaded_opencv():
        images = [image for image in map_threads(_survey_image, paths[:MOST_SURVEYED]) if image is not None]
    if not images:
        raise InputError("None of these specimens has an image that can be read. Check the frames table's `path`.")
    spans = [image.span for image in images if image.span is not None]
    if not spans:
        spans = [image.long_side for image in images]
    clear_share = np.mean([image.clear for image in images])
    aspect_ratio = np.median([image.long_side / image.short_side for image in images])
    roomy_share = np.mean([image.is_roomy for image in images])
    return Survey(
        worth_following=bool(clear_share >= PLAIN_SHARE and roomy_share >= ROOMY_SHARE),
        span_px=round(max(spans)),
        oblong=bool(aspect_ratio > OBLONG),
    )


def _survey_image(path: str) -> _SurveyedImage | None:
    image = read_image(path)
    if image is None:
        return None
    short_side, long_side = sorted(image.shape[:2])
    animal = segment(image)
    if animal is None:
        return _SurveyedImage(long_side, short_side, span=None, clear=False)
    span = min(MARGIN * max(animal.mask.shape), long_side)
    return _SurveyedImage(long_side, short_side, span, _is_clear(animal))


def _is_clear(animal: Silhouette) -> bool:
    """Whether the object is wholly in the image, and much larger than any other."""
    return not animal.touches_edge and animal.rival_area < RIVAL_SHARE * animal.mask.sum()
