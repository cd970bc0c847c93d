"""A user's own ONNX regressor as a mass model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.cards import Card
from pybiomass.deep.network import Network
from pybiomass.errors import check_between, check_choice, check_columns
from pybiomass.io.files import PathLike
from pybiomass.io.weights import MG_PER_UNIT
from pybiomass.mass.conditions import find_conditions
from pybiomass.mass.given import GivenModel
from pybiomass.mass.images.model import Specimens
from pybiomass.mass.roles import Roles
from pybiomass.stats.forecast import Forecast, stated_forecast
from pybiomass.steps import Step
from pybiomass.storage.images import OwnNetworkFields

_OUTPUTS = ("log", "log10", "linear")


@dataclass(frozen=True, eq=False, repr=False)
class OnnxModel(GivenModel):
    """A specimen's estimate is the median over its frames."""

    kind: ClassVar[str] = "onnx"

    network: Network
    name: str  # of its file
    output: str
    output_unit: str
    residual_sd: float | None  # of the natural log
    max_frames: int

    @classmethod
    def from_card(cls, network: Network, card: Card, name: str, max_frames: int) -> OnnxModel:
        check_choice("output", card.get("output"), _OUTPUTS)
        check_choice("unit", card.get("unit"), MG_PER_UNIT)
        if "residual_sd" in card:
            check_between("residual_sd", card["residual_sd"], 0)
        return cls(
            roles=Roles(),
            conditions=find_conditions(pd.DataFrame(), card.get("mass_type")),
            data=pd.DataFrame(),
            network=network,
            name=name,
            output=card["output"],
            output_unit=card["unit"],
            residual_sd=card.get("residual_sd"),
            max_frames=max_frames,
        )

    @property
    def needs_frames(self) -> bool:
        return True

    def predictors(self, specimens: pd.DataFrame) -> list[str]:
        return []

    def provenance(self) -> dict[str, str]:
        return {"provider": self.network.session.provider}

    def on_device(self, device: str, encoder_dir: PathLike | None) -> OnnxModel:
        return replace(self, network=replace(self.network, device=device))

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        check_columns(data, ["specimen"])
        codes, names = Specimens.of(data)
        outputs = np.full(len(names), np.nan)
        cut = np.zeros(len(names), bool)
        chosen = views.choose_views(names, views.image_table(frames, data), self.max_frames)
        for shown, values in views.shown(self.network, chosen):
            specimens = shown.assign(value=values[:, 0]).groupby("owner").agg({"value": "median", "cut": "any"})
            outputs[specimens.index] = specimens["value"]
            cut[specimens.index] = specimens["cut"]

        centre = self._log_mg(outputs)[codes]
        rows = np.flatnonzero(np.isfinite(centre))
        forecast = stated_forecast(rows, "onnx", centre[rows], self.residual_sd or np.nan)
        return [forecast.flagged(flag_extrapolated=cut[codes][rows])]

    def _log_mg(self, outputs: np.ndarray) -> np.ndarray:
        if self.output == "linear":
            outputs = np.log(np.where(outputs > 0, outputs, np.nan))
        elif self.output == "log10":
            outputs = outputs * np.log(10)
        return outputs + np.log(MG_PER_UNIT[self.output_unit])

    def steps(self, specimens: pd.DataFrame) -> list[Step]:
        estimates = (
            f"the estimates of the network {self.name} (cite its source) for up to {self.max_frames} of its frames"
        )
        return [Step(f"Each animal's mass was the median of {estimates}, run on ONNX Runtime.")]

    def describe(self) -> dict[str, Any]:
        reason = f"The network '{self.name}' was given. How well it suits these animals is not known."
        return {"formula": "mass_mg ~ network(images)", "reason": reason}

    def made_from(self) -> pd.DataFrame:
        row = {
            "output": self.output,
            "unit": self.output_unit,
            "residual_sd": self.residual_sd or np.nan,
            "name": self.name,
            "max_frames": self.max_frames,
        }
        return pd.DataFrame([row])

    def to_fields(self) -> OwnNetworkFields:
        return {
            "network": self.network.to_fields(),
            "name": self.name,
            "output": self.output,
            "unit": self.output_unit,
            "residual_sd": self.residual_sd,
            "max_frames": self.max_frames,
            "conditions": self.conditions,
        }

    @classmethod
    def from_fields(cls, fields: OwnNetworkFields) -> OnnxModel:
        return cls(
            roles=Roles(),
            conditions=fields["conditions"],
            data=pd.DataFrame(),
            network=Network.from_fields(fields["network"]),
            name=fields["name"],
            output=fields["output"],
            output_unit=fields["unit"],
            residual_sd=fields["residual_sd"],
            max_frames=fields["max_frames"],
        )
