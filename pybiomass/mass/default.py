"""The default model of a specimens table: log mass on log area, and on log speed wherever there is a sign of it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import FitError, InputError, check_columns
from pybiomass.io.text import as_text
from pybiomass.mass import speeds
from pybiomass.mass.linear import LinearModel, Settings, check_weighed
from pybiomass.mass.per_frame import by_median_frame
from pybiomass.mass.regressions import Lines
from pybiomass.mass.weighings import COMPANIONS
from pybiomass.stats import inference
from pybiomass.stats.expressions import numbers, quoted
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.formula import parse_formula

RANKS = ("genus", "family", "order")
LEAST_TAXA = 3  # for partial pooling, and for a rank to have its own variance
LEAST_TIMED, LEAST_TIMED_SHARE = 8, 0.25  # of the weighed animals, for speed to be used by default
LEAST_BOUNDED = 5  # weighed animals with only a bound, for their own offset to be tried
LEAST_TO_BEND = 30  # weighed animals, for a curve in speed to be tried
CLEAR_T = 2.5  # the t statistic at which a further term is kept
UNIDENTIFIED = "(unidentified)"
_SPEED, _OFFSET = "log(speed_px_s)", "speed_bounded"


class SpecimenModel(LinearModel):
    kind = "specimens"

    def __init__(
        self, data: pd.DataFrame, settings: Settings, conditions: dict[str, Any], state: dict[str, Any] | None = None
    ) -> None:
        check_columns(data, ["area_px", *filter(None, [settings.by, settings.batch, settings.censored])])
        self.settings, self.conditions = settings, conditions
        self.response = state["response"] if state else _response(data)
        taxa = (name for name in ("taxon", "Taxon", "TAXON") if name in data and data[name].notna().any())
        self.group = settings.by or next(taxa, None)
        above = RANKS[RANKS.index(str(self.group).lower()) + 1 :] if str(self.group).lower() in RANKS else RANKS
        self.ranks = [name for rank in above for name in data.columns if str(name).lower() == rank and self.group]
        kept = ["specimen", self.group, *self.ranks, "area_px", *speeds.SPEED_COLUMNS, self.response, *COMPANIONS]
        self.data = data[[name for name in dict.fromkeys([*kept, settings.batch, settings.censored]) if name in data]]
        self.reason = state["reason"] if state else ""
        if state:
            if state["prior"]:
                self.prior = speeds.SpeedPrior(*state["prior"])
            self.with_speed = Lines.from_fields(self, state["with_speed"]) if "with_speed" in state else None
            if "area_only" in state or not self.with_speed:
                self.area_only = Lines.from_fields(self, state["area_only"])
        else:
            self._choose()
        self.main = (self.with_speed or self.area_only).main

    def _choose(self) -> None:
        check_weighed(self, f"log({quoted(self.response)}) ~ 1")
        weighed = ~np.isnan(self.weighings(self.data).value) & ~np.isnan(numbers(self.data, "area_px"))
        kind = speeds.read_speeds(self.data).kind
        timed, signs = (
            int((weighed & np.isin(kind, [speeds.TIMED, speeds.ROUGH])).sum()),
            weighed & (kind != speeds.UNKNOWN),
        )
        wanted = self.settings.speed
        if wanted and timed < 4:
            raise FitError(
                f"Too few rows: speed=True needs weighed animals with a sinking speed, and there are {timed}."
            )
        self.with_speed = None
        if wanted or (wanted is None and timed >= LEAST_TIMED and signs.sum() >= LEAST_TIMED_SHARE * weighed.sum()):
            self.with_speed, why = self._speed_lines(signs, int((weighed & (kind == speeds.BOUNDED)).sum()))
            self.reason = (
                f"{why} Speed is used where there is a sign of it ({signs.sum()} of {weighed.sum()} weighed animals)."
            )
        else:
            self.area_only, why = self._lines(weighed, [])
            cause = "as asked" if wanted is False else f"as {timed} of {weighed.sum()} weighed animals have a speed"
            self.reason = f"{why} Area alone is used, {cause}."
        lines = self.with_speed or self.area_only
        _ = lines.main[0].fit
        if self.settings.by and lines.by:
            lines.warn_of_pooling()

    @cached_property
    def area_only(self) -> Lines:
        """For animals with no sign of their speed. Most tables have none, so it is fitted when it is first needed."""
        return self._lines(~np.isnan(self.weighings(self.data).value + numbers(self.data, "area_px")), [])[0]

    @cached_property
    def prior(self) -> speeds.SpeedPrior:
        return speeds.fit_prior(self.data)

    def _lines(self, rows: np.ndarray, extra: list[str]) -> tuple[Lines, str]:
        """The lines for the weighed `rows`, and a sentence on why they are of that kind."""
        fixed = " + ".join([f"log({quoted(self.response)}) ~ log(area_px)", *extra])
        method, group = self.settings.method, self.group
        table = self.training_rows[rows]
        counts = table[group].value_counts() if group else pd.Series(dtype=int)
        counts = counts[counts > 0]
        taxa, n = len(counts), len(table)
        if method == "mixed" and not group:
            raise InputError("method='mixed' needs a `taxon` column, or `by` to name the groups.")
        if method == "mixed" or (method is None and taxa >= LEAST_TAXA and n >= 2 * taxa + 4):
            slopes = n >= 4 * taxa
            levels = [taxa, *(table[rank].nunique() for rank in self.ranks)]
            ranks = [rank for i, rank in enumerate(self.ranks) if LEAST_TAXA <= levels[i + 1] < min(levels[: i + 1])]
            terms = [
                f"({'log(area_px)' if slopes else 1} | {quoted(str(group))})",
                *(f"(1 | {quoted(rank)})" for rank in ranks),
            ]
            why = (
                f"Partial pooling of {'intercepts and slopes' if slopes else 'intercepts'} over {taxa} groups "
                f"({group})."
            )
            return Lines.plan(self, " + ".join([fixed, *terms]), False), why
        separate = bool(self.settings.by) or (method is None and taxa == 2 and counts.min() >= 10)
        why = f"One OLS line for each {group}" if separate else "One OLS line for all"
        cause = (
            "as asked"
            if method
            else f"as {n} weighed animals in {taxa} taxa are too few for partial pooling"
            if taxa > 1
            else "as there are no taxa to tell apart"
        )
        return Lines.plan(self, fixed, separate), f"{why}, {cause}."

    def _speed_lines(self, rows: np.ndarray, bounded: int) -> tuple[Lines, str]:
        """The lines with speed, and with each further term that these animals clearly call for.

        Drag grows faster than speed, so a straight line makes the fastest animals too light; the default model may
        bend upwards. Weighed animals with only a bound may correct what is assumed of their speed.
        """
        terms, middle = [_SPEED], float(f"{self.training_rows['speed_px_s'][rows].median():.2g}")
        lines, why = self._lines(rows, terms)
        trials = [(f"I(log(speed_px_s/{middle:g})^2)", True)] * (
            self.settings.method is None and int(rows.sum()) >= LEAST_TO_BEND
        )
        trials += [(_OFFSET, False)] * (bounded >= LEAST_BOUNDED)
        for term, upwards_only in [] if lines.own or self.settings.by else trials:
            try:
                longer = self._lines(rows, [*terms, term])[0]
                fit = longer.pooled.fit
            except FitError:
                continue
            statistic = fit.beta[-1] / np.sqrt(inference.covariance(fit)[-1, -1])
            if (statistic if upwards_only else abs(statistic)) > CLEAR_T:
                lines, terms = longer, [*terms, term]
        return lines, why

    @cached_property
    def training_rows(self) -> pd.DataFrame:
        return self.prepared(self.data)[0]

    def prepared(self, data: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The table as the regressions take it, each row's kind of speed, and the variance left in its log speed."""
        check_columns(data, ["area_px"])
        readings, area = speeds.read_speeds(data), numbers(data, "area_px")
        speed, doubt = readings.speed, np.zeros(len(data))
        if (readings.kind > speeds.TIMED).any() and self._can_use_speed:
            speed, doubt = speeds.best_speeds(readings, area, self.prior)
        table = pd.DataFrame({"area_px": area, "speed_px_s": speed, _OFFSET: 1.0 * (readings.kind == speeds.BOUNDED)})
        if "specimen" in data:
            table["specimen"] = data["specimen"].array
        if self.group:
            column = data[self.group] if self.group in data else pd.Series(None, data.index, dtype="str")
            table[self.group] = as_text(column).fillna(UNIDENTIFIED).array
            self._add_ranks(table, data)
        return table, readings.kind, doubt

    @property
    def _can_use_speed(self) -> bool:
        kind = speeds.read_speeds(self.data).kind
        return self.settings.speed is not False and np.isin(kind, [speeds.TIMED, speeds.ROUGH]).sum() >= 4

    def _add_ranks(self, table: pd.DataFrame, data: pd.DataFrame) -> None:
        """Fill each rank from the fitted table's taxonomy. Where it is unknown, the rank below stands alone in it."""
        below = [str(self.group)]
        for rank in self.ranks:
            values = (
                as_text(data[rank]).set_axis(table.index) if rank in data else pd.Series(None, table.index, dtype="str")
            )
            for lower in below:
                known = as_text(self.data[rank]).groupby(as_text(self.data[lower]).array).first()
                values = values.fillna(table[lower].map(known).astype("str"))
            table[rank] = values.fillna("(" + table[below[-1]] + ")")
            below.append(rank)

    def refit(self, data: pd.DataFrame, **changes: Any) -> SpecimenModel:
        return SpecimenModel(data, replace(self.settings, **changes), self.conditions)

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        if frames is not None:
            return by_median_frame(self, data, frames, ["area_px"])
        table, kinds, doubt = self.prepared(data)
        kinds = kinds if self.with_speed else np.full(len(data), speeds.UNKNOWN)
        cautious = self.settings.method != "ols" or bool(self.settings.by)
        found = []
        for kind in np.unique(kinds):
            lines = self.with_speed if self.with_speed and kind != speeds.UNKNOWN else self.area_only
            for forecast in lines.forecasts(table, np.flatnonzero(kinds == kind), speeds.LABELS[kind], cautious):
                if kind > speeds.TIMED:
                    slope = _speed_slope(forecast.coefficients, table["speed_px_s"].to_numpy()[forecast.rows])
                    variance = slope**2 * doubt[forecast.rows]
                    # How far beyond their bounds the fast animals lie is one guess for all of them.
                    forecast = forecast.widened(variance, variance * (kind == speeds.BOUNDED), "speed bound")
                found.append(forecast)
        return found

    def finish(self) -> None:
        if self.with_speed:
            _ = self.area_only, self.prior

    def to_fields(self) -> dict[str, Any]:
        lines = {name: vars(self)[name].to_fields() for name in ("with_speed", "area_only") if vars(self).get(name)}
        return super().to_fields() | lines | {"response": self.response, "prior": vars(self).get("prior")}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> SpecimenModel:
        return cls(state["data"], Settings(**state["settings"]), state["conditions"], state)


def _speed_slope(coefficients: dict[str, float], speed: np.ndarray) -> np.ndarray:
    """The change in log mass for a unit change in log speed, at each speed."""
    terms = [
        (parse_formula(f"y ~ {name}").predictors[0], beta)
        for name, beta in coefficients.items()
        if "speed_px_s" in name
    ]
    return np.sum(
        [beta * (term.at(speed * np.exp(0.5)) - term.at(speed * np.exp(-0.5))) for term, beta in terms], axis=0
    )


def _response(data: pd.DataFrame) -> str:
    """`mass_mg`, unless the weights came along with the frames in another unit."""
    if any(name in data and data[name].notna().any() for name in ("mass_mg", "batch_mass_mg")):
        return "mass_mg"
    return next((name for name in ("mass_g", "mass_ug", "mass_µg") if name in data), "mass_mg")
