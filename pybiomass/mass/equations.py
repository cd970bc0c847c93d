"""A model made of published equations, for those who have weighed nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import check_between, check_columns
from pybiomass.io.files import PathLike
from pybiomass.io.sheets import read_sheet
from pybiomass.io.text import as_text, key
from pybiomass.io.weights import MG_PER_UNIT, match_names
from pybiomass.mass.conditions import Conditions, find_conditions
from pybiomass.mass.equation_table import LOG_BASES, POWER_FORM, read_equations
from pybiomass.mass.given import GivenModel
from pybiomass.mass.roles import Roles
from pybiomass.mass.taxa import find_taxon, ranks_above
from pybiomass.stats.columns import numbers
from pybiomass.stats.forecast import Forecast, stated_forecast
from pybiomass.steps import Step
from pybiomass.storage.linear import EquationFields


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

    Each animal takes its taxon's equation, or else its genus's, family's or order's. Among those, it takes the first
    whose size range holds it, or else the first for which it has a size.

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
    decimal
        "." or ",", needed where the file's numbers could be read both ways.
    worksheet
        The worksheet, needed where a workbook holds several tables.

    Returns
    -------
    A model of `mass_mg`, which `predict` and `totals` apply to a table with the taxon and each `predictor`.

    Notes
    -----
    An equation with no `residual_sd` gives no interval, and its sum is too low. With one, the interval still leaves out
    how far your animals differ from those of the study.

    Examples
    --------
    >>> table = pd.DataFrame({"taxon": ["Baetis"], "a": 0.005, "b": 3, "log_base": "none", "predictor": "length_mm"})
    >>> model = pb.from_equations(table)
    >>> model.predict(pd.DataFrame({"taxon": ["Baetis"], "length_mm": [4]}))["pred_median"].round(2).tolist()
    [0.32]
    """
    if ethanol_loss != 0:
        check_between("ethanol_loss", ethanol_loss, 0, 1)
    sheet = read_sheet(equations, _is_header, what="The equations table", decimal=decimal, worksheet=worksheet)
    table = read_equations(sheet)
    table["ethanol_loss"] = table["ethanol_loss"].fillna(float(ethanol_loss))
    stated = {}
    for name in ("mass_type", "ethanol_pct"):
        header = sheet.find(name)
        if header:
            stated[name] = sheet.typed(header)
    return EquationModel.of(table, find_conditions(pd.DataFrame(stated), mass_type, ethanol_pct))


def _is_header(cells: Any) -> bool:
    return {"a", "b"} <= set(map(key, cells))


class _Use(NamedTuple):
    """The rows of a table that take one equation."""

    number: int  # the equation's row in the table of equations
    rows: np.ndarray
    sizes: np.ndarray
    outside_range: bool
    borrowed: bool  # whether the equation is that of a higher rank


@dataclass(frozen=True, eq=False, repr=False)
class EquationModel(GivenModel):
    kind: ClassVar[str] = "equations"

    equations: pd.DataFrame

    @classmethod
    def of(cls, equations: pd.DataFrame, conditions: Conditions) -> EquationModel:
        return cls(Roles(taxon="taxon", group="taxon"), conditions, pd.DataFrame(), equations.reset_index(drop=True))

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        return [self._forecast(use) for use in self._uses(data)]

    def unplaced(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        own_taxon, *_ = self._matches(data)
        return {"flag_new_taxon": own_taxon.isna().to_numpy(copy=True)}

    def _matches(self, data: pd.DataFrame) -> list[pd.Series]:
        """For the taxon and each rank above it, the equations' name for each row; missing where they have none."""
        taxon = find_taxon(data) or "taxon"
        check_columns(data, [taxon])
        columns = [taxon, *ranks_above(data, taxon)]
        return [match_names(as_text(data[column]), self.equations["taxon"]) for column in columns]

    def _uses(self, data: pd.DataFrame) -> list[_Use]:
        usable = self.equations[self.equations["predictor"].isin(data.columns)]
        if usable.empty:
            check_columns(data, self.equations["predictor"])
        uses = []
        waiting = np.ones(len(data), bool)
        for rank, names in enumerate(self._matches(data)):
            rows_of_name = names.groupby(names.array).indices
            for outside_range in (False, True):
                for equation in usable.itertuples():
                    rows = rows_of_name.get(equation.taxon, np.zeros(0, int))
                    sizes = numbers(data, equation.predictor)[rows]
                    is_outside = (sizes < equation.size_min) | (sizes > equation.size_max)
                    chosen = waiting[rows] & np.isfinite(sizes) & (sizes > 0) & (is_outside == outside_range)
                    if chosen.any():
                        uses.append(_Use(equation.Index, rows[chosen], sizes[chosen], outside_range, rank > 0))
                        waiting[rows[chosen]] = False
        return uses

    def _forecast(self, use: _Use) -> Forecast:
        equation = self.equations.loc[use.number]
        log_unit = LOG_BASES[equation["log_base"]]
        intercept = np.log(equation["a"]) if equation["log_base"] == POWER_FORM else equation["a"] * log_unit
        intercept += np.log(MG_PER_UNIT[equation["unit"]]) - np.log1p(-equation["ethanol_loss"])
        forecast = stated_forecast(
            use.rows,
            label=f"equation for {equation['taxon']}",
            centre=intercept + equation["b"] * np.log(use.sizes),
            sd=equation["residual_sd"] * log_unit,
            n=np.inf if np.isnan(equation["n"]) else equation["n"],
            stream=str(use.number),
        )
        return forecast.flagged(
            flag_extrapolated=np.full(len(use.rows), use.outside_range),
            flag_new_taxon=np.full(len(use.rows), use.borrowed),
        )

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return self.equations.loc[[use.number for use in self._uses(specimens)], "predictor"].unique().tolist()

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        uses = self._uses(specimens)
        if not uses:
            return [Step("None of the published equations applied to these animals.")]
        used = self.equations.loc[sorted({use.number for use in uses})]
        which = "the published equation for its taxon"
        if any(use.borrowed for use in uses):
            which += ", or else for a higher rank"
        steps = [Step(f"Each animal's mass was calculated from {which}: {_forms(used)} (cite their sources).")]
        if (used["ethanol_loss"] > 0).any():
            steps.append(Step("The masses were corrected for what the equations' animals had lost in ethanol."))
        return steps

    def describe(self) -> dict[str, Any]:
        count = len(self.equations)
        reason = f"{count} published equations were given. How well they suit these animals is not known."
        return {"formula": _forms(self.equations), "reason": reason}

    def made_from(self) -> pd.DataFrame:
        return self.equations.copy()

    def to_fields(self) -> EquationFields:
        return {"table": self.equations, "conditions": self.conditions}

    @classmethod
    def from_fields(cls, fields: EquationFields) -> EquationModel:
        return cls.of(read_equations(read_sheet(fields["table"])), fields["conditions"])


def _forms(equations: pd.DataFrame) -> str:
    """Each distinct form among the equations, as it was published."""
    forms = []
    for equation in equations.itertuples():
        if equation.log_base == POWER_FORM:
            forms.append(f"mass = a × {equation.predictor}^b")
        else:
            base = equation.log_base.removeprefix("log")
            log = "ln" if base in ("e", "ln") else f"log{base}"
            forms.append(f"{log}(mass) = a + b × {log}({equation.predictor})")
    return ", or ".join(dict.fromkeys(forms))
