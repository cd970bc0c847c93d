"""A model carried to a new device, by a few animals weighed there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_columns, check_not_given, warn
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text
from pybiomass.mass import figures
from pybiomass.mass.conditions import Conditions, find_conditions
from pybiomass.mass.counts import counted
from pybiomass.mass.impossible import INSIST_COLUMN, Impossible, impossible_message
from pybiomass.mass.model import MassSpecification, Model
from pybiomass.mass.pooling import refitted
from pybiomass.mass.roles import Roles
from pybiomass.mass.scales import SCALE, at_scale, has_several_scales, scales_of
from pybiomass.mass.shift import NO_GROUP, Shift
from pybiomass.stats.diagnostics import OUTLIER_SD, Check, checks_table
from pybiomass.stats.forecast import ErrorPart, Forecast, stated_forecast
from pybiomass.stats.regression import RESIDUAL_SD
from pybiomass.stats.weighings import Weighings
from pybiomass.steps import Step
from pybiomass.storage.linear import RecalibratedFields

MOST_SCATTER_RATIO = 1.5  # of the SD on the new device to the model's own


def recalibrate(
    model: Model, specimens: pd.DataFrame, frames: pd.DataFrame | None = None, *, refit: bool = False
) -> Model:
    """Carry a model to a new device or season, by a few animals weighed there.

    The log estimates are shifted, and the slopes and the taxa's effects are kept. The slope, or one taxon against
    another, is changed only if the weights clearly call for it. A weight that cannot be right is named and left out.

    Parameters
    ----------
    model
        A model of log mass.
    specimens
        Animals from the new device, with the model's predictors and its response. At least two must have been weighed
        alone.
    frames
        Their frames table, for a model that looks at images.
    refit
        Whether to fit the model again, to its own weighed animals and these together, in place of a shift. That suits
        a new season on the same device: the lines improve, and new taxa get their own. The default model then gives
        each season an effect.

    Returns
    -------
    A model for the new device. Its `tidy` gives the shift in log mass, unless it was fitted again.

    Notes
    -----
    A line pooled over several devices has the wrong slope, and a shift does not mend that. Fit such a model with the
    device as a group.

    Examples
    --------
    >>> first = pd.DataFrame({"length_mm": [2, 3, 4, 6, 8], "mass_mg": [0.04, 0.13, 0.33, 1.1, 2.5]})
    >>> model = pb.fit(first, "log(mass_mg) ~ log(length_mm)")
    >>> heavier = pb.recalibrate(model, first.assign(mass_mg=2 * first["mass_mg"]))
    >>> np.exp(heavier.tidy()["estimate"]).round(2).tolist()
    [2.0]
    """
    if not isinstance(model, Model):
        raise InputError(f"`model` must be a mass model, not {type(model).__name__}.")
    check_not_given("to a model that looks at no images", frames=frames is not None and not model.needs_frames)
    check_columns(specimens, [], "`specimens`")
    check_choice("refit", refit, [True, False])
    if refit:
        return refitted(model, specimens)
    specimens, _, is_mean = counted(model.in_own_terms(specimens), model.roles)
    check_columns(specimens, [model.response], "`specimens`")
    weight = model.weighings(specimens).only(~is_mean).own
    if (weight <= 0).any():
        raise InputError(f"'{model.response}' is zero or negative in {(weight <= 0).sum()} rows. Correct those.")
    weighed = specimens[~np.isnan(weight)].reset_index(drop=True)
    conditions = _conditions(model, specimens)
    converts_scale = SCALE in conditions and model.can_rescale(specimens)
    weighed = at_scale(weighed, conditions[SCALE]) if converts_scale else weighed
    table = _with_log_estimates(model, _for_base(model, weighed, conditions, converts_scale), frames)
    weighings = Weighings.plain(table[model.response].to_numpy(float))
    impossible = Impossible.find(table, weighings, table["centre"].to_numpy(), model.roles.group, slope=1.0)
    if len(impossible.rows):
        warn(impossible_message(impossible.table(table, weighings, left_out=True)))
        table = table[~impossible.mask(len(table))]

    return RecalibrationSpecification.of(model, conditions, table, converts_scale).fit(table)


def _conditions(base: Model, specimens: pd.DataFrame) -> Conditions:
    """The scale and the source of the areas are the new device's. Of several scales, the middle one stands for all."""
    kept = {name: value for name, value in base.conditions.items() if name in ("mass_type", "ethanol_pct")}
    if has_several_scales(specimens) and base.can_rescale(specimens):
        specimens = at_scale(specimens, float(np.nanmedian(scales_of(specimens))))
    return kept | find_conditions(specimens)


