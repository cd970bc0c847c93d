"""One formula as a set of regressions: one for all rows, or a line for each group with a pooled one behind them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, listed, warn
from pybiomass.mass.coding import coding_fields, with_coding
from pybiomass.mass.roles import Roles
from pybiomass.stats.columns import as_factor, combined_factor
from pybiomass.stats.fitting import fit_regression, restore_regression
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.formula import Formula, parse_formula
from pybiomass.stats.imputation import WorkingResponse
from pybiomass.stats.method import Method
from pybiomass.stats.mixed.priors import PriorSds
from pybiomass.stats.mixed.regression import LearntScatter, MixedRegression
from pybiomass.stats.observations import Observations
from pybiomass.stats.regression import Regression
from pybiomass.stats.weighings import Weighings
from pybiomass.storage.linear import RegressionFields, RegressionSetFields, SettingFields

SPARE_ROWS = 3  # a group needs this many rows beyond its coefficients to have its own line


@dataclass(frozen=True)
class Settings:
    """The arguments of `fit` that every linear model takes."""

    method: str | None = None
    by: str | None = None
    reml: bool = True
    robust: bool = False
    weights: str | None = None  # the column of case weights

    def to_fields(self) -> SettingFields:
        return {
            "method": self.method,
            "by": self.by,
            "reml": self.reml,
            "robust": self.robust,
            "case_weights": self.weights,
        }

    @classmethod
    def from_fields(cls, fields: SettingFields) -> Settings:
        return cls(fields["method"], fields["by"], fields["reml"], fields["robust"], fields["case_weights"])


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """A table as its regressions see it, and how they are to be fitted."""

    table: pd.DataFrame
    weighings: Weighings
    roles: Roles
    settings: Settings

    def observations(self, formula: Formula, level: str | None = None) -> Observations:
        """The usable rows: of all groups, or of one `level`, whose line must have every term of the pooled one."""
        weighings = self.weighings
        if level is not None:
            weighings = weighings.only(as_factor(self.table[self.roles.group]).codes_in([level]) == 0)
        return Observations.select(formula, self.table, weighings, self.settings.weights, level is not None)

    def method(self, scatter_by: str | None, prior_sds: PriorSds | None) -> Method:
        return Method(self.settings.reml, self.settings.robust, scatter_by, prior_sds)


@dataclass(frozen=True, eq=False)
class RegressionSet:
    rows: TrainingRows
    method: Method
    pooled: Regression
    lines: dict[str, Regression]  # by group

    @classmethod
    def fit(
        cls,
        rows: TrainingRows,
        formula: Formula,
        scatter_by: str | None = None,
        separate: bool = False,
        prior_sds: PriorSds | None = None,
    ) -> RegressionSet:
        """If `separate`, each group that has the rows for it gets its own line."""
        method = rows.method(scatter_by, prior_sds)
        pooled_only = cls(rows, method, fit_regression(rows.observations(formula), method), {})
        if not separate:
            return pooled_only
        lines = {}
        for level in pooled_only.known_groups:
            try:
                line = fit_regression(rows.observations(formula, level), method)
            except FitError:
                continue
            if round(line.scatter.df[0]) >= SPARE_ROWS:
                lines[level] = line
        return replace(pooled_only, lines=lines)

    @property
    def formula(self) -> Formula:
        return self.pooled.formula

    @property
    def scatter_by(self) -> str | None:
        return self.method.scatter_by

    @property
    def reported(self) -> dict[str | None, Regression]:
        """The regressions that summaries describe: each group's line, or under None the one for all rows."""
        if self.lines:
            return {level: line for level, line in self.lines.items()}
        return {None: self.pooled}

    @cached_property
    def known_groups(self) -> list[str]:
        return self._fitted_levels(self.rows.roles.group)

    @cached_property
    def known_taxa(self) -> list[str]:
        return self._fitted_levels(self.rows.roles.taxon)

    def _fitted_levels(self, column: str | None) -> list[str]:
        if column not in self.rows.table:
            return []
        return as_factor(self.rows.table[column][self.pooled.observations.used]).levels

    def centre(self, table: pd.DataFrame) -> np.ndarray:
        """The log estimate for each row of `table`: of its group's own line, or else of the pooled regression."""
        values = self.pooled.centre(table)
        for level, line in self.lines.items():
            own = as_factor(table[self.rows.roles.group]).codes_in([level]) == 0
            values[own] = line.centre(table[own])
        return values

    def warn_of_pooling(self) -> None:
        lacking = [level for level in self.known_groups if level not in self.lines]
        if lacking:
            warn(f"Too few weighed rows for a line of their own, so the pooled line serves {listed(lacking)}.")

    def forecasts(self, table: pd.DataFrame, rows: np.ndarray, label: str, cautious: bool) -> list[Forecast]:
        """Forecasts for the `rows` of `table`, which are positions in it.

        A pooled line errs alike for all animals of a group that it has not seen. If `cautious`, that shared error is
        taken to be as large as the line's whole scatter, for want of anything to estimate it from.
        """
        group = self.rows.roles.group
        if self.pooled.mixed or group is None or (group not in table and not cautious):
            found = [_forecast(self.pooled, table, rows, label)]
        else:
            found = list(self._line_forecasts(table, rows, group, label, cautious))
        return [self._with_novelty_flags(forecast, table) for forecast in found]

    def _line_forecasts(
        self, table: pd.DataFrame, rows: np.ndarray, group: str, label: str, cautious: bool
    ) -> Iterator[Forecast]:
        groups = combined_factor(table, [group])
        levels = list(self.lines)
        line_number = groups.codes_in(levels)[rows]
        for number in np.unique(line_number[line_number >= 0]):
            level = levels[number]
            yield _forecast(self.lines[level], table, rows[line_number == number], label, stream=level)

        pooled_label = f"{label} (pooled)" if self.lines else label
        is_known = groups.codes_in(self.known_groups)[rows] >= 0
        without_line = is_known & (line_number < 0)
        if without_line.any():
            yield _forecast(self.pooled, table, rows[without_line], pooled_label)
        if not is_known.all():
            forecast = _forecast(self.pooled, table, rows[~is_known], pooled_label)
            forecast = replace(forecast, unseen=np.ones(len(forecast.rows), bool))
            yield forecast.widened("new taxon", shared=forecast.scatter) if cautious else forecast

    def _with_novelty_flags(self, forecast: Forecast, table: pd.DataFrame) -> Forecast:
        """`flag_new_taxon` for a taxon that was not fitted, and `flag_new_group` for any other group that was not."""
        roles = self.rows.roles
        goes_by_taxon = roles.taxon is not None and roles.taxon == roles.group
        if roles.taxon in table:
            new_taxon = as_factor(table[roles.taxon].iloc[forecast.rows]).codes_in(self.known_taxa) < 0
        else:
            new_taxon = forecast.unseen & goes_by_taxon
        forecast = forecast.flagged(flag_new_taxon=new_taxon)

        # Even where the model goes by the taxon, a known one can be new to its site, as in (1 | site:taxon).
        new_group = forecast.unseen & ~new_taxon if goes_by_taxon else forecast.unseen
        if roles.group == roles.taxon and not new_group.any():
            return forecast
        return forecast.flagged(flag_new_group=new_group | forecast.flags.get("flag_new_group", False))

    def to_fields(self) -> RegressionSetFields:
        return {
            "formula": self.formula.text,
            "coding": coding_fields(self.formula),
            "scatter_by": self.scatter_by,
            "prior_sds": None if self.method.prior_sds is None else list(self.method.prior_sds.items()),
            "pooled": _regression_fields(self.pooled),
            "lines": [(level, _regression_fields(line)) for level, line in self.lines.items()],
        }

    @classmethod
    def from_fields(cls, fields: RegressionSetFields, rows: TrainingRows) -> RegressionSet:
        formula = with_coding(parse_formula(fields["formula"]), fields.get("coding"))
        prior_sds = None if fields["prior_sds"] is None else dict(fields["prior_sds"])
        method = rows.method(fields["scatter_by"], prior_sds)

        def restored(stored: RegressionFields, level: str | None) -> Regression:
            response = WorkingResponse(stored["working_response"], stored["missing_information"], stored["imputed_ss"])
            scatter = stored["scatter"]
            learnt = None if scatter is None else LearntScatter(scatter["sigma"], scatter["weights"])
            return restore_regression(rows.observations(formula, level), method, response, stored["theta"], learnt)

        lines = {level: restored(stored, level) for level, stored in fields["lines"]}
        return cls(rows, method, restored(fields["pooled"], None), lines)


def _forecast(regression: Regression, table: pd.DataFrame, rows: np.ndarray, label: str, stream: str = "") -> Forecast:
    chosen = table if len(rows) == len(table) else table.iloc[rows]
    forecast = regression.forecast(chosen, label, stream)
    if regression.formula.offsets:
        forecast = replace(forecast, centre=forecast.centre + regression.design.offset(chosen)[forecast.rows])
    return replace(forecast, rows=rows[forecast.rows])


def _regression_fields(regression: Regression) -> RegressionFields:
    learnt = regression.learnt_scatter if isinstance(regression, MixedRegression) else None
    return {
        "theta": regression.theta,
        "scatter": None if learnt is None else {"sigma": learnt.sigma, "weights": learnt.weights},
        "working_response": regression.response.values,
        "missing_information": regression.response.missing_information,
        "imputed_ss": regression.response.imputed_ss,
    }
