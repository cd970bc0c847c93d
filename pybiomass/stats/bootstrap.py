"""The parametric bootstrap, as lme4's bootMer does it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.parallel import progress_bar
from pybiomass.stats.regression import Regression

_CELLS = 4_000_000  # of work space at once
_MOST_AT_ONCE = 125


def bootstrap(regression: Regression, replicates: int, seed: int) -> pd.DataFrame:
    """Simulate from the fit, with new random effects, and fit again: `replicate`, `group`, `term` and `estimate`."""
    if not regression.plain:
        raise InputError("The bootstrap is not available for a robust fit, or one to batched or censored weights.")
    at_once = int(np.clip(_CELLS // regression.cells_per_refit, 1, _MOST_AT_ONCE))
    rng = np.random.default_rng(seed)
    refits = []
    with progress_bar("Bootstrap", replicates, "fits") as bar:
        for done in range(0, replicates, at_once):  # threads would only queue for BLAS's lock on matrices this small
            count = min(at_once, replicates - done)
            refits.append(regression.refit_all(regression.simulate(count, rng)))
            bar.update(count)
    wide = pd.concat(refits).set_axis(pd.RangeIndex(1, replicates + 1, name="replicate"))
    long = wide.rename_axis(columns=["group", "term"]).melt(value_name="estimate", ignore_index=False).reset_index()
    long["group"] = long["group"].mask(long["group"] == "")  # the fixed effects have none
    return long
