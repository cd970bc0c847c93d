"""What the tools that inspect a classifier, in embedding.py and attention.py, have in common."""

from __future__ import annotations

import pandas as pd

from pybiomass.deep import views
from pybiomass.errors import InputError, whole_number
from pybiomass.identification.classifier import Classifier

FRAME_ORDER = ["specimen", "run", "time", "camera", "path"]  # sorts frames alike, whatever the order of their rows


def check_inspectable(classifier: object) -> None:
    """A user's own network gives us no features to look at."""
    if not isinstance(classifier, Classifier) or classifier.familiar is None:
        raise InputError("`classifier` must be one from `fit_classifier`.")


def draw_frames(frames: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """Up to `most` frames with an image, in the table's order. Which are drawn does not depend on that order."""
    most = whole_number("most", most, 1)
    seed = whole_number("seed", seed, 0)
    pictured = views.image_table(frames).dropna(subset="path")
    by_name = pictured.sort_values(FRAME_ORDER)
    drawn = by_name.sample(min(most, len(by_name)), random_state=seed)
    return drawn.sort_index(ignore_index=True)
