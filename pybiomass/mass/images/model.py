"""What the image models share: a network's estimate where the images are familiar, and the linear model's elsewhere."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pybiomass.deep.drift import LEAST_BATCH, Departures
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar, fade
from pybiomass.deep.views import image_table
from pybiomass.errors import FitError, InputError, check_columns, warn
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text
from pybiomass.mass import figures
from pybiomass.mass.default import DefaultModel, DefaultSpecification
from pybiomass.mass.images.new_device import NEW_DEVICE, DeviceError, same_scale, with_device_error
from pybiomass.mass.impossible import Impossible
from pybiomass.mass.model import MassSpecification, Model
from pybiomass.stats.calibration import LEVEL, Calibration
from pybiomass.stats.diagnostics import OUTLIER_SD, Check, checks_table
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.weighings import Weighings
from pybiomass.steps import Step
from pybiomass.storage.images import ImageFields

LEAST_PICTURED = 20  # animals weighed alone, with an image
FAMILIAR_QUANTILE = 0.99
MOST_ERROR_RATIO = 1.05  # of the held-out error to the linear model's, for the check to pass


class ImageSettings(NamedTuple):
    encoder: str
    max_frames: int
    seed: int


class LogEstimates(NamedTuple):
    """For each row of a table; missing where there is no estimate."""

    centre: np.ndarray
    half_width: np.ndarray

    @classmethod
    def of(cls, forecasts: list[Forecast], size: int) -> LogEstimates:
        centre, half_width = np.full((2, size), np.nan)
        for forecast in forecasts:
            centre[forecast.rows] = forecast.centre
            half_width[forecast.rows] = forecast.half_width(LEVEL)
        return cls(centre, half_width)


def linear_estimates(linear: DefaultModel, table: pd.DataFrame) -> LogEstimates:
    return LogEstimates.of(linear.forecasts(table), len(table))


class Correction(NamedTuple):
    """What a network makes of each row of a table. The first two are missing for a row that has no image."""

    log_ratio: np.ndarray  # of its estimate to the linear model's
    novelty: np.ndarray
    new_device: np.ndarray  # whether it is among specimens that were imaged differently from the training ones
    specimen_count: int  # with an image, in the whole table


class Specimens(NamedTuple):
    """The distinct specimens of a table."""

    codes: np.ndarray  # each row's position among `names`
    names: pd.Series

    @classmethod
    def of(cls, table: pd.DataFrame) -> Specimens:
        codes, names = pd.factorize(as_text(table["specimen"]), use_na_sentinel=False)
        return cls(codes, pd.Series(names))


@dataclass(frozen=True, eq=False)
class ImageSpecification(MassSpecification):
    linear: DefaultSpecification
    settings: ImageSettings

    def left_out(self, table: pd.DataFrame) -> Impossible:
        return self.linear.left_out(table)

    def fit_linear(self, table: pd.DataFrame) -> DefaultModel:
        return replace(self.linear, roles=self.roles).fit(table)


def log_masses_to_learn(linear: DefaultModel, has_image: np.ndarray) -> np.ndarray:
    """The log weight of each row of the linear model's table; missing where a network cannot learn from it."""
    log_mass = np.log(linear.weighings(linear.data).own)
    log_mass[~has_image | np.isnan(linear_estimates(linear, linear.data).centre)] = np.nan
    count = np.isfinite(log_mass).sum()
    if count < LEAST_PICTURED:
        raise FitError(
            f"Too few rows: an image model needs {LEAST_PICTURED} animals that were weighed alone and have an "
            f"image and an area, and there are {count}. The default linear model needs fewer."
        )
    return log_mass


