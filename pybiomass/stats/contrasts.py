"""How a factor's levels become columns: R's contrasts, by name or as a matrix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.text import as_text
from pybiomass.stats.expressions import Expression

type Contrast = str | pd.DataFrame  # one of `NAMES`, or a matrix with a row for each level
type ContrastsArgument = str | Mapping[str, Any] | None

TREATMENT = "contr.treatment"
NAMES = (TREATMENT, "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")
# Keys of the argument that name no factor. R sends its options("contrasts"), and what its factors carry, under these.
UNORDERED = "(unordered)"
ORDERED = "(ordered)"
OF_COLUMNS = "(of columns)"


def contrast_matrix(contrast: Contrast, levels: list[str]) -> pd.DataFrame:
    """A row for each level. The columns' names are what R puts after the factor's."""
    if isinstance(contrast, pd.DataFrame):
        return contrast.reindex(levels)
    indicators = pd.DataFrame(np.eye(len(levels)), levels, levels)
    if contrast == TREATMENT:
        return indicators.iloc[:, 1:]
    if contrast == "contr.SAS":
        return indicators.iloc[:, :-1]

    from patsy.contrasts import Helmert, Poly, Sum  # deferred: most formulas have no need of it

    coding = {"contr.sum": Sum, "contr.helmert": Helmert, "contr.poly": Poly}[contrast]
    matrix = coding().code_without_intercept(levels).matrix
    names = [str(number) for number in range(1, len(levels))]
    if contrast == "contr.poly":
        names = [{"1": ".L", "2": ".Q", "3": ".C"}.get(name, f"^{name}") for name in names]
    return pd.DataFrame(matrix, levels, names)


def chosen_contrasts(
    given: ContrastsArgument, factors: Mapping[Expression, list[str]], table: pd.DataFrame
) -> dict[str, Contrast]:
    """The contrast of each factor, by its label. `factors` holds the levels of each that are fitted."""
    if isinstance(given, str):
        given = {UNORDERED: given}
    if not isinstance(given, Mapping | None):
        raise InputError("`contrasts` must be one name, such as 'contr.sum', or a name or matrix for each factor.")
    asked = dict(given or {})
    for_unordered = asked.pop(UNORDERED, TREATMENT)
    for_ordered = asked.pop(ORDERED, "contr.poly")
    carried = dict(asked.pop(OF_COLUMNS, {}))

    contrasts = {}
    for factor, levels in factors.items():
        default = for_ordered if factor.is_ordered(table) else for_unordered
        name = factor.label.strip("`")
        if name in asked or factor.label in asked:
            contrast = _checked(asked.pop(name if name in asked else factor.label), name, levels)
        else:
            contrast = _checked(carried.get(name, default), name, levels)
        if isinstance(contrast, pd.DataFrame) and set(contrast.index) != set(levels):
            warn(f"The contrasts of '{name}' are for other levels than the fitted rows have, so {default} is used.")
            contrast = _checked(default, name, levels)
        contrasts[factor.label] = contrast
    if asked:
        known = listed(factor.label for factor in factors) or "none"
        raise InputError(f"`contrasts` names {listed(asked)}, but the formula's factors are {known}.")
    return contrasts


def _checked(contrast: Any, factor: str, levels: list[str]) -> Contrast:
    """A matrix has its levels as its index or in a first column of text, or else has the levels in their order."""
    wanted = f"The contrasts of '{factor}' must be one of {listed(NAMES)}, or a matrix with a row for each level"
    if isinstance(contrast, str):
        if contrast not in NAMES:
            raise InputError(f"{wanted}; not '{contrast}'.")
        return contrast
    try:
        matrix = pd.DataFrame(contrast)
        if not pd.api.types.is_numeric_dtype(matrix.iloc[:, 0]):
            matrix = matrix.set_index(matrix.columns[0])
        elif isinstance(matrix.index, pd.RangeIndex):
            matrix = matrix.set_axis(levels)
        if isinstance(matrix.columns, pd.RangeIndex):
            matrix.columns = matrix.columns + 1
        matrix = matrix.astype(float).set_axis(as_text(matrix.index.to_series()).tolist()).rename(columns=str)
    except (TypeError, ValueError, LookupError) as error:
        raise InputError(f"{wanted}.") from error
    if matrix.empty or not (np.isfinite(matrix).all(axis=None) and matrix.index.is_unique and matrix.columns.is_unique):
        raise InputError(f"{wanted}.")
    return matrix
