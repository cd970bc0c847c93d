"""What a model of equations says of itself: its caveats, its sentences for Methods, and what each taxon took."""

from __future__ import annotations

import pandas as pd

from pybiomass.mass.default_predictors import UNIDENTIFIED
from pybiomass.mass.equations.animals import AREA, LENGTH
from pybiomass.mass.equations.pooling import Use
from pybiomass.mass.equations.shipped import works
from pybiomass.mass.equations.table import POWER_FORM
from pybiomass.steps import Step

_MEASURES = {LENGTH: "body length", AREA: "silhouette area"}
_CONVERSIONS = {
    "ethanol_loss": "corrected for what the equations' animals had lost in ethanol",
    "ash_share": "converted to ash-free mass by taking off the ash",
}


def caveats(equations: pd.DataFrame, is_shipped: bool, life_stage: str | None) -> list[str]:
    if not is_shipped:
        return ["The biomass is from equations that were fitted to other animals, and may not suit these."]
    sentences = [
        "This biomass is provisional: it comes from published equations, which were fitted to other animals, and it "
        "can be off by a factor of two or more. Counting more animals does not lessen that error; weighing some does."
    ]
    if life_stage is None:
        sentences.append(
            "An insect with no life stage is taken to be at the one in which it is usually caught: a larva for most "
            "freshwater taxa, and an adult for the rest."
        )
    if (equations["predictor"] == AREA).any():
        sentences.append("Estimates from an area rest on adult insects and spiders, and may not suit other animals.")
    if (equations["ethanol_loss"] > 0).any():
        sentences.append(
            "The correction for ethanol is applied to every equation, though most of those for length are of animals "
            "that were weighed fresh or from formalin, for which it is too large."
        )
    return sentences


def reason(equations: pd.DataFrame, is_shipped: bool) -> str:
    if is_shipped:
        return (
            f"{len(equations)} equations from {equations['source'].nunique()} studies ship with pybiomass. "
            "Each animal takes those of its nearest relatives."
        )
    return f"{len(equations)} published equations were given. How well they suit these animals is not known."


def forms(equations: pd.DataFrame) -> str:
    """Each distinct form among the equations, as it was published."""
    written = []
    for equation in equations.drop_duplicates(["log_base", "predictor"]).itertuples():
        if equation.log_base == POWER_FORM:
            written.append(f"mass = a × {equation.predictor}^b")
        else:
            base = equation.log_base.removeprefix("log")
            log = "ln" if base in ("e", "ln") else f"log{base}"
            written.append(f"{log}(mass) = a + b × {log}({equation.predictor})")
    return ", or ".join(dict.fromkeys(written))


def steps(uses: list[Use], is_shipped: bool) -> list[Step]:
    if not uses:
        return [Step("None of the published equations applied to these animals.")]
    used = pd.concat([use.pool.equations for use in uses]).sort_index()
    found = _shipped_steps(uses, used) if is_shipped else [_own_step(uses, used)]
    if any(len(use.pool.equations) > 1 for use in uses):
        found.append(
            Step("Several equations for a taxon were pooled by their geometric mean, each study counting once.")
        )
    for name, what_was_done in _CONVERSIONS.items():
        shares = used[name].fillna(0)
        if (shares > 0).any():
            found.append(Step(f"The masses were {what_was_done} ({_percentages(shares)})."))
    if any(use.pool.between_sd > 0 and use.pool.residual_sd > 0 for use in uses):
        found.append(Step("The equations' errors include that between studies, which the animals share."))
    return found


def _own_step(uses: list[Use], used: pd.DataFrame) -> Step:
    which = "the published equation for its taxon"
    if any(use.flags["flag_new_taxon"] for use in uses):
        which += ", or else for a higher rank"
    sources = "cite their sources" if used["source"].hasnans else "; ".join(sorted(used["source"].unique()))
    return Step(f"Each animal's mass was calculated from {which}: {forms(used)} ({sources}).")


def _shipped_steps(uses: list[Use], used: pd.DataFrame) -> list[Step]:
    measures = " or ".join(words for predictor, words in _MEASURES.items() if predictor in set(used["predictor"]))
    sources = sorted(used["source"].unique())
    sentence = (
        f"Each animal's mass was calculated from its {measures}, by the power equations for its nearest relatives "
        f"({'; '.join(sources)})."
    )
    found = [Step(sentence, tuple(works()[source] for source in sources if source in works()))]
    for flag, clause in {
        "flag_general_equation": "no equation of their own order applied, and a general one was used",
        "flag_stage_assumed": "the life stage was not recorded, and was assumed from the taxon",
    }.items():
        count = sum(len(use.rows) for use in uses if use.flags[flag])
        if count:
            found.append(Step(f"For {count:,} of the animals, {clause}."))
    if any("Mollusca" in [taxon.name for taxon in use.pool.taxon.lineage] for use in uses if use.pool.taxon):
        found.append(Step("The masses of molluscs are without their shells."))
    return found


def _percentages(shares: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{100 * share:g}%" for share in (shares.min(), shares.max())))


def choices(uses: list[Use]) -> pd.DataFrame:
    """A row for each taxon and the equations that it took."""
    rows = []
    for use in uses:
        details = use.pool.details()
        rows.append(
            {
                "taxon": use.kind.own_name or UNIDENTIFIED,
                "animals": len(use.rows),
                "took": use.pool.label,
                "rank": details["equation_rank"],
                "stage": details["equation_stage"],
                "equation": details["equation"],
                "sources": details["equation_source"],
            }
        )
    table = pd.DataFrame(rows).dropna(axis=1, how="all").fillna("")
    keys = [name for name in table.columns if name != "animals"]
    return table.groupby(keys, as_index=False)["animals"].sum()[table.columns]
