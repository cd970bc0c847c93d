"""The conditions under which a model holds: the kind of mass, its conversion, the ethanol, the areas and the scale."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, listed, warn
from pybiomass.io.text import as_text
from pybiomass.mass.scales import is_other_scale
from pybiomass.stats.columns import numbers
from pybiomass.steps import Step

type Conditions = dict[str, Any]  # the value of each of `CONDITIONS` that is known

CONDITIONS = ("mass_type", "ethanol_pct", "area_source", "px_per_mm", "mass_conversion")
_MASS_TYPE_SPELLINGS = {
    "dry": ("dry", "dm", "dw"),
    "ash-free": ("ashfree", "ashfreedry", "afdm", "afdw"),
    "wet": ("wet", "fresh"),
}
_MASS_TYPES = {spelling: kind for kind, spellings in _MASS_TYPE_SPELLINGS.items() for spelling in spellings}
_NOT_CONVERTED = "not converted"
_ETHANOL_TOLERANCE = 2.0  # percentage points


def find_conditions(table: pd.DataFrame, mass_type: str | None = None, ethanol_pct: float | None = None) -> Conditions:
    """The conditions that were given, and those that the table's own columns agree on."""
    conditions = {}
    for name in table.columns.intersection(CONDITIONS):
        distinct = _values(table, name).dropna().unique().tolist()
        if len(distinct) == 1:
            conditions[name] = distinct[0]
        elif distinct and name == "px_per_mm":
            raise InputError(
                f"The rows are at several scales ({listed(distinct)} px/mm), so their pixels cannot be compared. "
                "Fit the default model with no `size`, or name millimetre columns in `size` or a formula."
            )
        elif distinct:
            warn(f"The rows differ in `{name}` ({listed(distinct)}), and are fitted as if they were alike.")
    if mass_type is not None:
        check_choice("mass_type", mass_type, _MASS_TYPE_SPELLINGS)
        conditions["mass_type"] = mass_type
    if ethanol_pct is not None:
        check_between("ethanol_pct", ethanol_pct, 1, 100.1)
        conditions["ethanol_pct"] = ethanol_pct
    return conditions


def mismatched_rows(conditions: Conditions, table: pd.DataFrame) -> np.ndarray:
    """The rows that are known to come from other conditions. Another scale is refused, if it has not been converted."""
    mismatched = np.zeros(len(table), bool)
    for name, ours in conditions.items():
        if name not in table:
            continue
        theirs = _values(table, name)
        differs = _differs(name, theirs, ours)
        if not differs.any():
            continue
        others = listed(theirs[differs].unique())
        message = f"The model holds for {name} = '{ours}', but {differs.sum()} rows have {others}."
        if name == "px_per_mm":
            raise InputError(
                f"{message} Its pixels are not theirs, and this model cannot convert them. "
                "Fit the default model, or a formula on the millimetre columns."
            )
        warn(f"{message} Their estimates may be biased, and have `flag_mismatch`.")
        mismatched |= differs.to_numpy()
    return mismatched


def check_same_conversion(conditions: Conditions, weighed: pd.DataFrame) -> None:
    """New weights can be added to a model's estimates, or to its own weights, only if they were converted alike."""
    ours = conditions.get("mass_conversion", _NOT_CONVERTED)
    theirs = as_text(weighed.reindex(columns=["mass_conversion"])["mass_conversion"]).fillna(_NOT_CONVERTED)
    if (theirs != ours).any():
        raise InputError(
            f"The model's weights were {ours}, but these were {theirs[theirs != ours].iloc[0]}. "
            "Give the same `ethanol_loss` and `ash_share` for both."
        )


def condition_steps(conditions: Conditions) -> list[Step]:
    steps = []
    if "mass_conversion" in conditions:
        steps.append(Step(f"The weights were {conditions['mass_conversion']}."))
    if conditions.get("mass_type") == "ash-free":
        steps.append(Step("The masses are ash-free dry masses."))
    elif "mass_type" in conditions:
        steps.append(Step(f"The masses are {conditions['mass_type']} masses."))
    if "ethanol_pct" in conditions:
        steps.append(Step(f"The model holds for {conditions['ethanol_pct']:g}% ethanol."))
    return steps


def _differs(name: str, theirs: pd.Series, ours: Any) -> pd.Series:
    if name == "ethanol_pct":
        return (theirs - ours).abs() > _ETHANOL_TOLERANCE
    if name == "px_per_mm":
        return pd.Series(is_other_scale(theirs.to_numpy(), ours))
    return theirs.notna() & (theirs != ours)


def _values(table: pd.DataFrame, name: str) -> pd.Series:
    if name in ("ethanol_pct", "px_per_mm"):
        return pd.Series(numbers(table, name))
    text = as_text(table[name])
    if name == "mass_type":
        spelling = text.str.lower().str.replace(r"[^a-z]|mass|weight", "", regex=True)
        return spelling.map(_MASS_TYPES).astype("str").fillna(text)
    return text
