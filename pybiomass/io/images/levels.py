"""Samples of any depth as 8-bit grey levels.

A file says how many bits hold a sample, but not how many the camera filled: 12-bit data in a 16-bit file are nearly
black. So white is inferred from the samples, as the least of the usual depths that holds them. A dark scene may then be
brightened, which hardly moves an outline, whereas a darkened one would lose its faint parts.
"""

from __future__ import annotations

import math

import numpy as np

_HOT_PIXELS = 50  # so many of the brightest and darkest are disregarded; the smallest animal has twice as many
_HOT_SHARE = 1e-5  # or this share of a large sensor,
_MOST_HOT_SHARE = 0.01  # but no more than this share of a tiny image
_SAMPLED_VALUES = 100_000
_LEAST_LEVELS = 8  # fewer different values tell nothing by their spacing
_SPACING_TOLERANCE = 0.01  # 8 bits are scaled to 16 by 257 as often as by 256
_CAMERA_BITS = (10, 12, 14)
_QUARTER_OF_WHITE = 64
_GLIMPSE_STEP = 16
_OVERSHOOT = 1.1  # floating-point samples may pass white by this factor
_DARKEST_PEAK = 1 / 16  # of white; an image whose brightest parts are darker is on some other scale


def to_8_bits(samples: np.ndarray, bits: int | None = None) -> np.ndarray:
    """(height, width, channels) samples as uint8. `bits` is their depth, where the file states the camera's own."""
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype.kind == "f":
        return _from_floats(samples)
    if samples.dtype.kind == "i":
        samples = _unsigned(samples)
    if bits is None:
        bits = _bits_filled(samples)
    return np.minimum(samples >> (bits - 8), 255).astype(np.uint8)


def is_dark(image: np.ndarray) -> bool:
    """Whether a uint8 image stays below a quarter of white, hot pixels aside."""
    glimpse = image[::_GLIMPSE_STEP, ::_GLIMPSE_STEP]  # which settles it for nearly every image
    return all(np.count_nonzero(pixels >= _QUARTER_OF_WHITE) <= _hot_samples(image) for pixels in (glimpse, image))


def brightened(image: np.ndarray) -> np.ndarray:
    """A dark image as `to_8_bits` gives the same scene from a deeper file, which it takes to have two bits fewer."""
    return np.minimum(image, _QUARTER_OF_WHITE - 1) * 4


def _unsigned(samples: np.ndarray) -> np.ndarray:
    """Signed integers, counted from their black. That is the type's least value if they reach far below zero."""
    darkest, _ = _robust_range(samples)
    least = np.iinfo(samples.dtype).min
    black = least if darkest < _DARKEST_PEAK * least else min(darkest, 0)
    return np.maximum(samples.astype(np.int64) - int(black), 0)


def _from_floats(samples: np.ndarray) -> np.ndarray:
    samples = _without_missing(samples.astype(np.float32))
    darkest, brightest = _robust_range(samples)
    black = darkest if darkest < -(_OVERSHOOT - 1) * abs(brightest) else 0  # slightly negative samples are only noise
    samples = samples - black
    peak = brightest - black

    if _DARKEST_PEAK < peak <= _OVERSHOOT or peak <= 0:
        white = 1.0
    elif peak < _DARKEST_PEAK * 255:
        white = 2.0 ** math.ceil(math.log2(peak))
    else:
        white = 2.0 ** _bits_holding(peak / _OVERSHOOT, _spacing(samples)) - 1
    return np.rint(samples.clip(0, white) * (255 / white)).astype(np.uint8)


def _without_missing(samples: np.ndarray) -> np.ndarray:
    """Give each pixel that is not a number the colour of the nearest that is."""
    from scipy.ndimage import distance_transform_edt  # deferred: few files need it

    missing = ~np.isfinite(samples).all(axis=2)
    if not missing.any():
        return samples
    if missing.all():
        raise ValueError("no pixel is a number")
    rows, columns = distance_transform_edt(missing, return_distances=False, return_indices=True)
    return samples[rows, columns]


def _bits_filled(samples: np.ndarray) -> int:
    """The depth of the camera that gave these whole numbers, or that to which they were scaled."""
    _, peak = _robust_range(samples)
    spacing = _spacing(samples)
    bits = _bits_holding(peak, spacing)
    if bits == 14 and spacing >= 4 and peak > 256 * spacing:
        return 16  # more than 8 bits, with empty ones below them: a dark scene, aligned at the top

    # A saturated pixel shows the true depth of a dark scene.
    for camera_bits in _CAMERA_BITS:
        if camera_bits == bits + 2 and samples.max() == 2**camera_bits - 1:
            return camera_bits
    return bits


def _bits_holding(peak: float, spacing: float) -> int:
    """The least even number of bits that holds `peak`, and makes values `spacing` apart one grey level apart."""
    for_peak = int(peak).bit_length()
    for_spacing = 8 + round(math.log2(spacing))
    bits = max(8, for_peak, min(for_spacing, for_peak + 3))
    return bits + bits % 2


def _robust_range(samples: np.ndarray) -> tuple[float, float]:
    """The least and greatest samples, leaving out hot and dead pixels."""
    left_out = _hot_samples(samples)
    ordered = np.sort(samples, axis=None)
    return ordered[left_out].item(), ordered[-1 - left_out].item()


def _hot_samples(samples: np.ndarray) -> int:
    height, width, channels = samples.shape
    pixels = height * width
    return channels * int(min(max(_HOT_PIXELS, _HOT_SHARE * pixels), _MOST_HOT_SHARE * pixels))


def _spacing(samples: np.ndarray) -> float:
    """The step between the values that occur: a power of 4 where shallower data were scaled up, and otherwise 1."""
    values = samples.ravel()
    levels = np.unique(values[:: max(len(values) // _SAMPLED_VALUES, 1)])
    if len(levels) < _LEAST_LEVELS:
        return 1
    usual_step = max(float(np.quantile(np.diff(levels), 0.25, method="lower")), 1)
    power = 4 ** round(math.log(usual_step, 4))
    return power if math.isclose(usual_step, power, rel_tol=_SPACING_TOLERANCE) else 1
