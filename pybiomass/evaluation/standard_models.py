"""The standard models, scored on the same folds."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import FitError, check_columns, quietly, warn, whole_number
from pybiomass.evaluation.folds import FOLDS, make_folds
from pybiomass.evaluation.mass_metrics import metrics
from pybiomass.evaluation.masses import estimate_held_out, predictor
from pybiomass.io.factors import with_overall_level
from pybiomass.mass.options import Options
from pybiomass.mass.specifying import specify
from pybiomass.mass.taxa import find_taxon
from pybiomass.stats.folds import Folds

_ALL_TAXA = "(all)"


class _Candidate(NamedTuple):
    name: str
    options: Options
    per_frame: bool = False


def evaluate(
    specimens: pd.DataFrame,
    frames: pd.DataFrame | None = None,
    *,
    by: str | None = None,
    folds: int = FOLDS,
    seed: int = 0,
    split: str | None = None,
    draws: int = 1000,
) -> pd.DataFrame:
    """Compare the standard models on the same folds.

    They are one line, a line for each taxon and a mixed model, each with and without the speed, as in Tables 3 to 5 of
    "Computer vision-based estimation of invertebrate biomass".

    Parameters
    ----------
    specimens
        A specimens table with weights: `area_px` and `mass_mg`, and the speed and the taxon where they are known.
    frames
        The frames table. With it, that paper's own estimator, the median over frames, is scored too.
    by
        The column of taxa. By default it is the one that `fit` would take.
    folds
        The number of folds.
    seed
        The same seed gives the same folds and standard errors.
    split
        A column whose rows stay together in one fold, such as the individual.
    draws
        The number of bootstrap resamples behind each `_se` column.

    Returns
    -------
    The columns of `metrics`, for each `scheme` (random folds, or each taxon left out), `model` and taxon. Rows for all
    taxa together have "(all)" as their taxon.
    """
    check_columns(specimens, [] if by is None else [by], "`specimens`")
    draws = whole_number("draws", draws, 0)
    taxon = by or find_taxon(specimens)
    taxa = taxon if taxon is not None and specimens[taxon].nunique() > 1 else None
    one_line = Options(method="ols", taxon=taxon, split=split)
    with quietly():
        specification, table = specify(specimens, one_line)
        size, *speed = specification.fit(table).predictors(table)
    one_line = replace(one_line, size=size)
    has_speed = bool(speed)
    candidates = _candidates(one_line, taxa, has_speed, frames is not None)

    roles = specification.roles
    trials = [(f"{folds}-fold", make_folds(roles, specimens, folds, seed), candidates)]
    if taxa is not None:
        # A taxon that is left out has no line of its own.
        able = [each for each in candidates if each.options.by is None or each.options.method == "mixed"]
        trials.append((f"{taxa} left out", make_folds(roles, specimens, leave_out=taxa), able))

    tables = []
    for scheme, dealt, tried in trials:
        for candidate in tried:
            try:
                held_out = _held_out(candidate, specimens, dealt, frames)
            except FitError as error:
                warn(f"'{candidate.name}' is left out of the {scheme} comparison. {error}")
                continue
            scores = _overall_and_by_taxon(held_out, taxon or "taxon", taxa is not None, draws, seed)
            scores.insert(0, "scheme", scheme)
            scores.insert(1, "model", candidate.name)
            tables.append(scores)
    if not tables:
        raise FitError("Too few rows: no model could be cross-validated.")
    table = pd.concat(tables, ignore_index=True)
    if taxon is not None:
        table[taxon] = with_overall_level(table[taxon], specimens[taxon], _ALL_TAXA)
    return table


def _candidates(one_line: Options, taxa: str | None, has_speed: bool, has_frames: bool) -> list[_Candidate]:
    predictors = {"area": False, "area+speed": True} if has_speed else {"area": False}
    forms = {"pooled OLS": one_line}
    if taxa is not None:
        forms[f"OLS by {taxa}"] = replace(one_line, by=taxa)
        forms["mixed"] = replace(one_line, method="mixed", by=taxa)

    candidates = []
    for form, options in forms.items():
        for label, speed in predictors.items():
            candidates.append(_Candidate(f"{form}, {label}", replace(options, speed=speed)))
    if has_frames:
        for label, speed in predictors.items():
            name = f"pooled OLS, {label}, median frame"
            candidates.append(_Candidate(name, replace(one_line, speed=speed), per_frame=True))
    return candidates


def _held_out(
    candidate: _Candidate, specimens: pd.DataFrame, folds: Folds, frames: pd.DataFrame | None
) -> pd.DataFrame:
    with quietly():
        specification, table = specify(specimens, candidate.options)
    predict = predictor(specification, frames=frames, per_frame=candidate.per_frame)
    return estimate_held_out(specification, table, folds, predict)


def _overall_and_by_taxon(held_out: pd.DataFrame, taxon: str, several: bool, draws: int, seed: int) -> pd.DataFrame:
    scores = metrics(held_out, draws=draws, seed=seed)
    scores.insert(0, taxon, _ALL_TAXA)
    if several:
        scores = pd.concat([scores, metrics(held_out, taxon, draws=draws, seed=seed)])
    return scores.astype({taxon: "str"})
