"""The default model of a specimens table: log mass on log size, and on log speed where that is known or bounded."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, check_columns, warn
from pybiomass.mass import speeds
from pybiomass.mass.default_formula import default_reason, fit_default
from pybiomass.mass.default_predictors import ALL_COLUMN, Columns, Predictors
from pybiomass.mass.impossible import Impossible, impossible_message, insisted
from pybiomass.mass.linear import LinearModel, LinearSpecification, conditioned_set
from pybiomass.mass.methods import Software, impossible_step
from pybiomass.mass.places import UNKNOWN_PLACE
from pybiomass.mass.regressions import RegressionSet, Settings, TrainingRows
from pybiomass.mass.roles import Roles
from pybiomass.mass.speeds import SPEED_COLUMNS, SpeedPrior, Speeds
from pybiomass.mass.taxon_equations import taxon_equations
from pybiomass.mass.weighings import same_weighings
from pybiomass.stats.columns import numbers
from pybiomass.stats.expressions import Expression
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.language.syntax import quoted
from pybiomass.stats.weighings import Weighings
from pybiomass.steps import Step
from pybiomass.storage.linear import DefaultFields, formula_without_speed

LEAST_MEASURED = 8  # weighed animals with a speed, for it to be used by default
LEAST_MEASURED_IF_ASKED = 4
LEAST_SHARE_WITH_SPEED = 0.25  # of the weighed animals, counting those with a bound
MOST_SHARE_WEIGHED = 0.9  # above this, a table may be of the weighed animals alone, with a few weights lost


@dataclass(frozen=True, eq=False)
class DefaultSpecification(LinearSpecification):
    speed: bool | None  # whether to use it; None leaves that to the table
    columns: Columns

    def fit(self, table: pd.DataFrame) -> DefaultModel:
        size = self.columns.size
        check_columns(table, [size])
        data = self.kept_columns(table, [size, *self.columns.ranks, *self.columns.places, *SPEED_COLUMNS])
        weighings = self.checked_weighings(table, Expression.parse(["log", "(", quoted(self.roles.response), ")"]))
        impossible = self.left_out(data)
        weighings = weighings.only(~impossible.mask(len(data)))
        weighed = weighings.weighed & ~np.isnan(numbers(data, size))

        known_speeds = Speeds.of(data)
        with_speed = weighed & (known_speeds.kind != speeds.UNKNOWN)
        measured = int((weighed & known_speeds.measured).sum())
        uses_speed = self._uses_speed(measured, with_speed.sum(), weighed.sum())

        predictors = self.predictors(data, _fit_prior(data, size) if uses_speed else None)
        rows = TrainingRows(predictors.prepare(data).table, weighings, self.roles, self.settings)
        size_only = fit_default(rows, self.columns, weighed, with_speed=False)
        regressions = fit_default(rows, self.columns, with_speed, with_speed=True) if uses_speed else size_only
        if uses_speed:
            of_speed = (
                f"Speed is used where it is known or bounded ({with_speed.sum()} of {weighed.sum()} weighed animals)."
            )
        elif self.speed is False:
            of_speed = f"{_kind_of_size(size).capitalize()} alone is used, as asked."
        elif not with_speed.any():
            of_speed = f"{_kind_of_size(size).capitalize()} alone is used, as no weighed animal has a sinking speed."
        else:
            cause = f"as {measured} of {weighed.sum()} weighed animals have a speed"
            of_speed = f"{_kind_of_size(size).capitalize()} alone is used, {cause}."

        model = DefaultModel(
            roles=self.roles,
            conditions=self.conditions,
            data=data,
            settings=self.settings,
            regressions=regressions,
            reason=f"{default_reason(regressions, self.columns)} {of_speed}",
            impossible=impossible,
            software=Software.installed(),
            whole_table=table,
            speed=self.speed,
            inputs=predictors,
            size_only=size_only,
        )
        _warn_of_unused_weights(model, weighed)
        return model

    def left_out(self, table: pd.DataFrame) -> Impossible:
        size = numbers(table, self.columns.size)
        log_size = np.log(np.where(size > 0, size, np.nan))
        return Impossible.find(table, self.roles.weighings(table), log_size, self.roles.group)

    def predictors(self, data: pd.DataFrame, speed_prior: SpeedPrior | None) -> Predictors:
        carried = [name for name in ("specimen", self.roles.taxon, self.settings.weights) if name is not None]
        lists_all = self.roles.weighings(data).weighed.mean() < MOST_SHARE_WEIGHED
        return Predictors(self.columns, tuple(carried), speed_prior, data, bool(lists_all))

    def _uses_speed(self, measured: int, with_speed: int, weighed: int) -> bool:
        """Given the weighed animals with a measured speed, those with a speed or a bound, and all of them."""
        if self.speed is None:
            return measured >= LEAST_MEASURED and with_speed >= LEAST_SHARE_WITH_SPEED * weighed
        if self.speed and measured < LEAST_MEASURED_IF_ASKED:
            raise FitError(
                f"Too few rows: speed=True needs weighed animals with a sinking speed, and there are {measured}."
            )
        return self.speed


def _kind_of_size(column: str) -> str:
    return next((kind for kind in ("area", "length", "width", "volume") if kind in column.lower()), "size")


def _warn_of_unused_weights(model: DefaultModel, weighed: np.ndarray) -> None:
    if len(model.impossible.rows):
        warn(impossible_message(model.impossible_weights()))
    if model.settings.by is not None and not model.regressions.pooled.mixed:
        model.regressions.warn_of_pooling()
    lost = (weighed & ~model.size_only.pooled.observations.used).sum()
    if lost and model.settings.weights is not None:
        warn(f"{lost} weighed rows lack a case weight above zero, and are not fitted.")


def _fit_prior(data: pd.DataFrame, size: str) -> SpeedPrior:
    try:
        return SpeedPrior.fit(data, size)
    except FitError as error:
        raise FitError(f"The speeds cannot be related to the sizes; speed=False leaves them out. {error}") from error


@dataclass(frozen=True, eq=False, repr=False)
class DefaultModel(LinearModel):
    kind: ClassVar[str] = "specimens"

    speed: bool | None  # as it was asked for
    inputs: Predictors
    size_only: RegressionSet  # for animals whose speed is not known. If speed is not used, these are `regressions`.

    @property
    def size(self) -> str:
        return self.inputs.columns.size

    @property
    def uses_speed(self) -> bool:
        return self.regressions is not self.size_only

    @property
    def specification(self) -> DefaultSpecification:
        return DefaultSpecification(self.roles, self.conditions, self.settings, self.speed, self.inputs.columns)

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return [self.size, "speed_px_s"] if self.uses_speed else [self.size]

    def weighings(self, data: pd.DataFrame) -> Weighings:
        weighings = super().weighings(data)
        left_out = np.where(self.impossible.mask(len(self.data)), self.roles.weighings(self.data).value, np.nan)
        is_left_out = same_weighings(data, weighings.value, self.data, left_out, [self.size])
        if not is_left_out.any():
            return weighings
        return weighings.only(~is_left_out | insisted(data, weighings))

    def conditioned(self, re_form: str | None, allow_new_levels: bool) -> Self:
        model = super().conditioned(re_form, allow_new_levels)
        if not self.uses_speed:
            return replace(model, size_only=model.regressions)
        return replace(model, size_only=conditioned_set(self.size_only, re_form, allow_new_levels))

    def taxon_lines(self) -> pd.DataFrame:
        columns = self.inputs.columns
        return taxon_equations(self.regressions, [ALL_COLUMN, *columns.ranks, *filter(None, [columns.group])])

    def regression_table(self, data: pd.DataFrame) -> pd.DataFrame:
        return self.inputs.prepare(data).table

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        table, kinds, log_speed_variance = self.inputs.prepare(data)
        if not self.uses_speed:
            kinds = np.full(len(data), speeds.UNKNOWN)
        cautious = self.settings.method != "ols" or self.settings.by is not None
        lacks_taxa = self.roles.taxon == self.roles.group and self.roles.taxon not in data
        found = []
        for kind in np.unique(kinds):
            regressions = self.size_only if kind == speeds.UNKNOWN else self.regressions
            label = _kind_of_size(self.size) + speeds.LABELS[kind]
            for forecast in regressions.forecasts(table, np.flatnonzero(kinds == kind), label, cautious):
                if kind in (speeds.ROUGH, speeds.BOUNDED):
                    variance = self._speed_slopes(table, forecast) ** 2 * log_speed_variance[forecast.rows]
                    # How far beyond their bounds the fast animals lie is one guess for all of them.
                    shared = variance if kind == speeds.BOUNDED else 0.0
                    forecast = forecast.widened("speed bound", own=variance, shared=shared)
                if regressions.pooled.mixed and lacks_taxa:
                    forecast = forecast.flagged(flag_new_taxon=forecast.unseen)  # unless `re_form` leaves it out
                found.append(self._flagged_for_places(forecast, table, regressions))
        return found

    def _flagged_for_places(self, forecast: Forecast, table: pd.DataFrame, regressions: RegressionSet) -> Forecast:
        """`flag_new_group` for a sample or site in which nothing was weighed. One that is not named is not flagged."""
        places = self.inputs.columns.places
        if not places or not regressions.pooled.mixed:
            return forecast
        fitted = regressions.pooled.observations.table
        is_new = forecast.unseen & (self.roles.group != self.roles.taxon)
        for place in places:
            is_new |= ~table[place].iloc[forecast.rows].isin([*fitted[place].unique(), UNKNOWN_PLACE]).to_numpy()
        return forecast.flagged(flag_new_group=is_new)

    def _speed_slopes(self, table: pd.DataFrame, forecast: Forecast) -> np.ndarray:
        """The change in log mass for a unit change in log speed, at each row of a forecast."""
        rows = table.iloc[forecast.rows]
        faster = rows.assign(speed_px_s=rows["speed_px_s"] * np.exp(0.5))
        slower = rows.assign(speed_px_s=rows["speed_px_s"] * np.exp(-0.5))
        return self.regressions.centre(faster) - self.regressions.centre(slower)

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        steps = super().steps(specimens)
        if len(self.impossible.rows):
            steps.append(impossible_step(len(self.impossible.rows)))
        if not self.uses_speed:
            return steps
        kind = Speeds.of(specimens).kind[numbers(specimens, self.size) > 0]
        uncertain = np.isin(kind, [speeds.ROUGH, speeds.BOUNDED]).sum()
        unknown = (kind == speeds.UNKNOWN).sum()
        if uncertain:
            how = "it was combined with the relation of speed to size"
            steps.append(Step(f"For the {uncertain:,} animals whose speed was rough or only bounded, {how}."))
        if unknown:
            formula = self.size_only.formula.text
            steps.append(Step(f"The model {formula} served for the {unknown:,} animals with no sinking speed."))
        return steps

    def to_fields(self) -> DefaultFields:
        prior = self.inputs.speed_prior
        return {
            **self.linear_fields(),
            "speed": self.speed,
            "size": self.size,
            "ranks": list(self.inputs.columns.ranks),
            "places": list(self.inputs.columns.places),
            "reason": self.reason,
            "with_speed": self.regressions.to_fields() if self.uses_speed else None,
            "size_only": self.size_only.to_fields(),
            "speed_prior": None if prior is None else prior.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: DefaultFields) -> DefaultModel:
        roles = Roles.from_fields(fields["roles"])
        settings = Settings.from_fields(fields["settings"])
        data = fields["data"]
        columns = Columns(fields["size"], roles.group, tuple(fields["ranks"]), tuple(fields["places"]))
        specification = DefaultSpecification(roles, fields["conditions"], settings, fields["speed"], columns)

        speed_prior = None
        if fields["speed_prior"] is not None:
            speed_prior = SpeedPrior.from_fields(fields["speed_prior"])
        elif fields["with_speed"] is not None:
            speed_prior = SpeedPrior.fit(data, columns.size)
        predictors = specification.predictors(data, speed_prior)
        impossible = Impossible.from_fields(fields["impossible"])
        weighings = roles.weighings(data).only(~impossible.mask(len(data)))
        rows = TrainingRows(predictors.prepare(data).table, weighings, roles, settings)

        with_speed = fields["with_speed"]
        if fields["size_only"] is not None:
            size_only = RegressionSet.from_fields(fields["size_only"], rows)
        elif with_speed is not None:
            formula = formula_without_speed(with_speed)
            size_only = RegressionSet.fit(rows, formula, with_speed["scatter_by"], separate=bool(with_speed["lines"]))
        else:
            raise FitError("It holds no regression.")
        return cls(
            roles=roles,
            conditions=fields["conditions"],
            data=data,
            settings=settings,
            regressions=size_only if with_speed is None else RegressionSet.from_fields(with_speed, rows),
            reason=fields["reason"],
            impossible=impossible,
            software=Software.from_fields(fields["software"]),
            whole_table=data,
            speed=fields["speed"],
            inputs=predictors,
            size_only=size_only,
        )
