"""A "deep" mass model carried to a new device by aligning its features."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.deep.views import image_table
from pybiomass.errors import FitError
from pybiomass.mass.images.features import Features, log_areas
from pybiomass.mass.images.frozen import DeepModel
from pybiomass.mass.images.specifying import specimens_and_frames

LEAST_SPECIMENS = 20


def align_deep_model(model: DeepModel, frames: pd.DataFrame) -> DeepModel:
    """The features' means are aligned at equal area, so that a real difference in size is not taken away."""
    frames = image_table(frames)
    specimens, _ = specimens_and_frames(frames[["specimen"]].drop_duplicates(), frames)
    old_area, old_features = _with_both(model.data, model.features)
    new_area, new_features = _with_both(specimens, model.encode(specimens, frames))
    if len(new_area) < LEAST_SPECIMENS:
        raise FitError(f"Too few rows: only {len(new_area)} of the new specimens have an area and a readable image.")

    centred_area = old_area - old_area.mean()
    slopes_on_area = centred_area @ (old_features - old_features.mean(axis=0)) / (centred_area @ centred_area)
    expected_mean = old_features.mean(axis=0) + slopes_on_area * (new_area.mean() - old_area.mean())

    # Nothing was held out on the new device, so its intervals are no narrower than the linear model's.
    calibration = model.corrector.calibration
    corrector = replace(model.corrector, calibration=calibration._replace(width=max(calibration.width, 1)))
    return replace(model, corrector=corrector, feature_shift=new_features.mean(axis=0) - expected_mean)


def _with_both(specimens: pd.DataFrame, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """The log areas and the features of the specimens that have both."""
    log_area = log_areas(specimens)
    values = features.for_rows(specimens).astype(float)
    has_both = np.isfinite(log_area) & np.isfinite(values).all(axis=1)
    return log_area[has_both], values[has_both]
