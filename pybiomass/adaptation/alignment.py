"""`adapt`, which carries a model on frozen features to a new device. It needs no PyTorch."""

from __future__ import annotations

from typing import overload

import pandas as pd

from pybiomass.adaptation.classifiers import align_classifier
from pybiomass.adaptation.masses import LEAST_SPECIMENS, align_deep_model
from pybiomass.deep import views
from pybiomass.errors import FitError, InputError
from pybiomass.identification.classifier import Classifier
from pybiomass.mass.images.frozen import DeepModel
from pybiomass.storage.stored import Stored


@overload
def adapt(model: Classifier, frames: pd.DataFrame) -> Classifier: ...
@overload
def adapt(model: Stored, frames: pd.DataFrame) -> Stored: ...
def adapt(model: Stored, frames: pd.DataFrame) -> Stored:
    """Align a frozen classifier or a "deep" model with the images of another device. No labels are needed.

    For a network that was trained end to end, give `target` or `start_from` to `fit` or `fit_classifier`.

    Parameters
    ----------
    model
        A classifier fitted with method "frozen", or a mass model fitted with method "deep".
    frames
        A frames table of at least 20 specimens from the new device, with `path` and `specimen`. A classifier also
        learns from any that have a label, in the column that it was fitted to.

    Returns
    -------
    A model for the new device. The one that was given is unchanged. It is returned as it is, with a warning,
    if the new images have no labels and either look like the old ones or leave a classifier unsure.

    Notes
    -----
    The taxa may have any shares on the new device, but give it as many of them as you can. Nothing is held out there,
    so check the result on some specimens that you know.
    """
    if isinstance(model, DeepModel):
        return align_deep_model(model, _enough_frames(frames))
    if isinstance(model, Classifier) and model.head is not None and model.familiar is not None:
        return align_classifier(model, model.head, model.familiar, _enough_frames(frames))
    raise InputError(
        "`adapt` takes a frozen classifier or a 'deep' model. A linear model needs `recalibrate`, and a trained "
        "network the arguments `target` or `start_from`."
    )


def _enough_frames(frames: pd.DataFrame) -> pd.DataFrame:
    """The frames table, once it is known to have enough specimens to estimate the features' means from."""
    frames = views.image_table(frames)
    count = frames.dropna(subset="path")["specimen"].nunique()
    if count < LEAST_SPECIMENS:
        raise FitError(f"Too few rows: aligning needs images of {LEAST_SPECIMENS} specimens, and there are {count}.")
    return frames
