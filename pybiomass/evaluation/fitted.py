"""The accuracy of a model that is already fitted, on the animals that it was fitted to."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import FitError, InputError, check_not_given
from pybiomass.evaluation.folds import with_estimates
from pybiomass.evaluation.masses import estimate_held_out
from pybiomass.io.text import as_text
from pybiomass.mass.model import Model
from pybiomass.mass.roles import Roles
from pybiomass.stats.folds import Folds, at_most_folds


class HeldOut(NamedTuple):
    table: pd.DataFrame  # as `cross_validate` gives it
    description: str  # completes "Accuracy was assessed from ..."


def held_out(model: Model, split: str | None = None, specimens: pd.DataFrame | None = None) -> HeldOut | None:
    """The model's weighed animals, each estimated without it; None if it was fitted to none.

    Rows stay together by the model's own `split`, or by another, whose column may be taken from `specimens`.
    """
    other_split = split is not None and split != model.roles.split
    if model.validation is not None:
        check_not_given("to a network that has been trained: give it to `fit`", split=other_split)
        estimates = model.validation.estimates.assign(fold=1)
        table = with_estimates(model.roles, model.data, model.roles.units(model.data).unit, estimates)
        return HeldOut(table, model.validation.description)

    specification = model.specification
    if specification is None:
        check_not_given("to a model that was fitted elsewhere", split=other_split)
        return None
    table = model.data
    if split is not None:
        table = table.assign(**{split: split_column([model], split, specimens).array})
        specification = replace(specification, roles=replace(model.roles, split=split))
    units = specification.units(table)
    if units.count < 2:
        raise FitError("The weighed animals cannot be split: they are all of one batch, specimen or `split`.")
    folds = at_most_folds(units, specification.report_folds, seed=0)
    return HeldOut(estimate_held_out(specification, table, folds), _description(specification.roles, table, folds))


def split_column(models: list[Model], split: str, specimens: pd.DataFrame | None = None) -> pd.Series:
    """The column `split` for the rows that the models were fitted to, from any table at hand that has it."""
    if not isinstance(split, str):
        raise InputError(f"`split` must be the name of one column, not {split!r}.")
    for model in models:
        if split in model.source:
            return model.source[split]
    fitted = models[0].data
    if specimens is not None and split in specimens and "specimen" in specimens and "specimen" in fitted:
        by_name = as_text(specimens[split]).groupby(as_text(specimens["specimen"]).array).first()
        names = as_text(fitted["specimen"])
        if names[models[0].roles.weighings(fitted).weighed].isin(by_name.index).all():
            return names.map(by_name)
    raise InputError(
        f"`split` is '{split}', which is no column of the table that was fitted. A model that is saved keeps only the "
        "columns that it uses, so give `split` to `fit` too."
    )


def _description(roles: Roles, table: pd.DataFrame, folds: Folds) -> str:
    unit = roles.split or ("specimen" if "specimen" in table else "row")
    if folds.count == len(set(folds.unit[folds.fold >= 0])):
        return f"cross-validation in which each {unit} was left out in turn"
    description = f"{folds.count}-fold cross-validation, split by {unit}"
    if roles.group in table and table[roles.group].nunique() > 1:
        description += f" and stratified by {roles.group}"
    return description