@dataclass(frozen=True, eq=False)
class Corrector:
    """A network, and how far its corrections to the linear model are to be believed."""

    network: Network
    familiar: Familiar
    trust: float  # the share of a correction that is applied
    calibration: Calibration
    held_out: pd.DataFrame  # `row` of the fitted table, and its log estimates without it: `fitted` and `linear`
    provider: str  # what ran the network while it was fitted

    @cached_property
    def departures(self) -> Departures:
        return Departures.from_familiar(self.familiar)

    @classmethod
    def from_fields(cls, fields: ImageFields) -> Corrector:
        calibration = fields["calibration"]
        return cls(
            network=Network.from_fields(fields["network"]),
            familiar=Familiar.from_fields(fields["familiar"]),
            trust=fields["trust"],
            calibration=Calibration(calibration["width"], calibration["scatter"], calibration["shared"]),
            held_out=fields["held_out"],
            provider=fields["provider"],
        )


@dataclass(frozen=True, eq=False, repr=False)
class ImageModel(Model):
    linear: DefaultModel
    settings: ImageSettings
    corrector: Corrector

    @abstractmethod
    def correction(self, data: pd.DataFrame, frames: pd.DataFrame, centre: np.ndarray) -> Correction:
        """What the network makes of each row, whose log estimate by the linear model is `centre`."""

    @abstractmethod
    def network_reason(self) -> str:
        """A sentence on what was learnt from the images."""

    @abstractmethod
    def network_steps(self) -> list[Step]: ...

    @property
    def needs_frames(self) -> bool:
        return True

    @property
    def source(self) -> pd.DataFrame:
        return self.linear.source

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return self.linear.predictors(specimens)

    def weighings(self, data: pd.DataFrame) -> Weighings:
        return self.linear.weighings(data)

    def impossible_weights(self) -> pd.DataFrame:
        return self.linear.impossible_weights()

    def taxon_lines(self) -> pd.DataFrame:
        table = self.linear.taxon_lines()
        return table.assign(equation=table["equation"] + ", then corrected from the images")

    def provenance(self) -> dict[str, str]:
        return {"provider": self.corrector.network.session.provider}

    def on_device(self, device: str, encoder_dir: PathLike | None) -> Self:
        network = replace(self.corrector.network, device=device, encoder_dir=encoder_dir)
        return replace(self, corrector=replace(self.corrector, network=network))

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        check_columns(data, ["specimen"])
        frames = image_table(frames, data)
        if "area_px" not in data:
            raise InputError("The table has no column 'area_px'. `measure` and `summarize` give it, from the frames.")
        linear = self.linear.forecasts(data)
        centre = LogEstimates.of(linear, len(data)).centre
        return self.corrected(data, linear, self.correction(data, frames, centre))

    def corrected(self, data: pd.DataFrame, linear: list[Forecast], correction: Correction) -> list[Forecast]:
        """The linear model's forecasts, corrected as far as each row's images are familiar."""
        corrector = self.corrector
        device_error = DeviceError.of(self._held_out_errors(), same_scale(self.conditions, data))
        found = []
        for forecast in linear:
            novelty = correction.novelty[forecast.rows]
            weight = fade(novelty) if corrector.trust > 0 else np.zeros(len(novelty))
            shift = corrector.trust * np.nan_to_num(correction.log_ratio[forecast.rows])
            flagged = forecast.flagged(flag_unfamiliar=novelty > 1, flag_no_image=np.isnan(novelty))
            moved = corrector.calibration.applied(flagged, shift, weight)
            new_device = correction.new_device[forecast.rows]
            variance = np.where(new_device, device_error.on_new_device(forecast.rows, weight * shift), 0.0)
            if correction.specimen_count < LEAST_BATCH:
                variance = np.maximum(variance, device_error.if_unknown(forecast.rows, weight, novelty))
            moved = moved.flagged(flag_new_device=new_device)
            for chosen, label in ((weight > 0, f"{self.kind}, {forecast.label}"), (weight == 0, forecast.label)):
                found += with_device_error(replace(moved.take(chosen), label=label), variance[chosen])
        return [forecast for forecast in found if len(forecast.rows)]

    def flags(self, data: pd.DataFrame, forecasts: list[Forecast]) -> dict[str, np.ndarray]:
        flags = super().flags(data, forecasts)
        for name in ("flag_unfamiliar", "flag_no_image", "flag_new_device"):
            flags.setdefault(name, np.zeros(len(data), bool))
        if flags["flag_new_device"].any():
            warn(NEW_DEVICE.format(count=flags["flag_new_device"].sum()))
        return flags

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        return [*self.linear.steps(specimens), *self.network_steps()]

    def _held_out_errors(self) -> pd.DataFrame:
        """By row of `data`: `log_mass`, `fitted`, and this model's and the linear model's held-out errors."""
        table = self.corrector.held_out.set_index("row")
        table["log_mass"] = np.log(self.roles.weighings(self.data).own[table.index])
        table["error"] = table["log_mass"] - table["fitted"]
        table["linear_error"] = table["log_mass"] - table["linear"]
        return table

    def describe(self) -> dict[str, Any]:
        errors = self._held_out_errors()
        sigma = _root_mean_square(errors["error"])
        of_linear_alone = ("r_squared_marginal", "r_squared_conditional", "icc", "log_lik", "aic", "bic")
        return {
            **self.linear.describe(),
            **dict.fromkeys(of_linear_alone, np.nan),
            "method": self.kind,
            "sigma": sigma,
            "r_squared": 1 - sigma**2 / errors["log_mass"].var(ddof=0),
            "reason": f"{self.network_reason()} The linear model: {self.linear.reason}",
            "sigma_linear": _root_mean_square(errors["linear_error"]),
            "n_held_out": len(errors),
            "trust": self.corrector.trust,
            "encoder": self.settings.encoder,
            "max_frames": self.settings.max_frames,
            "provider": self.corrector.provider,
        }

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        return self.taxon_lines() if effects == "equations" else self.linear.tidy(effects, level)

    def anova(self, type: int | str | None = None) -> pd.DataFrame:
        return self.linear.anova(type)

    def vcov(self) -> pd.DataFrame:
        return self.linear.vcov()

    @property
    def statsmodels(self) -> Any:
        return self.linear.statsmodels

    def augment(self) -> pd.DataFrame:
        errors = self._held_out_errors()
        added = pd.DataFrame({"fitted": errors["fitted"], "resid": errors["error"]}).reindex(range(len(self.data)))
        added["std_resid"] = added["resid"] / _root_mean_square(errors["error"])
        added["flag_outlier"] = added["std_resid"].abs() > OUTLIER_SD
        added["flag_not_fitted"] = added["resid"].isna()
        return pd.concat([self.data, added.set_axis(self.data.index)], axis=1)

    def diagnose(self) -> pd.DataFrame:
        errors = self._held_out_errors()
        ratio = _root_mean_square(errors["error"]) / _root_mean_square(errors["linear_error"])
        ok = ratio <= MOST_ERROR_RATIO
        message = f"On {len(errors)} held-out animals, the error is {ratio:.2f} times the linear model's."
        if not ok:
            message += " Prefer the linear model."
        images = checks_table([Check("images", "held-out error", ratio, np.nan, ok, message)])
        linear = self.linear.diagnose()
        return pd.concat([images, linear], ignore_index=True)[linear.columns]

    def plot(self, kind: str = "fit") -> Any:
        return figures.held_out_figure(kind, self.augment(), self.roles.group, self.response)

    def image_fields(self) -> ImageFields:
        corrector = self.corrector
        calibration = corrector.calibration
        return {
            "linear": self.linear.to_fields(),
            "encoder": self.settings.encoder,
            "max_frames": self.settings.max_frames,
            "seed": self.settings.seed,
            "network": corrector.network.to_fields(),
            "familiar": corrector.familiar.to_fields(),
            "trust": corrector.trust,
            "calibration": {"width": calibration.width, "scatter": calibration.scatter, "shared": calibration.shared},
            "held_out": corrector.held_out,
            "provider": corrector.provider,
        }

    def __repr__(self) -> str:
        about = self.describe()
        errors = (
            f"Held-out SD of log mass: {about['sigma']:.3g}, against {about['sigma_linear']:.3g} for the linear model."
        )
        return f"pybiomass {self.kind} model on {about['encoder']}\n{about['reason']}\n{errors}"


def _root_mean_square(errors: pd.Series) -> float:
    return float(np.sqrt((errors**2).mean()))