def _for_base(base: Model, data: pd.DataFrame, conditions: Conditions, converts_scale: bool) -> pd.DataFrame:
    """Rows at the new device's scale, as the `base` model should see them.

    It converts them to its own scale if it did so when the shift was fitted. Otherwise the shift has allowed for that.
    """
    if SCALE not in base.conditions:
        return data
    return data.assign(px_per_mm=conditions[SCALE] if converts_scale else base.conditions[SCALE])


def _with_log_estimates(model: Model, weighed: pd.DataFrame, frames: pd.DataFrame | None) -> pd.DataFrame:
    """The weighed animals that have an estimate, with its natural log as `centre`, and its `scatter`."""
    centre, scatter = np.full((2, len(weighed)), np.nan)
    for forecast in model.forecasts(weighed, frames):
        if not forecast.scale.is_plain_log:
            raise InputError("Only a model of log mass can be recalibrated.")
        centre[forecast.rows] = _natural_logs(forecast)
        scatter[forecast.rows] = forecast.scale.log_factor**2 * forecast.scatter
    roles = model.roles
    kept = ["specimen", roles.taxon, roles.group, roles.split, roles.response, INSIST_COLUMN]
    table = weighed.filter(dict.fromkeys(kept))
    return table.assign(centre=centre, scatter=scatter).dropna(subset="centre")


def _natural_logs(forecast: Forecast) -> np.ndarray:
    return np.log(forecast.scale.back(forecast.centre))


