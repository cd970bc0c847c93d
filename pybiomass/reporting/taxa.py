"""The report's section on what each taxon's estimates rest on."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.io.text import as_text
from pybiomass.mass.default_predictors import UNIDENTIFIED
from pybiomass.mass.model import Model
from pybiomass.mass.taxon_equations import ALL_ANIMALS
from pybiomass.reporting.blocks import Columns, Section, count, number, span, table
from pybiomass.sampling.totals import taxon_column
from pybiomass.stats.columns import holds_numbers, numbers_or_missing


def taxa(model: Model, specimens: pd.DataFrame, n_animals: np.ndarray) -> Section:
    equations = model.taxon_lines()
    group = model.roles.group if len(equations) else taxon_column(model, specimens)
    size = next((name for name in model.predictors(specimens) if _is_size(specimens, name)), None)

    names = pd.Series(ALL_ANIMALS, specimens.index, dtype="str")
    if group in specimens:
        names = as_text(specimens[group]).fillna(UNIDENTIFIED)
    animals = pd.DataFrame({"level": names.array, "size": numbers_or_missing(specimens, size), "n": n_animals})
    levels = animals.groupby("level")
    here = levels.agg(n=("n", "sum"), smallest=("size", "min"), largest=("size", "max")).reset_index()
    rows = here.merge(equations, how="outer", on="level")
    rows["n"] = rows["n"].fillna(0)
    if len(equations):
        rows["n_weighed"] = rows["n_weighed"].fillna(0)
    rows["sizes"] = span(rows, "smallest", "largest")
    rows["weighed_sizes"] = span(rows, "size_min", "size_max")

    columns: Columns = {
        "level": (group or "taxon", str),
        "n": ("animals", count),
        "sizes": (f"their {size}", format),
        "n_weighed": ("weighed for the model", count),
        "weighed_sizes": (f"weighed {size}", format),
        "equation": ("equation", str),
        "sigma": ("residual SD", number),
    }
    if len(equations):
        caption = (
            "An equation gives the median of an average sample; log is the natural logarithm. Totals use the mean, "
            "which is larger. A taxon with no equation is estimated from the others."
        )
    else:
        caption = "The model that these were estimated by is given below."
    return Section("The taxa", [table(rows, caption, columns)])


def _is_size(specimens: pd.DataFrame, name: str) -> bool:
    return name in specimens and holds_numbers(specimens[name])
