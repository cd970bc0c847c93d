"""The report's section "How far to trust it"."""

from __future__ import annotations

import pandas as pd

from pybiomass.reporting.answer import GrandTotal
from pybiomass.reporting.blocks import Section, bullets, percent

_LEAST_COVERAGE = 0.92  # that two standard errors above the observed one must reach
_FEW_ANIMALS = 30
_LEAST_SHARE = 0.0005
_SHARES = {
    "share_new_taxon": "rests on taxa that the model was not fitted to. Weigh some of them",
    "share_new_group": "is from sites, or other groups, that the model was not fitted to",
    "share_extrapolated": "is from animals outside the range of size or speed that the model was fitted to",
    "share_mismatch": "is from animals measured under other conditions than the model's "
    "(kind of mass, ethanol or source of areas)",
}


def trust(total: GrandTotal, scores: pd.DataFrame | None, checks: pd.DataFrame | None, caveats: list[str]) -> Section:
    """`scores` are the `metrics` of the held-out animals, and `checks` the model's `diagnose`, where it has those."""
    if scores is None:
        sentences = ["The model's accuracy could not be checked on weighed animals, so it is not known."]
    else:
        sentences = _accuracy(scores.iloc[0])
    sentences += _weak_parts(total)
    sentences += caveats
    if pd.isna(total.lower) and pd.notna(total.biomass):
        sentences.append(
            "Some estimates lack a residual SD. They are not corrected for the log transform, "
            "and their totals have no interval."
        )
    if checks is not None:
        sentences.append(_failed_checks(checks))
    sentences.append(
        "The intervals assume that the weighed animals are like the others. "
        "They do not cover variation between field samples."
    )
    return Section("How far to trust it", [bullets(sentences)])


def _accuracy(scores: pd.Series) -> list[str]:
    bias = scores["total_bias"]
    if abs(bias) <= 0.001:
        outcome = "right"
    elif bias > 0:
        outcome = f"{percent(bias)} too high"
    else:
        outcome = f"{percent(-bias)} too low"
    error = (
        f"Tried on {scores['n']:,.0f} weighed animals that it had not seen, the model was typically "
        f"{percent(scores['mdape'])} off for one animal. Their total came out {outcome}."
    )
    coverage = f"Its 95% intervals held {percent(scores['coverage'])} of those weights."
    if scores["coverage"] + 2 * scores["coverage_se"] < _LEAST_COVERAGE:
        coverage += " That is too few: take the intervals as too narrow."
    sentences = [error, coverage]
    if scores["n"] < _FEW_ANIMALS:
        sentences.append("So few animals were weighed that these figures are themselves rough.")
    return sentences


def _weak_parts(total: GrandTotal) -> list[str]:
    sentences = []
    lacking = total.count("n_no_estimate")
    if lacking:
        sentences.append(
            f"{lacking:,} animals have no estimate and are missing from the totals, which are that much too low."
        )
    for name, meaning in _SHARES.items():
        if total.row.get(name, 0) > _LEAST_SHARE:
            sentences.append(f"{percent(total.row[name])} of the biomass {meaning}.")
    return sentences


def _failed_checks(checks: pd.DataFrame) -> str:
    failed = checks["check"][~checks["ok"].fillna(True)].unique()
    doubts = [name for name in failed if name != "convergence"]  # a singular fit is usable
    if not doubts:
        return "The checks below raise no doubt."
    return f"The checks below raise a doubt about: {', '.join(doubts)}."
