"""The default model of a specimens table: log mass on log size, and on log speed where that is known or bounded."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, check_columns, listed, warn
from pybiomass.io.text import key
from pybiomass.mass import speeds
from pybiomass.mass.default_formula import default_reason, fit_default
from pybiomass.mass.default_predictors import ALL_COLUMN, Columns, Predictors
from pybiomass.mass.impossible import Impossible, impossible_message, insisted, warn_of_lone_weights
from pybiomass.mass.linear import LinearModel, LinearSpecification, conditioned_set
from pybiomass.mass.methods import Software, impossible_step, size_choice_step
from pybiomass.mass.places import UNKNOWN_PLACE, unconfirmed_samples
from pybiomass.mass.regressions import RegressionSet, Settings, TrainingRows
from pybiomass.mass.roles import Roles
from pybiomass.mass.scales import SCALE, with_millimetres
from pybiomass.mass.size_choice import choose_size
from pybiomass.mass.speeds import SPEED_COLUMNS, SpeedPrior, Speeds
from pybiomass.mass.taxon_equations import taxon_equations
from pybiomass.mass.weighings import same_weighings
from pybiomass.stats.columns import numbers, numbers_or_missing
from pybiomass.stats.expressions import Expression
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.language.syntax import quoted
from pybiomass.stats.weighings import Weighings
from pybiomass.steps import Step
from pybiomass.storage.linear import DefaultFields, SizeFields, formula_without_speed

LEAST_MEASURED = 8  # weighed animals with a speed, for it to be used by default
LEAST_MEASURED_IF_ASKED = 4
LEAST_SHARE_WITH_SPEED = 0.25  # of the weighed animals, counting those with a bound
MOST_SHARE_WEIGHED = 0.9  # above this, a table may be of the weighed animals alone, with a few weights lost
_NOTABLE_EFFECT = 0.05  # of a sample, in log mass
_NEW_SAMPLE = "(new)"


@dataclass(frozen=True, eq=False)
class DefaultSpecification(LinearSpecification):
    speed: bool | None  # whether to use it; None leaves that to the table
    columns: Columns
    other_sizes: tuple[str, ...] = ()  # of which one replaces `columns.size`, if it predicts clearly better

    def fit(self, table: pd.DataFrame) -> DefaultModel:
        columns = self.columns
        check_columns(table, [columns.size])
        used = [columns.size, *self.other_sizes, *columns.ranks, *columns.places, *SPEED_COLUMNS]
        if columns.speed == speeds.IN_MILLIMETRES:
            used.append(SCALE)
        data = self.kept_columns(table, used)
        weighings = self.checked_weighings(table, Expression.parse(["log", "(", quoted(self.roles.response), ")"]))
        impossible = self.left_out(data)
        weighings = weighings.only(~impossible.mask(len(data)))

        model = self._fit_on(table, data, weighings, impossible)
        _warn_of_unused_weights(model, weighings.weighed & ~np.isnan(numbers(data, columns.size)))
        warn_of_lone_weights(data, weighings, self._log_size(data), self.roles.group)
        if not self.other_sizes:
            return model
        return self._with_best_size(model, weighings)

    def with_size(self, size: str) -> DefaultSpecification:
        return replace(self, columns=self.columns._replace(size=size))

    def _with_best_size(self, by_area: DefaultModel, weighings: Weighings) -> DefaultModel:
        data = by_area.data
        speed = Speeds.of(data, self.columns.speed).speed if by_area.uses_speed else np.full(len(data), np.nan)
        fitted = weighings.only(by_area.size_only.pooled.observations.used)
        choice = choose_size(data, (by_area.size, *self.other_sizes), self.roles, fitted, speed)
        model = by_area
        if choice.size != by_area.size:
            by_body = self.with_size(choice.size)._fit_on(by_area.whole_table, data, weighings, by_area.impossible)
            model = replace(by_body, by_area=by_area)
        return replace(model, reason=f"{model.reason} {choice.reason}".strip())

    def _fit_on(
        self, table: pd.DataFrame, data: pd.DataFrame, weighings: Weighings, impossible: Impossible
    ) -> DefaultModel:
        """The model of `columns.size`. `data` are the columns that it keeps of `table`."""
        size = self.columns.size
        weighed = weighings.weighed & ~np.isnan(numbers(data, size))

        known_speeds = Speeds.of(data, self.columns.speed)
        with_speed = weighed & (known_speeds.kind != speeds.UNKNOWN)
        measured = int((weighed & known_speeds.measured).sum())
        uses_speed = self._uses_speed(measured, with_speed.sum(), weighed.sum())

        predictors = self.predictors(data, _fit_prior(data, self.columns) if uses_speed else None)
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

        return DefaultModel(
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
            other_sizes=self.other_sizes,
        )

    def left_out(self, table: pd.DataFrame) -> Impossible:
        return Impossible.find(table, self.roles.weighings(table), self._log_size(table), self.roles.group)

    def _log_size(self, table: pd.DataFrame) -> np.ndarray:
        size = numbers(table, self.columns.size)
        return np.log(np.where(size > 0, size, np.nan))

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
    kind = next((kind for kind in ("area", "length", "width", "volume") if kind in column.lower()), "size")
    return f"body {kind}" if column.startswith("body_") else kind


def _warn_of_unused_weights(model: DefaultModel, weighed: np.ndarray) -> None:
    if len(model.impossible.rows):
        warn(impossible_message(model.impossible_weights()))
    if model.settings.by is not None and not model.regressions.pooled.mixed:
        model.regressions.warn_of_pooling()
    lost = (weighed & ~model.size_only.pooled.observations.used).sum()
    if lost and model.settings.weights is not None:
        warn(f"{lost} weighed rows lack a case weight above zero, and are not fitted.")


def _fit_prior(data: pd.DataFrame, columns: Columns) -> SpeedPrior:
    try:
        return SpeedPrior.fit(data, columns.size, columns.speed)
    except FitError as error:
        raise FitError(f"The speeds cannot be related to the sizes; speed=False leaves them out. {error}") from error


@dataclass(frozen=True, eq=False, repr=False)
class DefaultModel(LinearModel):
    kind: ClassVar[str] = "specimens"

    speed: bool | None  # as it was asked for
    inputs: Predictors
    size_only: RegressionSet  # for animals whose speed is not known. If speed is not used, these are `regressions`.
    other_sizes: tuple[str, ...]  # that were offered in place of the area
    by_area: DefaultModel | None = None  # where one of those was chosen, for the animals that lack it

    @property
    def size(self) -> str:
        return self.inputs.columns.size

    @property
    def uses_speed(self) -> bool:
        return self.regressions is not self.size_only

    @property
    def specification(self) -> DefaultSpecification:
        columns = (self.by_area or self).inputs.columns
        return DefaultSpecification(self.roles, self.conditions, self.settings, self.speed, columns, self.other_sizes)

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        sizes = [self.size]
        if self.by_area is not None and not self._has_size(specimens).any():
            sizes = [self.by_area.size]
        elif self.by_area is not None and self._goes_by_area(specimens).any():
            sizes.append(self.by_area.size)
        return [*sizes, self.inputs.columns.speed] if self.uses_speed else sizes

    def _has_size(self, specimens: pd.DataFrame) -> np.ndarray:
        return numbers_or_missing(with_millimetres(specimens, [self.size]), self.size) > 0

    def _goes_by_area(self, specimens: pd.DataFrame) -> np.ndarray:
        """The rows that have an area, and lack the measure of the body that was chosen."""
        if self.by_area is None:
            return np.zeros(len(specimens), bool)
        return self.by_area._has_size(specimens) & ~self._has_size(specimens)

    def weighings(self, data: pd.DataFrame) -> Weighings:
        weighings = super().weighings(data)
        left_out = np.where(self.impossible.mask(len(self.data)), self.roles.weighings(self.data).value, np.nan)
        is_left_out = same_weighings(
            self.at_own_scale(data), weighings.value, self.data, left_out, [(self.by_area or self).size]
        )
        if not is_left_out.any():
            return weighings
        return weighings.only(~is_left_out | insisted(data, weighings))

    def conditioned(self, re_form: str | None, allow_new_levels: bool) -> Self:
        model = super().conditioned(re_form, allow_new_levels)
        if self.by_area is not None:
            model = replace(model, by_area=self.by_area.conditioned(self._re_form_by_area(re_form), allow_new_levels))
        if not self.uses_speed:
            return replace(model, size_only=model.regressions)
        return replace(model, size_only=conditioned_set(self.size_only, re_form, allow_new_levels))

    def _re_form_by_area(self, re_form: str | None) -> str | None:
        if re_form is None or self.by_area is None:
            return re_form
        return re_form.replace(self.size, self.by_area.size)

    def taxon_lines(self) -> pd.DataFrame:
        columns = self.inputs.columns
        return taxon_equations(self.regressions, [ALL_COLUMN, *columns.ranks, *filter(None, [columns.group])])

    def regression_table(self, data: pd.DataFrame) -> pd.DataFrame:
        return self.inputs.prepare(self.at_own_scale(data)).table

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        data = self.at_own_scale(data)
        if self.by_area is not None and self.size not in data:
            return self.by_area.forecasts(data)
        found = self._forecasts_by_own_size(data)
        goes_by_area = self._goes_by_area(data)
        if self.by_area is not None and goes_by_area.any():
            found = [forecast.take(~goes_by_area[forecast.rows]) for forecast in found]
            found += [forecast.take(goes_by_area[forecast.rows]) for forecast in self.by_area.forecasts(data)]
            found = [forecast for forecast in found if len(forecast.rows)]
        return found

    def _forecasts_by_own_size(self, data: pd.DataFrame) -> list[Forecast]:
        table, kinds, log_speed_variance = self.inputs.prepare(data)
        self._warn_of_unconfirmed_samples(data, table)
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

    def _warn_of_unconfirmed_samples(self, data: pd.DataFrame, table: pd.DataFrame) -> None:
        """A model of weighed animals alone cannot tell the rest of its samples from next season's of the same names."""
        sample = next((place for place in self.inputs.columns.places if key(place) == "sample"), None)
        if sample is None or self.inputs.lists_all:
            return
        rows = table[unconfirmed_samples(data, self.data, sample)]
        if rows.empty:
            return
        effect = self.size_only.centre(rows) - self.size_only.centre(rows.assign(**{sample: _NEW_SAMPLE}))
        names = rows[sample][np.abs(effect) > _NOTABLE_EFFECT].unique()
        if len(names):
            warn(
                f"The samples {listed(names)} are taken to be those of the same names that the model was fitted to, "
                "and get their effects, though none of the fitted animals is here. If they are other samples, such "
                "as next season's, rename them. If they are the same, include their weighed animals to confirm it."
            )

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
        speed = self.inputs.columns.speed
        faster = rows.assign(**{speed: rows[speed] * np.exp(0.5)})
        slower = rows.assign(**{speed: rows[speed] * np.exp(-0.5)})
        return self.regressions.centre(faster) - self.regressions.centre(slower)

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        steps = super().steps(specimens)
        if len(self.impossible.rows):
            steps.append(impossible_step(len(self.impossible.rows)))
        if self.other_sizes:
            steps.append(size_choice_step(self.size, (self.by_area or self).size, self.other_sizes))
        n_by_area = self._goes_by_area(specimens).sum()
        if self.by_area is not None and n_by_area:
            formula = self.by_area.regressions.formula.text
            steps.append(Step(f"The model {formula} served for the {n_by_area:,} animals with no {self.size}."))
        if not self.uses_speed:
            return steps
        kind = Speeds.of(specimens, self.inputs.columns.speed).kind[self._has_size(specimens)]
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
        return {
            **self.linear_fields(),
            **self._size_fields(),
            "speed": self.speed,
            "speed_column": self.inputs.columns.speed,
            "ranks": list(self.inputs.columns.ranks),
            "places": list(self.inputs.columns.places),
            "other_sizes": list(self.other_sizes),
            "by_area": None if self.by_area is None else self.by_area._size_fields(),
        }

    def _size_fields(self) -> SizeFields:
        prior = self.inputs.speed_prior
        return {
            "size": self.size,
            "reason": self.reason,
            "with_speed": self.regressions.to_fields() if self.uses_speed else None,
            "size_only": self.size_only.to_fields(),
            "speed_prior": None if prior is None else prior.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: DefaultFields) -> DefaultModel:
        model = cls._of_size(fields, fields)
        by_area = fields.get("by_area")
        return model if by_area is None else replace(model, by_area=cls._of_size(fields, by_area))

    @classmethod
    def _of_size(cls, fields: DefaultFields, sized: SizeFields) -> DefaultModel:
        roles = Roles.from_fields(fields["roles"])
        settings = Settings.from_fields(fields["settings"])
        data = fields["data"]
        speed = fields.get("speed_column", speeds.IN_PIXELS)
        columns = Columns(sized["size"], roles.group, tuple(fields["ranks"]), tuple(fields["places"]), speed)
        specification = DefaultSpecification(roles, fields["conditions"], settings, fields["speed"], columns)

        speed_prior = None
        if sized["speed_prior"] is not None:
            speed_prior = SpeedPrior.from_fields(sized["speed_prior"])
        elif sized["with_speed"] is not None:
            speed_prior = SpeedPrior.fit(data, columns.size)
        predictors = specification.predictors(data, speed_prior)
        impossible = Impossible.from_fields(fields["impossible"])
        weighings = roles.weighings(data).only(~impossible.mask(len(data)))
        rows = TrainingRows(predictors.prepare(data).table, weighings, roles, settings)

        with_speed = sized["with_speed"]
        if sized["size_only"] is not None:
            size_only = RegressionSet.from_fields(sized["size_only"], rows)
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
            reason=sized["reason"],
            impossible=impossible,
            software=Software.from_fields(fields["software"]),
            whole_table=data,
            speed=fields["speed"],
            inputs=predictors,
            size_only=size_only,
            other_sizes=tuple(fields.get("other_sizes", [])),
        )
