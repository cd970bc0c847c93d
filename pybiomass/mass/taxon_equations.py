"""Each taxon's line, written out as an equation."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd

from pybiomass.mass.regressions import RegressionSet
from pybiomass.stats import tables
from pybiomass.stats.columns import as_factor, combined_factor, magnitudes
from pybiomass.stats.design import INTERCEPT
from pybiomass.stats.regression import Regression

EQUATION_TYPES = {
    "level": "str",
    "n_weighed": "int",
    "size_min": "float",
    "size_max": "float",
    "sigma": "float",
    "equation": "str",
}
ALL_ANIMALS = "(all)"


def equations_table(rows: Collection[tuple[object, ...]] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(EQUATION_TYPES)).astype(EQUATION_TYPES)


def taxon_equations(regressions: RegressionSet, of_taxon: Collection[str]) -> pd.DataFrame:
    """A row for each fitted group. `of_taxon` are the columns whose random effects belong to its line."""
    pooled = regressions.pooled
    table = regressions.rows.table[pooled.observations.used]
    group = regressions.rows.roles.group
    if group in table:
        factor = as_factor(table[group])
        members = {level: factor.codes == code for code, level in enumerate(factor.levels)}
    else:
        members = {ALL_ANIMALS: np.ones(len(table), bool)}

    sizes = pooled.design.numeric_predictors
    size = magnitudes(table, sizes[0].columns[0]) if sizes else np.full(len(table), np.nan)
    effects = _effects_by_row(pooled, of_taxon)
    rows = []
    for level, own in members.items():
        if level in regressions.lines:
            line = regressions.lines[level]
            coefficients = dict(zip(line.design.fixed_names, line.beta, strict=True))
            sigma = line.sigma
        else:
            applies = pooled.observations.x[own].any(axis=0)  # another taxon's fixed effect does not
            terms = np.array(pooled.design.fixed_names)[applies].tolist()
            coefficients = dict(zip(terms, pooled.beta[applies], strict=True))
            for term, effect in effects.iloc[own.argmax()].items():
                coefficients[term] = coefficients.get(term, 0.0) + effect
            sigma = np.sqrt(np.mean((pooled.scatter.variance * pooled.observations.given_weights)[own]))
        equation = _written_out(pooled.formula.response.label, coefficients)
        equation += "".join(f" + {offset.label}" for offset in pooled.formula.offsets)
        rows.append((level, own.sum(), size[own].min(), size[own].max(), sigma, equation))
    return equations_table(rows)


def _effects_by_row(regression: Regression, columns: Collection[str]) -> pd.DataFrame:
    """For each fitted row and term, the sum of the random effects of the groupings that go by these columns alone."""
    effects = tables.group_effects(regression, 0.95, with_fixed=False)
    summed = pd.DataFrame(index=range(regression.observations.n))
    for grouping in regression.formula.groupings:
        if set(grouping.columns) <= set(columns):
            own = effects[effects["group"] == grouping.name].pivot(index="level", columns="term", values="estimate")
            factor = combined_factor(regression.observations.table, grouping.columns)
            by_row = own.loc[factor.levels].iloc[factor.codes].reset_index(drop=True)
            summed = summed.add(by_row, fill_value=0)
    return summed


def _written_out(response: str, coefficients: dict[str, float]) -> str:
    equation = f"{response} ="
    for position, (term, value) in enumerate(coefficients.items()):
        if position == 0:
            equation += " −" if value < 0 else " "
        else:
            equation += " − " if value < 0 else " + "
        equation += f"{abs(value):.5g}" if term == INTERCEPT else f"{abs(value):.4g} × {term}"
    return equation
