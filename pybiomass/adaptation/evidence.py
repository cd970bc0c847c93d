"""Whether there is anything to adapt to."""

from __future__ import annotations

import numpy as np
from scipy import special

from pybiomass.deep.drift import Departures
from pybiomass.deep.novelty import Familiar

UNCHANGED = "These images look like those that the model was fitted to, so it is left as it is."
TOO_UNSURE = (
    "The classifier is too unsure of these specimens to learn from its own answers, so it is left as it is. "
    "Label a few of each taxon, and adapt it again."
)
_USUAL_SHARE = 0.1  # of specimens that are unfamiliar on the model's own device, at most
_CLEAR_P = 0.01


def looks_different(source: Familiar, features: np.ndarray) -> bool:
    """Whether the specimens have drifted together, or clearly too many of them are unfamiliar."""
    unfamiliar = int((source.novelty(features) > 1).sum())
    chance_of_so_many = special.bdtrc(unfamiliar - 1, len(features), _USUAL_SHARE)
    return bool(chance_of_so_many < _CLEAR_P or Departures.from_familiar(source).drifted(features).any())
