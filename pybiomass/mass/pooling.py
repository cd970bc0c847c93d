"""A model fitted again to its own weighed animals and to new ones, such as the next season's.

The earlier animals keep their taxa and sites, but their names, samples and batches are set apart, since laboratories
use those again. In the default model each earlier fit has an effect of its own. So the taxa's lines are learnt from all
the weights, and a season that is lighter or heavier than the last is not pulled back to it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.io.text import as_text, key
from pybiomass.mass.conditions import check_same_conversion, find_conditions, mismatched_rows
from pybiomass.mass.counts import counted
from pybiomass.mass.default import DefaultSpecification
from pybiomass.mass.linear import LinearModel
from pybiomass.mass.model import Model
from pybiomass.mass.places import EARLIER_FIT, find_places
from pybiomass.mass.specimen_table import check_no_summary_rows
from pybiomass.mass.weighings import same_weighings
from pybiomass.stats.columns import numbers_or_missing


def refitted(model: Model, specimens: pd.DataFrame) -> Model:
    """A model of the same form, fitted to the weighed animals of both. An animal that is in both counts once."""
    model = refittable(model)
    check_no_summary_rows(specimens)
    specimens = counted(model.at_own_scale(model.in_own_terms(specimens)), model.roles).table
    weighed = specimens[model.roles.weighings(specimens).weighed]
    if weighed.empty:
        raise InputError(f"No row has a value of '{model.response}', so there is nothing to update the model with.")
    _check_alike(model, weighed)

    earlier = _earlier_animals(model, specimens)
    table = pd.concat([specimens, earlier], ignore_index=True)
    conditions = model.conditions | find_conditions(weighed.drop(columns="px_per_mm", errors="ignore"))
    specification = replace(model.specification, conditions=conditions)
    if isinstance(specification, DefaultSpecification):
        columns = specification.columns
        specification = replace(specification, columns=columns._replace(places=find_places(table, columns.group)))
    return specification.fit(table)


def refittable(model: Model) -> LinearModel:
    """The model, if its file holds all that is needed to fit it again."""
    if not isinstance(model, LinearModel):
        raise InputError(
            "`refit` needs the default model or a formula's, as it was fitted and not yet recalibrated. "
            "Only those hold their weighed animals."
        )
    return model


def _check_alike(model: LinearModel, weighed: pd.DataFrame) -> None:
    check_columns(weighed, model.predictors(weighed)[:1], "The table of new animals")
    check_same_conversion(model.conditions, weighed)
    kind = find_conditions(weighed.filter(["mass_type"])).get("mass_type")
    if kind is not None and model.conditions.get("mass_type", kind) != kind:
        raise InputError(f"The model is of {model.conditions['mass_type']} mass, and these weights are {kind}.")
    mismatched_rows(model.conditions, weighed)  # which refuses a scale that was not converted, and warns of the rest


def _earlier_animals(model: LinearModel, specimens: pd.DataFrame) -> pd.DataFrame:
    """The model's weighed animals that are not among `specimens`, each with the number of the fit that it first had."""
    data = model.data
    values = model.roles.weighings(data).value
    new_values = model.roles.weighings(specimens).value
    is_repeated = same_weighings(data, values, specimens, new_values, model.predictors(data)[:1])
    earlier = data[~np.isnan(values) & ~is_repeated].reset_index(drop=True)

    fits = pd.Series(numbers_or_missing(earlier, EARLIER_FIT))
    is_latest = fits.isna()
    number = 1 if is_latest.all() else int(fits.max()) + 1
    earlier[EARLIER_FIT] = fits.fillna(number)
    reused = ["specimen", "batch", model.roles.batch, model.roles.split]
    for name in earlier.columns:
        if name in reused or key(name) == "sample":
            names = as_text(earlier[name])
            earlier[name] = names.mask(is_latest, f"fit {number}/" + names)
    return earlier
