"""A model of the user's own formula, on any table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.mass.impossible import Impossible, impossible_message
from pybiomass.mass.linear import LinearModel, LinearSpecification
from pybiomass.mass.methods import Software
from pybiomass.mass.regressions import RegressionSet, Settings, TrainingRows
from pybiomass.mass.roles import Roles, mass_unit
from pybiomass.stats.columns import magnitudes
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.formula import Formula
from pybiomass.stats.regression import Regression
from pybiomass.storage.linear import FormulaFields

_REASON = "The formula was given."
_CLOSE_FIT = np.log(5)


@dataclass(frozen=True, eq=False)
class FormulaSpecification(LinearSpecification):
    formula: Formula
    scatter_by: str | None  # the grouping whose levels have their own residual variance
    taxon_candidates: tuple[str, ...]  # groups of which any might be the taxon, where none was named

    def fit(self, table: pd.DataFrame) -> FormulaModel:
        check_columns(table, self.formula.columns)
        data = self.kept_columns(table, [*self.formula.columns, "flag_short_sequence"])
        weighings = self.checked_weighings(table, self.formula.response)
        if self.formula.offsets and (weighings.batched.any() or weighings.censored.any()):
            raise InputError("A formula with an offset cannot be fitted to batched or censored weights.")
        rows = TrainingRows(data, weighings, self.roles, self.settings)
        regressions = RegressionSet.fit(rows, self.formula, self.scatter_by, separate=self.settings.by is not None)

        lost = (weighings.weighed & ~regressions.pooled.observations.used).sum()
        if lost:
            lacks = (
                "a predictor, a group or a case weight above zero"
                if self.settings.weights
                else "a predictor or a group"
            )
            warn(f"{lost} rows have a response but lack {lacks}, and are not fitted.")
        aliased = regressions.pooled.design.aliased
        if aliased:
            warn(
                f"The fitted rows cannot tell {listed(aliased)} from the terms before, so the model is fitted without. "
                "A new row whose estimate would depend on that has `flag_extrapolated`."
            )
        if self.settings.by is not None:
            regressions.warn_of_pooling()
        if self.taxon_candidates and not self.formula.scale.is_linear:
            warn(f"The coefficients hold, but this model can give no estimates. {_which_taxon(self.taxon_candidates)}")
        model = FormulaModel(
            roles=self.roles,
            conditions=self.conditions,
            data=data,
            settings=self.settings,
            regressions=regressions,
            reason=_REASON,
            impossible=self._impossible(rows, regressions.pooled),
            software=Software.installed(),
            whole_table=table,
            taxon_candidates=self.taxon_candidates,
        )
        if len(model.impossible.rows):
            warn(impossible_message(model.impossible_weights()))
        return model

    def _impossible(self, rows: TrainingRows, regression: Regression) -> Impossible:
        """Weights are judged where the response is a mass, or is modelled by its log, and goes by some number."""
        is_mass = self.formula.scale.is_log or mass_unit(self.roles.response) is not None
        if not is_mass or not regression.design.numeric_predictors or _fits_closely(regression):
            return Impossible.none()
        log_size = np.full(len(rows.table), np.nan)
        log_size[regression.observations.used] = _log_size(regression)
        return Impossible.find(rows.table, rows.weighings, log_size, self.roles.group)


def _fits_closely(regression: Regression) -> bool:
    """Whether every weight is so near a line of log mass that none need be judged, which saves time."""
    scale = regression.formula.scale
    if not (scale.is_plain_log and regression.plain):
        return False
    return bool(scale.log_factor * np.abs(regression.residuals).max() < _CLOSE_FIT)


def _log_size(regression: Regression) -> np.ndarray:
    """What log mass should be a line in: the fixed part of a model of logs, or else the log of the first predictor."""
    observations = regression.observations
    if regression.formula.scale.is_plain_log:
        return observations.x @ regression.beta + observations.offset
    size = magnitudes(observations.table, regression.design.numeric_predictors[0].columns[0])
    return np.log(np.where(size > 0, size, np.nan))


@dataclass(frozen=True, eq=False, repr=False)
class FormulaModel(LinearModel):
    kind: ClassVar[str] = "formula"

    taxon_candidates: tuple[str, ...]

    @property
    def formula(self) -> Formula:
        return self.regressions.formula

    @property
    def specification(self) -> FormulaSpecification:
        return FormulaSpecification(
            self.roles, self.conditions, self.settings, self.formula, self.regressions.scatter_by, self.taxon_candidates
        )

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return self.formula.predictor_columns

    def regression_table(self, data: pd.DataFrame) -> pd.DataFrame:
        return self.at_own_scale(data)

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        if self.taxon_candidates and not self.formula.scale.is_linear:
            raise InputError(_which_taxon(self.taxon_candidates))
        data = self.at_own_scale(data)
        check_columns(data, self.formula.predictor_columns)
        label = "mixed" if self.formula.groupings else "ols"
        return self.regressions.forecasts(data, np.arange(len(data)), label, cautious=self.settings.by is not None)

    def unplaced(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        flags: dict[str, np.ndarray] = {}
        for column, unseen in self.regressions.pooled.design.unseen_levels(data).items():
            name = "flag_new_taxon" if column == self.roles.taxon else "flag_new_group"
            flags[name] = unseen | flags.get(name, False)
        return flags

    def to_fields(self) -> FormulaFields:
        return {
            **self.linear_fields(),
            "taxon_candidates": list(self.taxon_candidates),
            "regressions": self.regressions.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: FormulaFields) -> FormulaModel:
        roles = Roles.from_fields(fields["roles"])
        settings = Settings.from_fields(fields["settings"])
        data = fields["data"]
        rows = TrainingRows(data, roles.weighings(data), roles, settings)
        return cls(
            roles=roles,
            conditions=fields["conditions"],
            data=data,
            settings=settings,
            regressions=RegressionSet.from_fields(fields["regressions"], rows),
            reason=_REASON,
            impossible=Impossible.from_fields(fields["impossible"]),
            software=Software.from_fields(fields["software"]),
            whole_table=data,
            taxon_candidates=tuple(fields["taxon_candidates"]),
        )


def _which_taxon(candidates: tuple[str, ...]) -> str:
    return (
        "Each taxon's mean and interval rest on its own scatter, and it is not clear which group is the taxon "
        f"({listed(candidates)}). Fit again with its column in `taxon`, or with taxon=False if there is none."
    )
