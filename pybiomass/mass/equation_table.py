"""Reading and checking a table of published equations."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.sheets import Sheet
from pybiomass.io.weights import MG_PER_UNIT

POWER_FORM = "none"  # the `log_base` of mass = a × size^b
# Natural-log units in one unit of each base.
LOG_BASES = {
    "e": 1.0,
    "ln": 1.0,
    "10": np.log(10),
    "log10": np.log(10),
    "2": np.log(2),
    "log2": np.log(2),
    POWER_FORM: 1.0,
}
# Each optional column of numbers, and the headers that it may have.
_OPTIONAL = {
    "size_min": ("size_min", "min", "min_size", "range_min"),
    "size_max": ("size_max", "max", "max_size", "range_max"),
    "residual_sd": ("residual_sd", "sd", "sigma", "rse"),
    "n": ("n",),
    "ethanol_loss": ("ethanol_loss",),
}


def read_equations(sheet: Sheet) -> pd.DataFrame:
    """A row for each equation: `taxon`, `predictor`, `log_base`, `unit`, `a`, `b` and the optional columns."""
    table = pd.DataFrame({name: sheet.text(sheet.require(name)).str.strip() for name in ("taxon", "predictor")})
    base = sheet.text(sheet.require("log_base", "base")).str.lower()
    table["log_base"] = base.str.replace(r"^2[.,]718\d*$", "e", regex=True)
    unit = sheet.find("unit", "mass_unit")
    table["unit"] = sheet.text(unit).str.replace("μ", "µ") if unit else "mg"  # the Greek letter, and the micro sign
    for name in ("a", "b"):
        table[name] = sheet.numbers(sheet.require(name))
    for name, headers in _OPTIONAL.items():
        header = sheet.find(*headers)
        table[name] = sheet.numbers(header) if header else np.nan

    if table.empty:
        raise InputError(f"{sheet.name} has no equations.")
    for fault, rows in _faults(table).items():
        if rows.any():
            taxa = listed(table["taxon"][rows].fillna("(no taxon)"))
            raise InputError(f"{sheet.name}: the equations for {taxa} {fault}.")
    return table


def _faults(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The rows that have each fault."""
    incomplete = table["taxon"].isna() | table["predictor"].isna() | ~np.isfinite(table["a"] + table["b"])
    repeated = table.duplicated(["taxon", "predictor", "size_min", "size_max"])
    return {
        "lack a taxon, a predictor, a or b": incomplete,
        "need a log_base of e, 10, 2 or none": ~table["log_base"].isin(LOG_BASES),
        "need a unit of mg, µg or g": ~table["unit"].isin(MG_PER_UNIT),
        "are in the power form, where a must be positive": (table["log_base"] == POWER_FORM) & (table["a"] <= 0),
        "have a residual_sd or n that is not positive": (table["residual_sd"] <= 0) | (table["n"] < 1),
        "have a size_min above their size_max": table["size_min"] > table["size_max"],
        "have an ethanol_loss outside 0 to 1": (table["ethanol_loss"] < 0) | (table["ethanol_loss"] >= 1),
        "are given twice for one predictor and size range": repeated,
    }
