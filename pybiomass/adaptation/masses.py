"""A "deep" mass model carried to a new device by aligning its features."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.adaptation.evidence import UNCHANGED, looks_different
from pybiomass.deep.novelty import NEIGHBOURS, Familiar, nearest, nearest_rows
from pybiomass.deep.views import image_table
from pybiomass.errors import FitError, warn
from pybiomass.mass.images.features import Features, log_areas
from pybiomass.mass.images.frozen import DeepModel
from pybiomass.mass.images.specifying import specimens_and_frames

LEAST_SPECIMENS = 20
_MATCHING_ROUNDS = 10


def align_deep_model(model: DeepModel, frames: pd.DataFrame) -> DeepModel:
    """Each specimen is compared with the most like it, so that a real difference in taxa or size is not taken away."""
    frames = image_table(frames)
    specimens, _ = specimens_and_frames(frames[["specimen"]].drop_duplicates(), frames)
    old_area, old_features = _with_both(model.data, model.features)
    new_area, new_features = _with_both(specimens, model.encode(specimens, frames))
    if len(new_area) < LEAST_SPECIMENS:
        raise FitError(f"Too few rows: only {len(new_area)} of the new specimens have an area and a readable image.")

    familiar = model.corrector.familiar
    if not looks_different(familiar, new_features):
        if model.feature_shift is not None:  # it was adapted to another device, and these are from its first
            return replace(model, feature_shift=None)
        warn(UNCHANGED)
        return model

    centred_area = old_area - old_area.mean()
    slopes_on_area = centred_area @ (old_features - old_features.mean(axis=0)) / (centred_area @ centred_area)
    expected_mean = old_features.mean(axis=0) + slopes_on_area * (new_area.mean() - old_area.mean())
    # The search starts from no shift, and from that of the means at equal area, which assumes the same shares of taxa.
    starts = (np.zeros(len(expected_mean)), new_features.mean(axis=0) - expected_mean)
    shifts = [_matched_shift(familiar, new_features, start) for start in starts]
    shift = min(shifts, key=lambda each: _distance(familiar, new_features - each))

    # Nothing was held out on the new device, so its intervals are no narrower than the linear model's.
    calibration = model.corrector.calibration
    corrector = replace(model.corrector, calibration=calibration._replace(width=max(calibration.width, 1)))
    return replace(model, corrector=corrector, feature_shift=shift)


def _matched_shift(familiar: Familiar, features: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The mean difference of the specimens from their nearest training specimens. Each is found from the other."""
    reference = familiar.reference.astype(np.float32)
    for _ in range(_MATCHING_ROUNDS):
        matches = nearest_rows(familiar.standardised(features - shift), reference, NEIGHBOURS)
        shares = np.bincount(matches.ravel(), minlength=len(reference)) / matches.size
        shift = features.mean(axis=0) - (shares @ reference * familiar.scale + familiar.centre)
    return shift


def _distance(familiar: Familiar, features: np.ndarray) -> float:
    return float(nearest(familiar.standardised(features), familiar.reference).mean())


def _with_both(specimens: pd.DataFrame, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """The log areas and the features of the specimens that have both."""
    log_area = log_areas(specimens)
    values = features.for_rows(specimens).astype(float)
    has_both = np.isfinite(log_area) & np.isfinite(values).all(axis=1)
    return log_area[has_both], values[has_both]
