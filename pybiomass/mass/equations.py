"""A model made of published equations, for those who have weighed nothing."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_columns, listed
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.text import as_text, key
from pybiomass.io.weights import MG_PER_UNIT, match_names
from pybiomass.mass.default import RANKS
from pybiomass.mass.model import GivenModel, find_conditions
from pybiomass.stats.expressions import numbers
from pybiomass.stats.forecast import Forecast, stated_forecast

# Natural-log units in one unit of each base. "none" is the power form, mass = a × size^b.
_BASES = {"e": 1.0, "ln": 1.0, "10": np.log(10), "log10": np.log(10), "2": np.log(2), "log2": np.log(2), "none": 1.0}
_OPTIONAL = {
    "size_min": ("size_min", "min", "min_size", "range_min"),
    "size_max": ("size_max", "max", "max_size", "range_max"),
    "residual_sd": ("residual_sd", "sd", "sigma", "rse"),
    "n": ("n",),
    "ethanol_loss": ("ethanol_loss",),
}


def from_equations(
    equations: PathLike | pd.DataFrame,
    *,
    ethanol_loss: float = 0.0,
    mass_type: str | None = None,
    ethanol_pct: float | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> EquationModel:
    """Make a model from a table of published equations.

    Parameters
    ----------
    equations
        A file or data frame with `taxon`, `a`, `b`, `log_base` and `predictor` (a column of your specimens). With
        `log_base` "e", "10" or "2", log(mass) = a + b·log(size); with "none", mass = a·size^b. It may also have
        `size_min`, `size_max`, `residual_sd` (in that log, or the natural one for "none"), `n`, `unit` (of mass; mg by
        default) and `ethanol_loss`.
    ethanol_loss
        The share of mass that the equations' animals had lost in ethanol. Estimates are divided by one minus it.
    mass_type
        "dry", "ash-free" or "wet". Rows whose `mass_type` differs are flagged.
    ethanol_pct
        The strength of the ethanol. Rows whose `ethanol_pct` differs are flagged.
    decimal, worksheet
        As for `read_table`.

    Returns
    -------
    A model with `predict`, which `totals` takes. An equation with no `residual_sd` gives no interval.
    """
    if ethanol_loss:
        check_between("ethanol_loss", ethanol_loss, 0, 1)
    sheet = read_sheet(equations, lambda cells: {"a", "b"} <= set(map(key, cells)), what="The equations table",
                       decimal=decimal, worksheet=worksheet)  # fmt: skip
    table = _read_equations(sheet)
    table["ethanol_loss"] = table["ethanol_loss"].fillna(float(ethanol_loss))
    stated = pd.DataFrame(
        {name: sheet.typed(found) for name in ("mass_type", "ethanol_pct") if (found := sheet.find(name))}
    )
    return EquationModel(table, find_conditions(stated, mass_type, ethanol_pct))


def _read_equations(sheet: Sheet) -> pd.DataFrame:
    table = pd.DataFrame({name: sheet.text(sheet.require(name)).str.strip() for name in ("taxon", "predictor")})
    table["log_base"] = (
        sheet.text(sheet.require("log_base", "base")).str.lower().str.replace(r"^2[.,]718\d*$", "e", regex=True)
    )
    table["unit"] = sheet.text(unit).str.replace("μ", "µ") if (unit := sheet.find("unit", "mass_unit")) else "mg"
    for name in ("a", "b"):
        table[name] = sheet.numbers(sheet.require(name))
    for name, spellings in _OPTIONAL.items():
        table[name] = sheet.numbers(column) if (column := sheet.find(*spellings)) else np.nan
    faults = {
        "lack a taxon, a predictor, a or b": table[["taxon", "predictor"]].isna().any(axis=1)
        | ~np.isfinite(table["a"] + table["b"]),
        "need a log_base of e, 10, 2 or none": ~table["log_base"].isin(_BASES),
        "need a unit of mg, µg or g": ~table["unit"].isin(MG_PER_UNIT),
        "are in the power form, where a must be positive": (table["log_base"] == "none") & (table["a"] <= 0),
        "have a residual_sd or n that is not positive": (table["residual_sd"] <= 0) | (table["n"] < 1),
        "have a size_min above their size_max": table["size_min"] > table["size_max"],
        "have an ethanol_loss outside 0 to 1": (table["ethanol_loss"] < 0) | (table["ethanol_loss"] >= 1),
        "are given twice for one predictor and size range": table.duplicated(
            ["taxon", "predictor", "size_min", "size_max"]
        ),
    }
    if table.empty:
        raise InputError(f"{sheet.name} has no equations.")
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"{sheet.name}: the equations for {listed(table['taxon'][rows].fillna('(no taxon)'))} {fault}."
            )
    return table


class EquationModel(GivenModel):
    """Each animal takes its taxon's equation, or else its genus's, family's or order's.

    Among a taxon's equations, the first whose size range holds the animal is used, or else the first that can be.
    """

    kind = "equations"

    def __init__(self, table: pd.DataFrame, conditions: dict[str, Any]) -> None:
        self.table, self.conditions = table, conditions

    def _matches(self, data: pd.DataFrame) -> list[pd.Series]:
        """For the taxon and each rank that the table has, the equations' name for each row."""
        check_columns(data, ["taxon"])
        ranks = ["taxon", *(name for rank in RANKS for name in data.columns if str(name).lower() == rank)]
        return [match_names(as_text(data[rank]), self.table["taxon"]) for rank in ranks]

    def unplaced(self, data: pd.DataFrame) -> np.ndarray:
        return self._matches(data)[0].isna().to_numpy(copy=True)

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        if not data.columns.isin(self.table["predictor"]).any():
            check_columns(data, self.table["predictor"])
        equations = [row for row in self.table.to_dict("records") if row["predictor"] in data]
        found, waiting = [], np.ones(len(data), bool)
        for rank, names in enumerate(self._matches(data)):
            members = names.groupby(names.array).indices
            for strict in (True, False):
                for number, equation in enumerate(equations):
                    rows = members.get(equation["taxon"], np.zeros(0, int))
                    size = numbers(data, equation["predictor"])[rows]
                    outside = (size < equation["size_min"]) | (size > equation["size_max"])
                    chosen = waiting[rows] & (size > 0) & np.isfinite(size) & (outside != strict)
                    if chosen.any():
                        found.append(_forecast(equation, str(number), rows[chosen], size[chosen], not strict, rank > 0))
                        waiting[rows[chosen]] = False
        return found

    def description(self) -> tuple[str, str, pd.DataFrame]:
        reason = f"{len(self.table)} published equations were given. How well they suit these animals is not known."
        return "log(mass_mg) ~ a + b * log(size)", reason, self.table.copy()

    def to_fields(self) -> dict[str, Any]:
        return {"table": self.table, "conditions": self.conditions}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> EquationModel:
        return cls(_read_equations(read_sheet(state["table"])), state["conditions"])


def _forecast(
    equation: dict[str, Any], name: str, rows: np.ndarray, size: np.ndarray, outside: bool, borrowed: bool
) -> Forecast:
    unit = _BASES[equation["log_base"]]
    intercept = np.log(equation["a"]) if equation["log_base"] == "none" else equation["a"] * unit
    intercept += np.log(MG_PER_UNIT[equation["unit"]]) - np.log1p(-equation["ethanol_loss"])
    sd, n = equation["residual_sd"] * unit, np.nan_to_num(equation["n"], nan=np.inf)

    flags = {"flag_extrapolated": np.full(len(rows), outside), "flag_new_taxon": np.full(len(rows), borrowed)}
    centre = intercept + equation["b"] * np.log(size)
    return stated_forecast(rows, f"equation for {equation['taxon']}", centre, sd, n, flags, name)
