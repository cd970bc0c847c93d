"""A model of the user's own formula, on any table."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, warn
from pybiomass.mass.linear import LinearModel, Settings, check_weighed
from pybiomass.mass.per_frame import by_median_frame
from pybiomass.mass.regressions import Lines
from pybiomass.mass.weighings import COMPANIONS
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.formula import parse_formula


class FormulaModel(LinearModel):
    kind = "formula"

    def __init__(
        self, data: pd.DataFrame, settings: Settings, conditions: dict[str, Any], state: dict[str, Any] | None = None
    ) -> None:
        formula = parse_formula(settings.formula)  # type: ignore[arg-type]
        named = [name for name in (settings.by, settings.batch, settings.censored) if name]
        check_columns(data, [*formula.columns, *named])
        self.settings, self.conditions, self.response = settings, conditions, formula.response.columns[0]
        self.group = settings.by or ("taxon" if "taxon" in data and data["taxon"].notna().any() else None)
        kept = [
            "specimen",
            "taxon",
            *formula.columns,
            *named,
            *COMPANIONS * (self.response == "mass_mg"),
            "flag_short_sequence",
        ]
        self.data = data[[name for name in dict.fromkeys(kept) if name in data]]
        self.reason = "The formula was given."
        if state is None:
            _check_method(settings, bool(formula.groupings))
            check_weighed(self, formula.text)
        self.lines = (
            Lines.from_fields(self, state["lines"]) if state else Lines.plan(self, formula.text, bool(settings.by))
        )
        self.main = self.lines.main
        lost = (~np.isnan(self.weighings(self.data).value) & ~self.lines.pooled.fit.used).sum()
        if state is None and lost:
            warn(f"{lost} rows have a response but lack a predictor or a group, and are not fitted.")
        if state is None and settings.by:
            self.lines.warn_of_pooling()

    def refit(self, data: pd.DataFrame, **changes: Any) -> FormulaModel:
        return FormulaModel(data, replace(self.settings, **changes), self.conditions)

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        formula = self.lines.pooled.formula
        if frames is not None:
            return by_median_frame(self, data, frames, formula.predictor_columns)
        check_columns(data, formula.predictor_columns)
        label = "mixed" if formula.groupings else "ols"
        found = self.lines.forecasts(data, np.arange(len(data)), label, cautious=bool(self.settings.by))
        if self.lines.by not in data and not self.settings.by and not formula.groupings:  # a plain line needs no taxon
            found = [replace(f, flags=f.flags | {"flag_new_taxon": np.zeros(len(f.rows), bool)}) for f in found]
        return found

    def unplaced(self, data: pd.DataFrame) -> np.ndarray:
        return self.lines.pooled.fit.design.unseen_factor(data)

    def to_fields(self) -> dict[str, Any]:
        return super().to_fields() | {"lines": self.lines.to_fields()}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> FormulaModel:
        return cls(state["data"], Settings(**state["settings"]), state["conditions"], state)


def _check_method(settings: Settings, mixed: bool) -> None:
    if settings.method not in (None, "mixed" if mixed else "ols"):
        raise InputError(
            f"method='{settings.method}' does not suit a formula with{'' if mixed else 'out'} random terms."
        )
    if mixed and settings.by:
        raise InputError("`by` fits separate OLS lines. In a mixed model, the formula's random terms name the groups.")
    if settings.speed is not None:
        raise InputError(
            "`speed` chooses among the default formulas. With your own, put the speed in it or leave it out."
        )
