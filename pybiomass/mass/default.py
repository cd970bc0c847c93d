"""The default model of a specimens table: log mass on log area, and on log speed where that is known or bounded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, check_columns, warn
from pybiomass.mass import speeds
from pybiomass.mass.default_formula import choose_form, fit_form, fit_with_speed
from pybiomass.mass.default_predictors import Predictors
from pybiomass.mass.linear import LinearModel, LinearSpecification
from pybiomass.mass.methods import Software
from pybiomass.mass.regressions import RegressionSet, Settings, TrainingRows
from pybiomass.mass.roles import Roles
from pybiomass.mass.speeds import SPEED_COLUMNS, SpeedPrior, Speeds
from pybiomass.stats.columns import numbers
from pybiomass.stats.expressions import Expression, quoted
from pybiomass.stats.forecast import Forecast
from pybiomass.steps import Step
from pybiomass.storage.linear import DefaultFields

LEAST_MEASURED = 8  # weighed animals with a speed, for it to be used by default
LEAST_MEASURED_IF_ASKED = 4
LEAST_SHARE_WITH_SPEED = 0.25  # of the weighed animals, counting those with a bound


@dataclass(frozen=True, eq=False)
class DefaultSpecification(LinearSpecification):
    speed: bool | None  # whether to use it; None leaves that to the table
    ranks: tuple[str, ...]

    def fit(self, table: pd.DataFrame) -> DefaultModel:
        check_columns(table, ["area_px"])
        data = self.kept_columns(table, [*self.ranks, "area_px", *SPEED_COLUMNS])
        weighings = self.checked_weighings(data, Expression.parse(["log", "(", quoted(self.roles.response), ")"]))
        weighed = weighings.weighed & ~np.isnan(numbers(data, "area_px"))
        known_speeds = Speeds.of(data)
        with_speed = weighed & (known_speeds.kind != speeds.UNKNOWN)
        measured = int((weighed & known_speeds.measured).sum())
        uses_speed = self._uses_speed(measured, with_speed.sum(), weighed.sum())

        predictors = self.predictors(data, _fit_prior(data) if uses_speed else None)
        rows = TrainingRows(predictors.prepare(data).table, weighings, self.roles, self.settings)
        area_form = choose_form(rows, weighed, self.ranks)
        area_only = fit_form(rows, area_form)
        if uses_speed:
            form = choose_form(rows, with_speed, self.ranks)
            regressions = fit_with_speed(rows, form, with_speed)
            counts = f"{with_speed.sum()} of {weighed.sum()} weighed animals"
            reason = f"{form.reason} Speed is used where it is known or bounded ({counts})."
        else:
            regressions = area_only
            cause = (
                "as asked" if self.speed is False else f"as {measured} of {weighed.sum()} weighed animals have a speed"
            )
            reason = f"{area_form.reason} Area alone is used, {cause}."

        if self.settings.by is not None and not regressions.pooled.mixed:
            regressions.warn_of_pooling()
        if self.settings.weights is not None:
            lost = (weighed & ~area_only.pooled.observations.used).sum()
            if lost:
                warn(f"{lost} weighed rows lack a case weight above zero, and are not fitted.")
        return DefaultModel(
            roles=self.roles,
            conditions=self.conditions,
            data=data,
            settings=self.settings,
            regressions=regressions,
            reason=reason,
            software=Software.installed(),
            whole_table=table,
            speed=self.speed,
            inputs=predictors,
            area_only=area_only,
        )

    def predictors(self, data: pd.DataFrame, speed_prior: SpeedPrior | None) -> Predictors:
        carried = [name for name in ("specimen", self.roles.taxon, self.settings.weights) if name is not None]
        return Predictors(self.roles.group, self.ranks, tuple(carried), speed_prior, data)

    def _uses_speed(self, measured: int, with_speed: int, weighed: int) -> bool:
        """Given the weighed animals with a measured speed, those with a speed or a bound, and all of them."""
        if self.speed is None:
            return measured >= LEAST_MEASURED and with_speed >= LEAST_SHARE_WITH_SPEED * weighed
        if self.speed and measured < LEAST_MEASURED_IF_ASKED:
            raise FitError(
                f"Too few rows: speed=True needs weighed animals with a sinking speed, and there are {measured}."
            )
        return self.speed


def _fit_prior(data: pd.DataFrame) -> SpeedPrior:
    try:
        return SpeedPrior.fit(data)
    except FitError as error:
        raise FitError(f"The speeds cannot be related to the areas; speed=False leaves them out. {error}") from error


@dataclass(frozen=True, eq=False, repr=False)
class DefaultModel(LinearModel):
    kind: ClassVar[str] = "specimens"

    speed: bool | None  # as it was asked for
    inputs: Predictors
    area_only: RegressionSet  # for animals whose speed is not known. If speed is not used, these are `regressions`.

    @property
    def uses_speed(self) -> bool:
        return self.regressions is not self.area_only

    @property
    def specification(self) -> DefaultSpecification:
        return DefaultSpecification(self.roles, self.conditions, self.settings, self.speed, self.inputs.ranks)

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return ["area_px", "speed_px_s"] if self.uses_speed else ["area_px"]

    def regression_table(self, data: pd.DataFrame) -> pd.DataFrame:
        return self.inputs.prepare(data).table

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        table, kinds, log_speed_variance = self.inputs.prepare(data)
        if not self.uses_speed:
            kinds = np.full(len(data), speeds.UNKNOWN)
        cautious = self.settings.method != "ols" or self.settings.by is not None
        found = []
        for kind in np.unique(kinds):
            regressions = self.area_only if kind == speeds.UNKNOWN else self.regressions
            for forecast in regressions.forecasts(table, np.flatnonzero(kinds == kind), speeds.LABELS[kind], cautious):
                if kind in (speeds.ROUGH, speeds.BOUNDED):
                    variance = self._speed_slopes(table, forecast) ** 2 * log_speed_variance[forecast.rows]
                    # How far beyond their bounds the fast animals lie is one guess for all of them.
                    shared = variance if kind == speeds.BOUNDED else 0.0
                    forecast = forecast.widened("speed bound", own=variance, shared=shared)
                found.append(forecast)
        return found

    def _speed_slopes(self, table: pd.DataFrame, forecast: Forecast) -> np.ndarray:
        """The change in log mass for a unit change in log speed, at each row of a forecast."""
        rows = table.iloc[forecast.rows]
        faster = rows.assign(speed_px_s=rows["speed_px_s"] * np.exp(0.5))
        slower = rows.assign(speed_px_s=rows["speed_px_s"] * np.exp(-0.5))
        return self.regressions.fixed_part(faster) - self.regressions.fixed_part(slower)

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        steps = super().steps(specimens)
        if not self.uses_speed:
            return steps
        kind = Speeds.of(specimens).kind[numbers(specimens, "area_px") > 0]
        uncertain = np.isin(kind, [speeds.ROUGH, speeds.BOUNDED]).sum()
        unknown = (kind == speeds.UNKNOWN).sum()
        if uncertain:
            how = "it was combined with the relation of speed to area"
            steps.append(Step(f"For the {uncertain:,} animals whose speed was rough or only bounded, {how}."))
        if unknown:
            formula = self.area_only.formula.text
            steps.append(Step(f"The model {formula} served for the {unknown:,} animals with no sinking speed."))
        return steps

    def to_fields(self) -> DefaultFields:
        prior = self.inputs.speed_prior
        return {
            **self.linear_fields(),
            "speed": self.speed,
            "ranks": list(self.inputs.ranks),
            "reason": self.reason,
            "with_speed": self.regressions.to_fields() if self.uses_speed else None,
            "area_only": self.area_only.to_fields(),
            "speed_prior": None if prior is None else prior.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: DefaultFields) -> DefaultModel:
        roles = Roles.from_fields(fields["roles"])
        settings = Settings.from_fields(fields["settings"])
        data = fields["data"]
        ranks = tuple(fields["ranks"])
        specification = DefaultSpecification(roles, fields["conditions"], settings, fields["speed"], ranks)

        speed_prior = None
        if fields["with_speed"] is not None:
            stored_prior = fields["speed_prior"]
            speed_prior = SpeedPrior.fit(data) if stored_prior is None else SpeedPrior.from_fields(stored_prior)
        predictors = specification.predictors(data, speed_prior)
        rows = TrainingRows(predictors.prepare(data).table, roles.weighings(data), roles, settings)

        if fields["area_only"] is None:
            weighed = rows.weighings.weighed & ~np.isnan(numbers(data, "area_px"))
            area_only = fit_form(rows, choose_form(rows, weighed, ranks))
        else:
            area_only = RegressionSet.from_fields(fields["area_only"], rows)
        with_speed = fields["with_speed"]
        return cls(
            roles=roles,
            conditions=fields["conditions"],
            data=data,
            settings=settings,
            regressions=area_only if with_speed is None else RegressionSet.from_fields(with_speed, rows),
            reason=fields["reason"],
            software=Software.from_fields(fields["software"]),
            whole_table=data,
            speed=fields["speed"],
            inputs=predictors,
            area_only=area_only,
        )
