"""Reading and checking a table of published equations."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.headers.units import MG_PER_UNIT
from pybiomass.io.sheets import Sheet
from pybiomass.io.text import has_any_header
from pybiomass.mass.equation_columns import (
    checked_size_units,
    mass_units,
    name_unused_columns,
    say_which_unit,
    size_limits,
)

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
    "residual_sd": ("residual_sd", "sd", "sigma", "rse"),
    "n": ("n",),
    "ethanol_loss": ("ethanol_loss",),
}


def read_equations(sheet: Sheet) -> pd.DataFrame:
    """A row for each equation: `taxon`, `predictor`, `log_base`, `unit`, `a`, `b` and the optional columns."""
    table = pd.DataFrame({name: sheet.text(sheet.require(name)).str.strip() for name in ("taxon", "predictor")})
    base = sheet.text(sheet.require("log_base", "base")).str.lower()
    table["log_base"] = base.str.replace(r"^2[.,]718\d*$", "e", regex=True)
    table["unit"], unit_headers = mass_units(sheet)
    for name in ("a", "b"):
        table[name] = sheet.numbers(sheet.require(name))
    limits, limit_headers = size_limits(sheet)
    table = table.join(limits)
    used = [*unit_headers, *limit_headers, *checked_size_units(sheet, table["predictor"], limit_headers)]
    for name, spellings in _OPTIONAL.items():
        header = sheet.find_only(*spellings)
        table[name] = sheet.numbers(header) if header else np.nan
        if header:
            used.append(header)

    our_names = [*table.columns, "mass_type", "ethanol_pct"]
    unused = [header for header in sheet.cells if header not in used and not has_any_header([header], our_names)]
    name_unused_columns(sheet, unused, our_names)
    if table.empty:
        raise InputError(f"{sheet.name} has no equations.")
    for fault, rows in _faults(table).items():
        if rows.any():
            taxa = listed(table["taxon"][rows].fillna("(no taxon)"))
            raise InputError(f"{sheet.name}: the equations for {taxa} {fault}.")
    say_which_unit(sheet, table["unit"], unit_headers)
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
