"""What a network is trained on. The images are decoded and framed once, and held in memory for all epochs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Sample
from pybiomass.errors import FitError, warn
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.parallel import map_threads, progress_bar

_LEAST_EXAMPLES = 2  # to train on, to validate on, and of a target domain


class Examples(NamedTuple):
    """All but `unlabelled` have a row for each example."""

    windows: np.ndarray  # (n, views, side, side, 3) uint8
    metadata: np.ndarray  # (n, m) float32; m may be 0
    targets: np.ndarray  # float32 masses or their logs, as the loss takes them; or int64 classes
    validation: np.ndarray  # bool: whether it is set aside
    unlabelled: np.ndarray  # (k, 1, side, side, 3) windows of the domain to adapt to; k may be 0


class _Decoded(NamedTuple):
    windows: np.ndarray  # (usable samples, views, side, side, 3) uint8
    kept: list[int]  # the positions of those samples


def read_examples(
    framing: Framing, samples: list[Sample], targets: np.ndarray, validation: np.ndarray, unlabelled_paths: list[str]
) -> Examples:
    """Decode the samples, each of which has an entry in `targets` and `validation`, and a target domain's images.

    Those that cannot be read, or whose animal does not fit the window, are left out with a warning.
    """
    windows, kept = _decode(framing, samples)
    validation_count = validation[kept].sum()
    training_count = len(kept) - validation_count
    if min(training_count, validation_count) < _LEAST_EXAMPLES:
        raise FitError("Too few rows: there are not enough readable images to train and to validate on.")
    metadata = np.array([sample.metadata for sample in samples], np.float32)
    unlabelled = _unlabelled_windows(framing, unlabelled_paths)
    return Examples(windows, metadata[kept], targets[kept], validation[kept], unlabelled)


def _unlabelled_windows(framing: Framing, paths: list[str]) -> np.ndarray:
    if not paths:
        return np.empty((0, 1, framing.side, framing.side, 3), np.uint8)
    windows = _decode(framing, [Sample((path,)) for path in paths]).windows
    if len(windows) < _LEAST_EXAMPLES:
        raise FitError("Too few rows: the images of `target` cannot be read, or do not fit the window.")
    return windows


def _decode(framing: Framing, samples: list[Sample]) -> _Decoded:
    view_count = len(samples[0].paths)
    pixels = np.empty((len(samples), view_count, framing.side, framing.side, 3), np.uint8)
    kept: list[int] = []
    with single_threaded_opencv(), progress_bar("Reading", len(samples), "frames") as bar:
        for position, windows in enumerate(map_threads(lambda sample: sample.windows(framing), samples)):
            usable = [window.pixels for window in windows if window is not None and not window.cut]
            if len(usable) == view_count:
                pixels[len(kept)] = usable
                kept.append(position)
            bar.update()
    left_out = len(samples) - len(kept)
    if left_out:
        warn(f"{left_out} images are not trained on: they cannot be read, or do not fit the window.")
    return _Decoded(pixels[: len(kept)], kept)
