"""A model carried to a new device, by a few animals weighed there."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.errors import FitError, InputError, check_between, check_choice, check_columns
from pybiomass.evaluation.folds import make_folds, with_predictions
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text
from pybiomass.mass.model import Model, find_conditions
from pybiomass.stats.forecast import Forecast, stated_forecast
from pybiomass.stats.latent import Weighings
from pybiomass.stats.regression import PRIOR_DF

LEAST_TO_TILT, CLEAR_P = 8, 0.01


def recalibrate(model: Model, specimens: pd.DataFrame, frames: pd.DataFrame | None = None) -> Recalibrated:
    """Carry a model to a new device, by a few animals weighed on it.

    The log estimates are shifted, and the slopes and the taxa's effects are kept. If the model was fitted to several
    devices, give it the device as a group, so that its slope is the one found within them. The slope is changed only if
    eight or more animals clearly call for it.

    Parameters
    ----------
    model
        A model of log mass.
    specimens
        Animals from the new device. At least two must have been weighed alone.
    frames
        Their frames table, which image models need.

    Returns
    -------
    A model for the new device.
    """
    if not isinstance(model, Model):
        raise InputError(f"`model` must be a mass model, not {type(model).__name__}.")
    check_columns(specimens, [model.response], "`specimens`")
    weight = model.weighings(specimens).own
    if (weight <= 0).any():
        raise InputError(f"'{model.response}' is zero or negative in {(weight <= 0).sum()} rows. Correct those.")
    weighed = specimens[~np.isnan(weight)].reset_index(drop=True)
    table = weighed.filter(items=["specimen", model.taxon_column, model.response]).assign(centre=np.nan, scatter=np.nan)
    for forecast in model.forecasts(weighed, frames if model.needs_frames else None):
        if not (unit := forecast.scale.log_factor) or forecast.scale.shift:
            raise InputError("Only a model of log mass can be recalibrated.")
        table.loc[forecast.rows, ["centre", "scatter"]] = np.c_[_logs(forecast), unit**2 * forecast.scatter]
    known = {name: value for name, value in model.conditions.items() if name in ("mass_type", "ethanol_pct")}
    return Recalibrated(model, table.dropna(subset="centre"), known | find_conditions(specimens, None, None))


def _logs(forecast: Forecast) -> np.ndarray:
    return np.log(forecast.scale.back(forecast.centre))


class Shift(NamedTuple):
    """What is added to a natural-log estimate: a line in that estimate, about `middle`."""

    middle: float
    terms: np.ndarray  # the shift, and the change in slope if there is one
    variances: np.ndarray  # of the terms
    scatter: float  # among animals
    df: int

    def columns(self, centre: np.ndarray) -> np.ndarray:
        return np.vander(centre - self.middle, len(self.terms), increasing=True)


class Recalibrated(Model):
    kind = "recalibrated"
    validation = "leaving out each animal that was weighed on the new device"

    def __init__(self, base: Model, data: pd.DataFrame, conditions: dict[str, Any]) -> None:
        if len(data) < 2:
            raise FitError(f"Too few rows: recalibrating needs two animals weighed alone, and there are {len(data)}.")
        self.base, self.data, self.conditions = base, data.reset_index(drop=True), conditions
        self.response, self.needs_frames = base.response, base.needs_frames

    @property
    def taxon_column(self) -> str | None:
        return self.base.taxon_column if self.base.taxon_column in self.data else None

    def weighings(self, data: pd.DataFrame) -> Weighings:
        return self.base.weighings(data)

    @cached_property
    def shift(self) -> Shift:
        centre, n = self.data["centre"].to_numpy(), len(self.data)
        errors, x = np.log(self.data[self.response].to_numpy(float)) - centre, centre - centre.mean()
        tilted = n >= LEAST_TO_TILT and np.ptp(x) > 0 and stats.linregress(x, errors).pvalue < CLEAR_P
        design = np.vander(x, 1 + tilted, increasing=True)
        sizes = (design**2).sum(axis=0)
        terms = design.T @ errors / sizes
        # A few animals say little of the scatter, so the model's own counts for a few more.
        usual = self.data["scatter"].mean()
        prior = PRIOR_DF if usual > 0 else 0
        df = n - len(terms) + prior
        scatter = (((errors - design @ terms) ** 2).sum() + prior * np.nan_to_num(usual)) / df
        return Shift(centre.mean(), terms, scatter / sizes, scatter, df)

    def _alone(self, rows: np.ndarray, centre: np.ndarray, label: str, flags: dict[str, np.ndarray]) -> Forecast:
        """A forecast that takes only its centre from the model."""
        shift, columns = self.shift, self.shift.columns(centre)
        stated = stated_forecast(rows, label, centre + columns @ shift.terms, shift.scatter**0.5, np.inf, flags)
        stated = replace(stated, spreads=[(stated.scatter, shift.df)])
        return stated.widened(0, columns**2 @ shift.variances, "new device")

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        column, shift, found = self.taxon_column, self.shift, []
        met = as_text(data[column]).isin(as_text(self.data[column])).to_numpy() if column in data else None
        for forecast in self.base.forecasts(data, frames):
            label, unit = f"{forecast.label}, recalibrated", forecast.scale.log_factor or 1.0
            # The shift has measured a group that the model never saw, such as the device itself.
            measured = np.isnan(forecast.scatter)
            measured |= forecast.flags.get("flag_new_taxon", False) & (met is not None and met[forecast.rows])
            own, rest = forecast.take(measured), forecast.take(~measured)
            flags = own.flags | {"flag_new_taxon": np.zeros(len(own.rows), bool)}
            found.append(self._alone(own.rows, _logs(own), label, flags))
            ratio = np.full(len(rest.rows), shift.scatter / self.data["scatter"].mean())
            columns = shift.columns(_logs(rest))
            moved = rest.moved(columns @ shift.terms / unit, np.sqrt(np.maximum(ratio, 1)), ratio)
            found.append(replace(moved, label=label).widened(0, columns**2 @ shift.variances / unit**2, "new device"))
        return [forecast for forecast in found if len(forecast.rows)]

    def held_out(self) -> pd.DataFrame:
        folds, parts = make_folds(self, self.data, 50, 0, fewer=True), []
        for _, own in self.data.groupby(folds[0]):
            rest = Recalibrated(self.base, self.data.drop(own.index), {})
            forecast = rest._alone(np.arange(len(own)), own["centre"].to_numpy(), self.kind, {})
            parts.append(Model.tabulate(rest, own, [forecast], 0.95))
        return with_predictions(self, self.data, folds, parts)

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        """The shift in log mass and any change in slope; or with "ran_pars", the residual SD."""
        check_choice("effects", effects, ["fixed", "ran_pars"])
        check_between("level", level, 0, 1)
        _, terms, variances, scatter, df = self.shift
        if effects == "ran_pars":
            return pd.DataFrame({"group": ["Residual"], "term": "sd__Observation", "estimate": scatter**0.5})
        error, t = np.sqrt(variances), stats.t(df)
        table = pd.DataFrame({"term": ["shift", "slope"][: len(terms)], "estimate": terms, "std_error": error})
        table = table.assign(statistic=terms / error, df=float(df), p_value=2 * t.sf(abs(terms / error)))
        half = t.ppf((1 + level) / 2) * error
        return table.assign(conf_low=terms - half, conf_high=terms + half)

    def glance(self) -> pd.DataFrame:
        """One row that says what this model is."""
        base, terms = self.base.glance(), self.shift.terms
        reason = f"{len(self.data)} animals weighed on a new device multiply the estimates by {np.exp(terms[0]):.3g}"
        reason += f"{', and change their slope' * (len(terms) > 1)}. The model before: {base['reason'][0]}"
        row = base[["formula", "converged", "singular"]].assign(n_obs=len(self.data), sigma=self.shift.scatter**0.5)
        row = row.assign(**dict.fromkeys(["r_squared", "log_lik", "aic", "by"], np.nan), reason=reason)
        row.insert(0, "method", self.kind)
        return row

    def augment(self) -> pd.DataFrame:
        """The animals weighed on the new device, with their log estimates and residuals."""
        centre = self.data["centre"].to_numpy()
        fitted = centre + self.shift.columns(centre) @ self.shift.terms
        resid = np.log(self.data[self.response]) - fitted
        rows = self.data.drop(columns=["centre", "scatter"])
        return rows.assign(fitted=fitted, resid=resid, std_resid=resid / self.shift.scatter**0.5)

    def diagnose(self) -> pd.DataFrame:
        """Whether the animals scatter as they did on the first device."""
        ratio = float(self.shift.scatter / self.data["scatter"].mean()) ** 0.5
        message = f"The scatter is {ratio:.2f} times the model's own." + " Weigh more, and fit afresh." * (ratio > 1.5)
        row = {"check": "new device", "test": "ratio of SDs", "statistic": ratio, "p_value": np.nan}
        row |= {"ok": not ratio > 1.5, "message": message if ratio > 0 else "The model states no scatter to compare."}
        return pd.DataFrame([row]).astype({"ok": "boolean"})

    def plot(self, kind: str = "fit") -> Any:
        """A plotnine figure: "fit", "residuals", "qq", "scale_location", or "all"."""
        from pybiomass.mass.figures import held_out_figure

        return held_out_figure(self, kind)

    def finish(self) -> None:
        self.base.finish()

    def on_device(self, device: str, encoder_dir: PathLike | None) -> Recalibrated:
        return Recalibrated(self.base.on_device(device, encoder_dir), self.data, self.conditions)

    def provenance(self) -> dict[str, str]:
        return self.base.provenance()

    def to_fields(self) -> dict[str, Any]:
        return {
            "base": {"kind": self.base.kind, **self.base.to_fields()},
            "data": self.data,
            "conditions": self.conditions,
        }

    @classmethod
    def from_fields(cls, state: dict[str, Any], base: Model) -> Recalibrated:
        return cls(base, state["data"], state["conditions"])

    def __repr__(self) -> str:
        return f"pybiomass recalibrated model\n{self.glance()['reason'][0]}"
