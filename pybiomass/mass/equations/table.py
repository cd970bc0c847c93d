"""Reading and checking a table of published equations."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, inform, listed
from pybiomass.io.headers.units import MG_PER_UNIT
from pybiomass.io.sheets import Sheet
from pybiomass.io.text import has_any_header, missing_text
from pybiomass.mass.equations.animals import STAGE_HEADERS, read_stages
from pybiomass.mass.equations.columns import (
    checked_size_units,
    mass_units,
    name_unused_columns,
    predictors,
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
    "ash_share": ("ash_share",),
    "scale": ("scale", "scale_factor", "scaling_factor", "mass_scale", "dry_biomass_scale", "multiplier"),
    "between_sd": ("between_sd",),
}
_RESIDUAL_VARIANCE = ("residual_variance", "rms", "mse")
# The same for columns of text. All but the first two only describe an equation.
_TEXTS = {
    "source": ("source", "citation", "reference"),
    "life_stage": STAGE_HEADERS,
    "mass_type": ("mass_type",),
    "preservation": ("preservation",),
    "note": ("note",),
    "assumed": ("assumed",),
}
# A formula that is written out, without its spaces and brackets, and the `log_base` that it has.
_WRITTEN_FORMS = {
    r"\w+=a[*×·]?\w+(\^|\*\*)b": POWER_FORM,
    r"\w+=expa\+b[*×·]?(ln|log)\w+": "e",
    r"ln\w+=a\+b[*×·]?ln\w+": "e",
    r"log10\w+=a\+b[*×·]?log10\w+": "10",
}


def read_equations(sheet: Sheet) -> pd.DataFrame:
    """A row for each equation: `taxon`, `predictor`, `log_base`, `unit`, `a`, `b` and the optional columns."""
    table = pd.DataFrame({"taxon": sheet.text(sheet.require("taxon", "db_taxon")).str.strip()})
    table["predictor"] = predictors(sheet)
    table["log_base"] = _log_bases(sheet)
    table["unit"], unit_headers = mass_units(sheet)
    for name in ("a", "b"):
        table[name] = sheet.numbers(sheet.require(name))
    limits, limit_headers = size_limits(sheet)
    table = table.join(limits)
    used = [*unit_headers, *limit_headers, *checked_size_units(sheet, table["predictor"], limit_headers)]
    optional, optional_headers = _optional_columns(sheet)
    table = table.join(optional)
    used += optional_headers

    our_names = [*table.columns, "ethanol_pct"]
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


def _log_bases(sheet: Sheet) -> pd.Series:
    """From the column of bases, in which an empty cell means the power form; or else from the written formulas."""
    formula = sheet.find("formula")
    if formula is not None and sheet.find("log_base", "base") is None:
        return sheet.written(formula).map(_base_of_formula, na_action="ignore").astype("str")
    header = sheet.require("log_base", "base")
    bases = sheet.written(header).str.lower()
    if bases.hasnans:
        inform(f"{sheet.name}: the {bases.isna().sum()} equations with no '{header}' are read as mass = a × size^b.")
    bases = bases.str.replace(r"^2[.,](72|718\d*)$", "e", regex=True).str.replace(r"[.,]0+$", "", regex=True)
    return bases.replace("power", POWER_FORM).fillna(POWER_FORM)


def _base_of_formula(formula: str) -> str | None:
    bare = re.sub(r"[\s()]", "", formula.lower())
    return next((base for form, base in _WRITTEN_FORMS.items() if re.fullmatch(form, bare)), None)


def _optional_columns(sheet: Sheet) -> tuple[pd.DataFrame, list[str]]:
    """All of them, missing where the sheet lacks one; and the headers that were read."""
    table = pd.DataFrame(index=sheet.cells.index)
    headers = []
    for name, spellings in (_OPTIONAL | {"variance": _RESIDUAL_VARIANCE}).items():
        header = sheet.find_only(*spellings)
        table[name] = sheet.numbers(header) if header else np.nan
        headers.append(header)
    for name, spellings in _TEXTS.items():
        header = sheet.find(*spellings)
        table[name] = sheet.written(header) if header else missing_text(table.index)
        headers.append(header)
    table["residual_sd"] = table["residual_sd"].fillna(np.sqrt(table.pop("variance").clip(lower=0)))
    table["n"] = table["n"].mask(table["n"] == 0)  # which some compilations write where it is not known
    table["life_stage"] = read_stages(table["life_stage"])
    return table, [header for header in headers if header]


def without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Without the rarer optional columns, where they say nothing."""
    empty = [name for name in ("scale", "between_sd", *_TEXTS) if table[name].isna().all()]
    if not (table["ash_share"] > 0).any():
        empty.append("ash_share")
    return table.drop(columns=empty)


def _faults(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The rows that have each fault."""
    incomplete = table["taxon"].isna() | table["predictor"].isna() | ~np.isfinite(table["a"] + table["b"])
    shares = table[["ethanol_loss", "ash_share"]]
    return {
        "lack a taxon, a predictor, a or b": incomplete,
        "need a log_base of e, 10, 2 or none": ~table["log_base"].isin(LOG_BASES),
        "need a unit of mg, µg or g": ~table["unit"].isin(MG_PER_UNIT),
        "are in the power form, where a must be positive": (table["log_base"] == POWER_FORM) & (table["a"] <= 0),
        "have a residual_sd or n that is not positive": (table["residual_sd"] <= 0) | (table["n"] < 1),
        "have a size_min above their size_max": table["size_min"] > table["size_max"],
        "have an ethanol_loss or ash_share outside 0 to 1": ((shares < 0) | (shares >= 1)).any(axis=1),
        "have a scale that is not positive": table["scale"] <= 0,
        "have a negative between_sd": table["between_sd"] < 0,
    }
