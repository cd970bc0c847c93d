"""What the image models share: a network's estimate where the images are familiar, and the linear model's elsewhere."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar, fade
from pybiomass.deep.views import image_table, with_areas
from pybiomass.errors import FitError, check_columns
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text
from pybiomass.mass.default import SpecimenModel
from pybiomass.mass.model import Model
from pybiomass.stats.calibration import Calibration
from pybiomass.stats.forecast import Forecast
from pybiomass.stats.latent import Weighings

LEAST_PICTURED = 20  # animals weighed alone, with an image
FAMILIAR_QUANTILE = 0.99


@dataclass(frozen=True)
class ImageSettings:
    encoder: str
    max_frames: int
    split: str | None
    seed: int


class Look(NamedTuple):
    """What a network makes of each row. Both are missing for a row that has no image."""

    correction: np.ndarray  # to the linear model's log mass
    novelty: np.ndarray


class Learnt(NamedTuple):
    network: Network
    familiar: Familiar
    trust: float
    calibration: Calibration
    checked: pd.DataFrame  # `row` of the fitted table, and the held-out log estimates `fitted` and `linear`
    extra: dict[str, Any]  # what is particular to the kind of model
    provider: str


class ImageModel(Model):
    """It learns when it is first used, so that cross-validation trains only its folds."""

    needs_frames = True

    def __init__(self, base: SpecimenModel, data: pd.DataFrame, settings: ImageSettings) -> None:
        check_columns(data, ["specimen", *filter(None, [settings.split])])
        self.base, self.settings = base, settings
        self.response, self.conditions = base.response, base.conditions
        self.data = data[list(dict.fromkeys([*base.data.columns, *filter(None, [settings.split])]))]
        self._learnt: Learnt | None = None

    @abstractmethod
    def _learn(self) -> Learnt: ...

    @abstractmethod
    def _look(self, learnt: Learnt, data: pd.DataFrame, frames: Any, centre: np.ndarray) -> Look: ...

    @abstractmethod
    def _account(self) -> str:
        """A sentence on what was learnt."""

    @property
    def learnt(self) -> Learnt:
        self._learnt = self._learnt or self._learn()
        return self._learnt

    @learnt.setter
    def learnt(self, value: Learnt) -> None:
        self._learnt = value

    @property
    def taxon_column(self) -> str | None:
        return self.base.taxon_column

    def weighings(self, data: pd.DataFrame) -> Weighings:
        return self.base.weighings(data)

    def on_device(self, device: str, encoder_dir: PathLike | None) -> Self:
        self._learnt = self.learnt._replace(
            network=replace(self.learnt.network, device=device, encoder_dir=encoder_dir)
        )
        return self

    def finish(self) -> None:
        self.base.finish()
        _ = self.learnt

    def _log_masses(self, pictured: np.ndarray) -> np.ndarray:
        """The log weight of each row that a network can learn from."""
        y = np.log(self.weighings(self.data).own)
        y[~pictured | np.isnan(linear_estimates(self.base, self.data)[0])] = np.nan
        if (count := np.isfinite(y).sum()) < LEAST_PICTURED:
            raise FitError(
                f"Too few rows: an image model needs {LEAST_PICTURED} animals that were weighed alone and have an "
                f"image and an area, and there are {count}. The default linear model needs fewer."
            )
        return y

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        check_columns(data, ["specimen"])
        if frames is None or isinstance(frames, pd.DataFrame):
            frames = image_table(frames, data)
            data = with_areas(data, frames)
        learnt, plain = self.learnt, self.base.forecasts(data)
        look = self._look(learnt, data, frames, _gathered(plain, len(data))[0])
        found = []
        for forecast in plain:
            novelty, correction = look.novelty[forecast.rows], np.nan_to_num(look.correction[forecast.rows])
            flags = forecast.flags | {"flag_unfamiliar": novelty > 1, "flag_no_image": np.isnan(novelty)}
            weight = fade(novelty) * (learnt.trust > 0)
            moved = learnt.calibration.applied(replace(forecast, flags=flags), learnt.trust * correction, weight)
            found.append(replace(moved.take(weight > 0), label=f"{self.kind}, {forecast.label}"))
            found.append(moved.take(weight == 0))
        return [forecast for forecast in found if len(forecast.rows)]

    def flags(self, data: pd.DataFrame, forecasts: list[Forecast]) -> dict[str, np.ndarray]:
        flags = super().flags(data, forecasts)
        return flags | {
            name: flags.get(name, np.zeros(len(data), bool)) for name in ("flag_unfamiliar", "flag_no_image")
        }

    def provenance(self) -> dict[str, str]:
        return {"provider": self.learnt.network.session.provider}

    def tidy(self, effects: str = "fixed", level: float = 0.95) -> pd.DataFrame:
        """The estimates of the linear model behind the network."""
        return self.base.tidy(effects, level)

    def _errors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The checked specimens' log masses, and this model's and the linear model's held-out errors in them."""
        checked = self.learnt.checked
        y = np.log(self.weighings(self.data).own[checked["row"]])
        return y, y - checked["fitted"].to_numpy(), y - checked["linear"].to_numpy()

    def glance(self) -> pd.DataFrame:
        """One row that says what this model is. `sigma` and `r_squared` are those of held-out specimens."""
        table, learnt, (y, errors, linear) = self.base.glance(), self.learnt, self._errors()
        table[["r_squared_marginal", "r_squared_conditional", "icc", "log_lik", "aic", "bic"]] = np.nan
        return table.assign(
            method=self.kind,
            sigma=np.sqrt(np.mean(errors**2)),
            r_squared=1 - np.mean(errors**2) / y.var(),
            reason=f"{self._account()} The linear model: {table.pop('reason')[0]}",
            sigma_linear=np.sqrt(np.mean(linear**2)),
            n_held_out=len(y),
            trust=learnt.trust,
            encoder=self.settings.encoder,
            max_frames=self.settings.max_frames,
            provider=learnt.provider,
        )

    def augment(self) -> pd.DataFrame:
        """The fitted table, with log estimates and residuals for the rows that were held out."""
        _, errors, _ = self._errors()
        rows = self.learnt.checked.set_index("row")[["fitted"]].assign(resid=errors)
        rows = rows.assign(std_resid=errors / np.sqrt(np.mean(errors**2))).reindex(range(len(self.data)))
        rows = rows.assign(flag_outlier=rows["std_resid"].abs() > 3, flag_not_fitted=rows["resid"].isna())
        return pd.concat([self.data, rows.set_axis(self.data.index)], axis=1)

    def diagnose(self) -> pd.DataFrame:
        """Whether the images help, and the checks of the linear model behind the network."""
        _, errors, linear = self._errors()
        ratio = float(np.sqrt(np.mean(errors**2) / np.mean(linear**2)))
        message = f"On {len(errors)} held-out animals, the error is {ratio:.2f} times the linear model's."
        message += " Prefer the linear model." * (ratio > 1.05)
        row = {"check": "images", "test": "held-out error", "statistic": ratio, "ok": ratio <= 1.05, "message": message}
        checks = self.base.diagnose()
        return pd.concat([pd.DataFrame([row]), checks], ignore_index=True)[checks.columns].astype({"ok": "boolean"})

    def plot(self, kind: str = "fit") -> Any:
        """A plotnine figure of the held-out specimens: "fit", "residuals", "qq", "scale_location", or "all"."""
        from pybiomass.mass.figures import held_out_figure

        return held_out_figure(self, kind)

    def to_fields(self) -> dict[str, Any]:
        learnt = self.learnt._asdict() | {"network": self.learnt.network.to_fields()}
        return {"base": self.base.to_fields(), "data": self.data, "settings": asdict(self.settings), "learnt": learnt}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> Self:
        model, learnt = cls.__new__(cls), Learnt(**state["learnt"])
        ImageModel.__init__(
            model, SpecimenModel.from_fields(state["base"]), state["data"], ImageSettings(**state["settings"])
        )
        model._learnt = learnt._replace(
            network=Network.from_fields(state["learnt"]["network"]),
            familiar=Familiar(*learnt.familiar),
            calibration=Calibration(*learnt.calibration),
        )
        return model

    def __repr__(self) -> str:
        row = self.glance().iloc[0]
        errors = f"Held-out SD of log mass: {row['sigma']:.3g}, against {row['sigma_linear']:.3g} for the linear model."
        return f"pybiomass {self.kind} model on {row['encoder']}\n{row['reason']}\n{errors}"


def linear_estimates(model: SpecimenModel, data: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's log estimate, and the half width of its 95% interval."""
    return _gathered(model.forecasts(data), len(data))


def _gathered(forecasts: list[Forecast], size: int) -> tuple[np.ndarray, np.ndarray]:
    centre, half = np.full((2, size), np.nan)
    for forecast in forecasts:
        centre[forecast.rows], half[forecast.rows] = forecast.centre, forecast.half_width(0.95)
    return centre, half


def distinct_specimens(data: pd.DataFrame) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the distinct names, and those names."""
    codes, names = pd.factorize(as_text(data["specimen"]), use_na_sentinel=False)
    return codes, pd.Series(names)
