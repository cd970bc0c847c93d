"""What R's update() asks of a model whose call, or whose table, is not at hand."""

from __future__ import annotations

from typing import Any

import pandas as pd

from pybiomass.errors import InputError
from pybiomass.mass.default import DefaultModel
from pybiomass.mass.formula import FormulaModel
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.r.fitting import contrasts_table


def own_rows(model: Model) -> pd.DataFrame:
    """The rows that the model was given, with the columns that it keeps."""
    return model.data


def own_contrasts(model: Model) -> pd.DataFrame | None:
    """The contrasts that a formula was fitted with, which its own rows do not carry."""
    return contrasts_table(model.regressions.pooled) if isinstance(model, FormulaModel) else None


def terms_learnt_from_other_rows(model: Model) -> list[str]:
    """The terms, such as ns(x, 3), whose constants came also from rows that `subset` left out."""
    if not isinstance(model, FormulaModel):
        return []
    formula = model.regressions.formula
    return [each.label for each in formula.variables if each.learns and each.learn(model.data).code != each.code]


def arguments_of_fit(model: Model) -> dict[str, Any]:
    """The arguments with which `fit` makes this model of its own rows."""
    if not isinstance(model, LinearModel):
        raise InputError(f"A model of this kind ({model.kind}) has no call to update. Make it again.")
    settings = model.settings
    roles = model.roles
    arguments: dict[str, Any] = {
        "method": settings.method,
        "by": settings.by,
        "reml": settings.reml,
        "robust": settings.robust,
        "weights": settings.weights,
        "taxon": roles.taxon,
        "batch": roles.batch,
        "censored": roles.censored,
        "split": roles.split,
        "mass_type": model.conditions.get("mass_type"),
        "ethanol_pct": model.conditions.get("ethanol_pct"),
    }
    if isinstance(model, DefaultModel):
        arguments |= {"size": None if model.other_sizes else model.size, "speed": model.speed}
    else:
        arguments["formula"] = model.regressions.formula.text
    return {name: value for name, value in arguments.items() if value is not None}
