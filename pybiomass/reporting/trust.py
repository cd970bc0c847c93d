"""The report's section "How far to trust it"."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd

from pybiomass.errors import listed
from pybiomass.mass.model import Model
from pybiomass.mass.scoring import Score
from pybiomass.reporting.answer import GrandTotal
from pybiomass.reporting.blocks import Section, bullets, percent
from pybiomass.reporting.weights import score_sentences

_LEAST_COVERAGE = 0.92  # that two standard errors above the observed one must reach
_FEW_ANIMALS = 30
_LEAST_SHARE = 0.0005
_SHARES = {
    "share_new_taxon": "rests on taxa that the model was not fitted to. Weigh some of them",
    "share_new_group": "is from samples, sites or other groups that the model was not fitted to",
    "share_general_equation": "is from a general equation, which can be off by a factor of five or more",
    "share_new_device": "is from images of another device or camera distance. Weigh a few of those animals",
    "share_extrapolated": "is from animals outside the range of size or speed that the model was fitted to",
    "share_mismatch": "is from animals measured under other conditions than the model's "
    "(kind of mass, ethanol or source of areas)",
}


class Evidence(NamedTuple):
    """What is known of how good a model is."""

    score: Score | None  # on the weights that are new to it
    held_out: pd.DataFrame | None  # the `metrics` of its own weighed animals
    checks: pd.DataFrame | None  # its `diagnose`
    impossible: pd.DataFrame  # weights
    of_other_animals: bool  # whether its own weighed animals are other than those that the report is about


def trust(model: Model, total: GrandTotal, evidence: Evidence, caveats: list[str]) -> Section:
    sentences = []
    if evidence.score is not None:
        sentences += score_sentences(evidence.score)
    if evidence.held_out is not None:
        accuracy = _accuracy(evidence.held_out.iloc[0])
        if evidence.of_other_animals:
            accuracy = [f"From the original fit, to other animals than these: {' '.join(accuracy)}"]
        sentences += accuracy
    elif evidence.score is None:
        sentences.append("The model's accuracy could not be checked on weighed animals, so it is not known.")
    if evidence.of_other_animals and evidence.score is None:
        sentences.append("No new weights were given, so whether the model holds for these animals is not known.")
    if len(evidence.impossible):
        sentences.append(f"These weights cannot be right: {listed(evidence.impossible['specimen'])}. See Data quality.")
    sentences += _weak_parts(total)
    sentences += caveats
    if pd.isna(total.lower) and pd.notna(total.biomass):
        sentences.append(
            "Some estimates lack a residual SD. They are not corrected for the log transform, "
            "and their totals have no interval."
        )
    if evidence.checks is not None:
        sentences += _failed_checks(evidence, may_reassure=not model.caveats())
    if not model.data.empty:
        sentences.append("The intervals assume that the weighed animals are like the others.")
    sentences.append("Only the intervals of a site's mean cover the variation between field samples.")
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


def _failed_checks(evidence: Evidence, may_reassure: bool) -> list[str]:
    """That the checks pass says nothing of other animals, or where a weight is wrong."""
    assert evidence.checks is not None
    failed = evidence.checks["check"][~evidence.checks["ok"].fillna(True)].unique()
    doubts = [name for name in failed if name != "convergence"]  # a singular fit is usable
    if doubts:
        whose = "of the original fit" if evidence.of_other_animals else "below"
        return [f"The checks {whose} raise a doubt about: {', '.join(doubts)}."]
    if may_reassure and not evidence.of_other_animals and evidence.impossible.empty:
        return ["The checks below raise no doubt."]
    return []
