"""What is doubtful about each animal, and how much.

A table of doubts is indexed as the specimens are, and may have several rows for one. Each has a `kind` to filter by, a
`text` to show, and a `score`: 1 is just worth a look. A doubt that scores less has no text, but still orders the page.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.io.headers.marks import yes_or_no
from pybiomass.mass.impossible import INSIST_COLUMN, how_far
from pybiomass.measuring.columns import column_or_missing
from pybiomass.measuring.flags import flag
from pybiomass.reporting.quality import FLAG_MEANINGS
from pybiomass.reporting.review.likeness import TRAIT_WORDS, likeness

ODD_MASS = "odd mass for its size"

# These often mean that the thing is no animal, or is measured wrongly. Any other flag of `FLAG_MEANINGS` scores 1.
_FLAG_SCORES = {
    "flag_no_area": 3,
    "flag_drops_disagree": 2.5,
    "flag_bad_mass": 2.5,
    "flag_unknown_taxon": 2.5,
    "flag_multiple": 2,
    "flag_touching": 2,
    "flag_edge": 2,
    "flag_resized": 2,
    "flag_not_sinking": 1.5,
    "flag_cameras_disagree": 1.5,
    "flag_unfamiliar": 1.5,
}
_ODD_MASS_SDS = 2.5
_ODD_MASS_SCORE = 2  # at that distance; a wrong weight moves the estimates of many animals
_UNLIKE_SDS = 4
_UNLIKE_LOG_ODDS = 4
_SURE_CONFIDENCE = 0.6
_SDS_IN_INTERVAL = 2 * stats.norm.ppf(0.975)


def flag_doubts(specimens: pd.DataFrame) -> pd.DataFrame:
    """A flag counts for less the more animals have it, and one that all have singles out none."""
    doubts = [_none()]
    for name, meaning in FLAG_MEANINGS.items():
        raised = flag(specimens, name)
        is_on_all = raised.all() and len(raised) > 1
        if raised.any() and not is_on_all and not name.endswith("_corrected"):
            words = name.removeprefix("flag_").replace("_", " ")
            score = _FLAG_SCORES.get(name, 1) * (1 - raised.mean())
            columns = {"kind": words, "text": words, "meaning": meaning, "score": score}
            doubts.append(pd.DataFrame(columns, specimens.index[raised]))
    return pd.concat(doubts)


def mass_doubts(specimens: pd.DataFrame, estimates: pd.DataFrame, response: str) -> pd.DataFrame:
    """How far each weight is from its estimate. A batch's is held against the sum of its members' estimates."""
    weight = pd.to_numeric(column_or_missing(specimens, response), errors="coerce")
    expected = estimates["pred_median"]
    if response == "mass_mg" and "batch_mass_mg" in specimens:
        weight = weight.fillna(specimens["batch_mass_mg"])
        of_batch = estimates["pred_mean"].groupby(specimens["batch"]).transform("sum")
        expected = expected.mask(specimens["batch_mass_mg"].notna(), of_batch)
    is_insisted = yes_or_no(column_or_missing(specimens, INSIST_COLUMN)).fillna(False)
    is_judged = (weight > 0) & (expected > 0) & (estimates["pred_lower"] > 0) & ~is_insisted
    is_judged &= estimates["pred_upper"] > estimates["pred_lower"]

    weight = weight[is_judged]
    expected = expected[is_judged]
    sd = np.log(estimates["pred_upper"][is_judged] / estimates["pred_lower"][is_judged]) / _SDS_IN_INTERVAL
    distance = np.abs(np.log(weight / expected)) / sd / _ODD_MASS_SDS
    texts = pd.Series([f"weighs {how_far(*pair)}" for pair in zip(weight, expected, strict=True)], weight.index)
    return _doubts(ODD_MASS, texts, distance, _ODD_MASS_SCORE)


def taxon_doubts(traits: pd.DataFrame, taxa: pd.Series, is_confirmed: pd.Series) -> pd.DataFrame:
    """No other taxon is suggested for an animal whose taxon a person has corrected."""
    found = likeness(traits, taxa)
    words = [TRAIT_WORDS[trait][z > 0] for trait, z in zip(found["trait"], found["z"].tolist(), strict=True)]
    extreme = "unusually " + pd.Series(words, found.index, dtype="str")
    unlike = _doubts("unlike its taxon", extreme, found["z"].abs() / _UNLIKE_SDS)
    unlike["kind"] = unlike["kind"].where(found["is_in_taxon"], "unlike the others")

    open_to_doubt = found[found["is_in_taxon"] & ~is_confirmed]
    other = "more like " + open_to_doubt["most_like"]
    return pd.concat([unlike, _doubts("like another taxon", other, open_to_doubt["log_odds"] / _UNLIKE_LOG_ODDS)])


def identification_doubts(specimens: pd.DataFrame) -> pd.DataFrame:
    confidence = column_or_missing(specimens, "confidence")[flag(specimens, "flag_identified")]
    texts = confidence.map("identified with {:.0%} confidence".format)
    return _doubts("unsure identification", texts, (1 - confidence) / (1 - _SURE_CONFIDENCE))


def _doubts(kind: str, texts: pd.Series, distance: pd.Series, score_at_limit: float = 1) -> pd.DataFrame:
    """`distance` is 1 at the limit beyond which a doubt is named. Well within it, the score is next to nothing."""
    is_named = distance >= 1
    score = (score_at_limit * distance).where(is_named, distance**4)
    return pd.DataFrame({"kind": kind, "text": texts.astype("str").where(is_named), "score": score})


def _none() -> pd.DataFrame:
    return pd.DataFrame({"kind": [], "text": [], "meaning": []}, dtype="str").assign(score=np.zeros(0))
