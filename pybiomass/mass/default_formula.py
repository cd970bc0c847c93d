"""The default model's formula, and the priors that let it be fitted however few animals were weighed.

    log(mass) = a + b · log(size) + c · log(speed)        for all animals, with flat priors
              + each taxon's height and slope + the heights of its higher ranks, its sample and its site
              + a bend in size and in speed
              + a residual, whose variance goes by the taxon and the mass (stats/scatter.py)

All but the first line are random effects. Each of their SDs has a log-normal prior (stats/mixed/priors.py) about the
value below, so a term that the weights do not call for is shrunk away, and none is ever chosen by a test.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.mass.default_predictors import ALL_COLUMN, BOUNDED_COLUMN, Columns
from pybiomass.mass.places import EARLIER_FIT
from pybiomass.mass.regressions import RegressionSet, TrainingRows
from pybiomass.stats.formula import parse_formula
from pybiomass.stats.language.syntax import quoted

# The likeliest SDs, in log mass.
TAXON_SD = 0.5
RANK_SD = 0.3
PLACE_SD = 0.1  # of samples, and of sites
SEASON_SD = 0.2  # between the fits of a model that was updated
# These two are for a size that is in proportion to mass. An area or a length is first scaled by its exponent.
SLOPE_SD = 0.06
BEND_SD = 0.02
SPEED_BEND_SD = 0.07  # drag grows faster than speed
BOUNDED_SD = 0.15  # of what is assumed of the animals whose speed is only bounded


class _RandomTerm(NamedTuple):
    text: str
    sds: list[float]  # one for each of its effects


def fit_default(rows: TrainingRows, columns: Columns, weighed: np.ndarray, with_speed: bool) -> RegressionSet:
    """The regression on size, or on size and speed. `weighed` are the rows that have those and a weight."""
    fixed = [f"log({quoted(columns.size)})"]
    if with_speed:
        fixed.append(f"log({columns.speed})")
    response = f"log({quoted(rows.roles.response)})"
    if rows.settings.method == "ols":
        formula = parse_formula(f"{response} ~ {' + '.join(fixed)}")
        return RegressionSet.fit(rows, formula, separate=rows.settings.by is not None)
    if rows.settings.method == "mixed" and columns.group is None:
        raise InputError("method='mixed' needs groups: a `taxon` column, or `by` to name another.")

    table = rows.table[weighed]
    exponent = _rough_exponent(rows, weighed, columns.size)
    terms = [
        *_taxon_terms(table, columns, exponent),
        *_place_terms(columns),
        _bends(table, columns, exponent, with_speed),
    ]
    formula = parse_formula(f"{response} ~ {' + '.join([*fixed, *(term.text for term in terms)])}")
    prior_sds = {grouping.name: term.sds for grouping, term in zip(formula.groupings, terms, strict=True)}
    scatter_by = None if columns.group is None else formula.groupings[0].name
    return RegressionSet.fit(rows, formula, scatter_by, prior_sds=prior_sds)


def default_reason(regressions: RegressionSet, columns: Columns) -> str:
    """A sentence on how the taxa enter the model."""
    if not regressions.pooled.mixed:
        by = regressions.rows.settings.by
        return "One OLS line for all, as asked." if by is None else f"One OLS line for each {by}, as asked."
    if columns.group is None:
        reason = "One line for all, as no column of taxa was found or named in `taxon`"
    else:
        count = len(regressions.known_groups)
        reason = f"Partial pooling of intercepts and slopes over {count} group{'s' * (count > 1)} ({columns.group})"
    if columns.places:
        reason += f", with effects of {listed(columns.places)}"
    return f"{reason}. The line may bend, and the scatter may change with mass."


def _rough_exponent(rows: TrainingRows, weighed: np.ndarray, size: str) -> float:
    """The ratio of the SDs of log mass and log size: about 3 for a length, and 1.5 for an area."""
    weighings = rows.weighings.take(weighed)
    members = np.where(weighings.batched, np.bincount(weighings.batch + 1)[weighings.batch + 1], 1)
    sizes = rows.table[size].to_numpy()[weighed]
    if len(sizes) < 2 or sizes.min() <= 0 or np.ptp(sizes) == 0:  # the fit will say what is wrong
        return 1.0
    return float(np.log(weighings.value / members).std() / np.log(sizes).std())


def _taxon_terms(table: pd.DataFrame, columns: Columns, exponent: float) -> list[_RandomTerm]:
    """The taxon's, and one for each rank that holds some of the taxa together."""
    if columns.group is None:
        return []
    terms = [_RandomTerm(f"(log({quoted(columns.size)}) | {quoted(columns.group)})", [TAXON_SD, SLOPE_SD * exponent])]
    levels_below = table[columns.group].nunique()
    for rank in columns.ranks:
        levels = table[rank].nunique()
        if 1 < levels < levels_below:
            terms.append(_RandomTerm(f"(1 | {quoted(rank)})", [RANK_SD]))
        levels_below = min(levels_below, levels)
    return terms


def _place_terms(columns: Columns) -> list[_RandomTerm]:
    sds = {place: SEASON_SD if place == EARLIER_FIT else PLACE_SD for place in columns.places}
    return [_RandomTerm(f"(1 | {quoted(place)})", [sd]) for place, sd in sds.items()]


def _bends(table: pd.DataFrame, columns: Columns, exponent: float, with_speed: bool) -> _RandomTerm:
    """Effects of the one group that holds all the animals. Being random is what shrinks them."""
    effects = {_square_of_log(table, columns.size): BEND_SD * exponent**2}
    if with_speed:
        effects[_square_of_log(table, columns.speed)] = SPEED_BEND_SD
        if table[BOUNDED_COLUMN].any():
            effects[BOUNDED_COLUMN] = BOUNDED_SD
    terms = " + ".join(effects)
    bar = "|" if len(effects) == 1 else "||"
    return _RandomTerm(f"(0 + {terms} {bar} {ALL_COLUMN})", list(effects.values()))


def _square_of_log(table: pd.DataFrame, name: str) -> str:
    """It is centred near the median, so that the slope is the one there. The centre changes no estimate."""
    middle = table[name].median()
    centre = float(f"{middle:.2g}") if middle > 0 else 1.0
    return f"I(log({quoted(name)}/{centre:g})^2)"
