"""Weights that are all in the wrong unit agree with each other, so only an outside standard can show it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import quietly, warn
from pybiomass.io.headers.counts import MASS_OF
from pybiomass.io.text import as_text
from pybiomass.mass.equations import from_equations
from pybiomass.mass.roles import Roles
from pybiomass.measuring.columns import column_or_missing

# The wrong unit is a factor of 1,000. A wet weight, or a general equation, is seldom off by more than ten.
_LEAST_FACTOR = 100


def warn_of_wrong_unit(specimens: pd.DataFrame) -> None:
    """For specimens that have a size in millimetres."""
    weighings = Roles().weighings(specimens)
    is_alone = weighings.weighed & ~weighings.batched & ~weighings.censored
    is_alone &= as_text(column_or_missing(specimens, MASS_OF)).str.casefold().ne("all").to_numpy()
    if not is_alone.any():
        return
    sizes_and_taxa = specimens[is_alone].filter(regex="(?i)_mm2?$|^(taxon|genus|family|order)$")
    with quietly():
        published = from_equations().predict(sizes_and_taxa)["pred_median"].to_numpy()
    ratio = pd.Series(weighings.value[is_alone] / published).median()
    if np.isnan(ratio) or 1 / _LEAST_FACTOR < ratio < _LEAST_FACTOR:
        return
    how, unit = (f"{ratio:,.0f} times", "µg") if ratio > 1 else (f"1/{1 / ratio:,.0f} of", "g")
    warn(
        f"The weights are about {how} what published equations give for animals of their size. If they are in {unit}, "
        f"head their column 'mass_{unit}'. If not, check the sizes' unit or `px_per_mm`."
    )
