"""One formula as a set of regressions: one for all rows, or one for each group with a pooled one behind them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, listed, warn
from pybiomass.mass.linear import LinearModel, Part
from pybiomass.stats.design import labels, recode
from pybiomass.stats.forecast import Forecast

SPARE_ROWS = 3  # a group needs this many rows beyond its coefficients to have its own line


class Lines:
    def __init__(self, own: list[Part], pooled: Part, by: str | None, known: list[str]) -> None:
        self.own, self.pooled, self.by, self.known = own, pooled, by, known

    @classmethod
    def plan(cls, model: LinearModel, formula: str, separate: bool) -> Lines:
        """The model's groups get their own lines if `separate`, where they have the rows for one."""
        pooled, by = model.part(formula), model.group
        if by is None or pooled.formula.groupings:
            return cls([], pooled, None, [])
        known = labels(model.training_rows[by][pooled.fit.used])[1]
        own = [part for level in known if separate and _has_rows(part := model.part(formula, level))]
        return cls(own, pooled, by, known)

    @property
    def main(self) -> list[Part]:
        return self.own or [self.pooled]

    def warn_of_pooling(self) -> None:
        if lacking := sorted(set(self.known) - {part.level for part in self.own}):
            warn(f"Too few weighed rows for a line of their own, so the pooled line serves {listed(lacking)}.")

    def forecasts(self, data: pd.DataFrame, rows: np.ndarray, label: str, cautious: bool) -> list[Forecast]:
        """Forecasts for `rows` of `data`.

        A pooled line errs alike for all animals of a taxon that it has not seen. If `cautious`, that shared error is
        taken to be as large as the line's whole scatter, for want of anything to estimate it from.
        """
        if self.by is None:
            return [self.pooled.forecast(data, rows, label)]
        codes, names = labels(data[self.by].iloc[rows]) if self.by in data else (np.full(len(rows), -1), [])
        line = recode(codes, names, [str(part.level) for part in self.own])
        found = [self.own[index].forecast(data, rows[line == index], label) for index in np.unique(line[line >= 0])]
        unseen = recode(codes, names, self.known) < 0
        for new in (False, True):
            if (chosen := (line < 0) & (unseen == new)).any():
                forecast = self.pooled.forecast(data, rows[chosen], f"{label} (pooled)" if self.own else label)
                forecast = replace(
                    forecast, flags=forecast.flags | {"flag_new_taxon": np.full(len(forecast.rows), new)}
                )
                found.append(forecast.widened(0, forecast.scatter, "new taxon") if new and cautious else forecast)
        return found

    def to_fields(self) -> dict[str, Any]:
        return {
            "own": [part.to_fields() for part in self.own],
            "pooled": self.pooled.to_fields(),
            "by": self.by,
            "known": self.known,
        }

    @classmethod
    def from_fields(cls, model: LinearModel, state: dict[str, Any]) -> Lines:
        lines = cls(
            [model.part(**part) for part in state["own"]], model.part(**state["pooled"]), state["by"], state["known"]
        )
        for part in (*lines.own, lines.pooled):
            _ = part.uncertainty  # a damaged file fails now, and not at some later prediction
        return lines


def _has_rows(part: Part) -> bool:
    try:
        return part.fit.scatter.df[0] > SPARE_ROWS - 0.5
    except FitError:
        return False