@dataclass(frozen=True, eq=False)
class RecalibrationSpecification(MassSpecification):
    """It is fitted to a table that has the `base` model's log estimates, as `centre` and `scatter`."""

    base: Model
    converts_scale: bool
    by_group: bool = True  # whether the taxa may get their own shifts

    report_folds: ClassVar[int] = 50  # with so few animals, each is left out alone

    @classmethod
    def of(
        cls, base: Model, conditions: Conditions, table: pd.DataFrame, converts_scale: bool
    ) -> RecalibrationSpecification:
        split = base.roles.split if base.roles.split in table else None
        return cls(
            Roles(base.response, base.roles.taxon, base.roles.group, split=split), conditions, base, converts_scale
        )

    def fit(self, table: pd.DataFrame) -> Recalibrated:
        log_mass = np.log(table[self.roles.response].to_numpy(float))
        groups = table.get(self.roles.group) if self.by_group else None
        shift = Shift.fit(log_mass, table["centre"].to_numpy(float), float(table["scatter"].mean()), groups)
        return Recalibrated(
            self.roles, self.conditions, table.reset_index(drop=True), self.base, shift, self.converts_scale
        )

    def predict(self, model: Model, table: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        assert isinstance(model, Recalibrated)
        centre = table["centre"].to_numpy()
        forecasts = [
            model.from_centre_alone(np.flatnonzero(own), centre[own], model.kind, group)
            for group, own in model.shift_groups(table).items()
        ]
        return model.tabulate(table, forecasts, level)


@dataclass(frozen=True, eq=False, repr=False)
class Recalibrated(Model):
    kind: ClassVar[str] = "recalibrated"

    base: Model
    shift: Shift
    converts_scale: bool  # whether the shift was fitted to estimates that allowed for the new device's scale

    @property
    def needs_frames(self) -> bool:
        return self.base.needs_frames

    @property
    def specification(self) -> RecalibrationSpecification:
        return RecalibrationSpecification(self.roles, self.conditions, self.base, self.converts_scale)

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return self.base.predictors(specimens)

    def weighings(self, data: pd.DataFrame) -> Weighings:
        return self.base.weighings(data)

    def has_seen(self, data: pd.DataFrame) -> np.ndarray:
        return super().has_seen(data) | self.base.has_seen(data)

    def impossible_weights(self) -> pd.DataFrame:
        return self.base.impossible_weights()

    def taxon_lines(self) -> pd.DataFrame:
        table = self.base.taxon_lines()
        if self.shift.tilted:
            return table.assign(equation=table["equation"] + ", then recalibrated")
        factors = np.exp(self.shift.at(np.zeros(len(table)), table["level"]))
        endings = pd.Series([f", then the mass × {factor:.3g}" for factor in factors], table.index, dtype="str")
        return table.assign(equation=table["equation"] + endings)

    def caveats(self) -> list[str]:
        return [f"The model was made elsewhere, and recalibrated: {self._change()}."]

    def provenance(self) -> dict[str, str]:
        return self.base.provenance()

    def unplaced(self, data: pd.DataFrame) -> dict[str, np.ndarray]:
        return self.base.unplaced(data)

    def on_device(self, device: str, encoder_dir: PathLike | None) -> Recalibrated:
        return replace(self, base=self.base.on_device(device, encoder_dir))

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        group = self.roles.group
        weighed_here = np.zeros(len(data), bool)
        if group in data and group in self.data:
            weighed_here = as_text(data[group]).isin(as_text(self.data[group])).to_numpy()

        groups = self.shift_groups(data)
        found = []
        for forecast in self.base.forecasts(self._for_base(data), frames):
            label = f"{forecast.label}, recalibrated"
            # The shift has measured a group that the model never saw, such as the device itself.
            unknown_to_base = forecast.unseen | forecast.flags.get("flag_new_taxon", False)
            measured = (unknown_to_base & weighed_here[forecast.rows]) | np.isnan(forecast.scatter)
            if forecast.borrowed_variance is not None:  # and how far these animals are from another study's
                measured |= weighed_here[forecast.rows] | (group not in data or group not in self.data)
            for name, members in groups.items():
                own = members[forecast.rows]
                found.append(self._measured(forecast.take(own & measured), label, name))
                found.append(self._shifted(forecast.take(own & ~measured), label, name))
        return [forecast for forecast in found if len(forecast.rows)]

    def _for_base(self, data: pd.DataFrame) -> pd.DataFrame:
        return _for_base(self.base, self.at_own_scale(data), self.conditions, self.converts_scale)

    def shift_groups(self, data: pd.DataFrame) -> dict[str | None, np.ndarray]:
        """The rows that share a shift, and its error."""
        if not self.shift.groups or self.roles.group not in data:
            return {None: np.ones(len(data), bool)}
        names = as_text(data[self.roles.group]).fillna(NO_GROUP)
        return {name: (names == name).to_numpy() for name in names.unique()}

    def from_centre_alone(self, rows: np.ndarray, centre: np.ndarray, label: str, group: str | None) -> Forecast:
        """A forecast that takes only its log estimate from the base model, and its error from the new animals."""
        shift = self.shift
        forecast = stated_forecast(rows, label, centre + self._shift_at(centre, group), np.sqrt(shift.scatter))
        forecast = replace(forecast, parts=[ErrorPart(forecast.scatter, shift.df)])
        return forecast.widened(f"new device {group}", shared=shift.variance_at(centre, group))

    def _shift_at(self, centre: np.ndarray, group: str | None) -> np.ndarray:
        return self.shift.at(centre, None if group is None else pd.Series([group]))

    def _measured(self, forecast: Forecast, label: str, group: str | None) -> Forecast:
        no_longer_true = ("flag_new_taxon", "flag_new_group", "flag_no_interval")
        flags = {name: raised & (name not in no_longer_true) for name, raised in forecast.flags.items()}
        measured = self.from_centre_alone(forecast.rows, _natural_logs(forecast), label, group)
        return replace(measured.flagged(**flags), details=forecast.details)

    def _shifted(self, forecast: Forecast, label: str, group: str | None) -> Forecast:
        """The base model's forecast, shifted, with the new device's scatter and no narrower than before."""
        centre = _natural_logs(forecast)
        unit = forecast.scale.log_factor
        scatter_ratio = np.full(len(centre), self.shift.scatter / self.shift.scatter_before)
        error_factor = np.sqrt(np.maximum(scatter_ratio, 1))
        moved = replace(forecast.moved(self._shift_at(centre, group) / unit, error_factor, scatter_ratio), label=label)
        return moved.widened(f"new device {group}", shared=self.shift.variance_at(centre, group) / unit**2)

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        change = "shifting its log estimates"
        if self.shift.groups:
            change += f" for each {self.roles.group}"
        if self.shift.tilted:
            change += " and changing their slope"
        animals = f"{len(self.data):,} animals that were measured as these were, and weighed"
        step = Step(
            f"That model, which was made for another device or setting, was recalibrated on {animals}, by {change}."
        )
        return [*self.base.steps(specimens), step]

    def _change(self) -> str:
        change = f"{len(self.data):,} new weights multiply its estimates by {np.exp(self.shift.terms[0]):.3g}"
        if self.shift.groups:
            change += f" on average, and by its own factor for each {self.roles.group}"
        if self.shift.tilted:
            change += ", and change their slope"
        return change

    def describe(self) -> dict[str, Any]:
        base = self.base.describe()
        return {
            "formula": base["formula"],
            "n_obs": len(self.data),
            "sigma": np.sqrt(self.shift.scatter),
            "singular": base.get("singular", False),
            "reason": f"A model was recalibrated: {self._change()}. The model before: {base['reason']}",
        }

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        check_choice("effects", effects, ["fixed", "ran_pars", "equations"])
        check_between("level", level, 0, 1)
        if effects == "equations":
            return self.taxon_lines()
        if effects == "fixed":
            return self.shift.coefficients(level)
        row = (*RESIDUAL_SD, np.sqrt(self.shift.scatter), self.shift.scatter)
        return pd.DataFrame([row], columns=["group", "term", "estimate", "variance"])

    def vcov(self) -> pd.DataFrame:
        names = self.shift.names
        return pd.DataFrame(np.diag(self.shift.variances), pd.Index(names, name="term"), names).reset_index()

    def augment(self) -> pd.DataFrame:
        centre = self.data["centre"].to_numpy()
        table = self.data.drop(columns=["centre", "scatter"])
        table["fitted"] = centre + self.shift.at(centre, table.get(self.roles.group))
        table["resid"] = np.log(table[self.response]) - table["fitted"]
        table["std_resid"] = table["resid"] / np.sqrt(self.shift.scatter)
        return table.assign(flag_outlier=table["std_resid"].abs() > OUTLIER_SD, flag_not_fitted=False)

    def diagnose(self) -> pd.DataFrame:
        ratio = np.sqrt(self.shift.scatter / self.shift.scatter_before)
        if np.isnan(ratio):
            ok = None
            message = "The model states no scatter to compare."
        else:
            ok = bool(ratio <= MOST_SCATTER_RATIO)
            message = f"The scatter is {ratio:.2f} times the model's own."
            if not ok:
                message += " Weigh more, and fit afresh."
        return checks_table([Check("new device", "ratio of SDs", ratio, np.nan, ok, message)])

    def plot(self, kind: str = "fit") -> Any:
        group = self.roles.group if self.roles.group in self.data else None
        return figures.held_out_figure(kind, self.augment(), group, self.response)

    def to_fields(self) -> RecalibratedFields:
        base = {"kind": self.base.kind, **self.base.to_fields()}
        return {
            "base": base,
            "data": self.data,
            "conditions": self.conditions,
            "by_group": bool(self.shift.groups),
            "converts_scale": self.converts_scale,
        }

    @classmethod
    def from_fields(cls, fields: RecalibratedFields, base: Model) -> Recalibrated:
        converts_scale = fields.get("converts_scale", False)
        specification = RecalibrationSpecification.of(base, fields["conditions"], fields["data"], converts_scale)
        return replace(specification, by_group=fields["by_group"]).fit(fields["data"])

    def __repr__(self) -> str:
        return f"pybiomass recalibrated model\n{self.describe()['reason']}"
