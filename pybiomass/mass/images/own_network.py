"""A user's own ONNX regressor or classifier, described by a card."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.cards import card_classes, open_network
from pybiomass.deep.network import Network
from pybiomass.errors import InputError, check_between, check_choice, check_columns, whole_number
from pybiomass.identification.own_network import own_classifier
from pybiomass.io.files import PathLike, existing
from pybiomass.io.weights import MG_PER_UNIT
from pybiomass.mass.images.model import distinct_specimens
from pybiomass.mass.model import GivenModel, find_conditions
from pybiomass.stats.forecast import Forecast, stated_forecast
from pybiomass.storage.stored import Stored

_LOG_UNITS = {"log": 1.0, "log10": np.log(10), "linear": 1.0}
_FIELDS = {"regressor": {"output", "unit", "residual_sd", "mass_type"}, "classifier": {"output", "classes"}}


def from_onnx(
    path: PathLike,
    card: PathLike | dict[str, Any] | None = None,
    *,
    max_frames: int = views.MAX_FRAMES,
    device: str = "auto",
) -> Stored:
    """Use your own ONNX network as a mass model or a classifier.

    Parameters
    ----------
    path
        The network, with its weights in it. It takes float32 images of `[batch, 3, side, side]`, in RGB order.
    card
        A JSON file or a dict; by default the .json file beside the network. It has `task` ("regressor" or
        "classifier") and `input` (`side`, `mean` and `std`, and optionally `span_px`, the image pixels across one
        input). A regressor has `output` ("log", "log10" or "linear"), `unit`, and optionally `residual_sd` (of the
        natural log) and `mass_type`. A classifier has `classes` and `output` ("logits" or "probabilities").
    max_frames, device
        As for `fit`.

    Returns
    -------
    A mass model or a classifier. Nothing is known of its accuracy on your animals until you check it.
    """
    file, max_frames = existing(path), whole_number("max_frames", max_frames, 1)
    network, card = open_network(file, card, _FIELDS, device)
    classes = card_classes(card) if card["task"] == "classifier" else []
    blank = np.zeros((1, 3, network.framing.side, network.framing.side), np.float32)
    if (width := network.session.run(dict.fromkeys(network.session.inputs, blank)).shape[1]) != (len(classes) or 1):
        raise InputError(f"'{file}' gives {width} values for an image, but its card calls for {len(classes) or 1}.")
    if classes:
        check_choice("output", card.get("output"), ["logits", "probabilities"])
        return own_classifier(network, card, file.name, max_frames)
    check_choice("output", card.get("output"), _LOG_UNITS)
    check_choice("unit", card.get("unit"), MG_PER_UNIT)
    check_between("residual_sd", card.get("residual_sd", 1), 0)
    settings = {name: card.get(name) for name in ("output", "unit", "residual_sd")}
    conditions = find_conditions(pd.DataFrame(), card.get("mass_type"), None)
    return OnnxModel(network, settings | {"name": file.name, "max_frames": max_frames}, conditions)


class OnnxModel(GivenModel):
    """A specimen's estimate is the median over its frames."""

    kind = "onnx"
    needs_frames = True

    def __init__(self, network: Network, settings: dict[str, Any], conditions: dict[str, Any]) -> None:
        self.network, self.settings, self.conditions = network, settings, conditions

    def forecasts(self, data: pd.DataFrame, frames: pd.DataFrame | None = None) -> list[Forecast]:
        check_columns(data, ["specimen"])
        (codes, names), settings = distinct_specimens(data), self.settings
        centre, cut = np.full(len(names), np.nan), np.zeros(len(names), bool)
        chosen = views.choose_views(names, views.image_table(frames, data), settings["max_frames"])
        for part, values in views.shown(self.network, chosen):
            found = part.assign(value=values[:, 0]).groupby("owner").agg({"value": "median", "cut": "any"})
            centre[found.index], cut[found.index] = found["value"], found["cut"]
        if settings["output"] == "linear":
            centre = np.log(np.where(centre > 0, centre, np.nan))
        centre = centre[codes] * _LOG_UNITS[settings["output"]] + np.log(MG_PER_UNIT[settings["unit"]])
        rows = np.flatnonzero(np.isfinite(centre))
        flags = {"flag_extrapolated": cut[codes][rows]}
        return [stated_forecast(rows, "onnx", centre[rows], settings["residual_sd"] or np.nan, np.inf, flags)]

    def provenance(self) -> dict[str, str]:
        return {"provider": self.network.session.provider}

    def on_device(self, device: str, encoder_dir: PathLike | None) -> OnnxModel:
        return OnnxModel(replace(self.network, device=device), self.settings, self.conditions)

    def description(self) -> tuple[str, str, pd.DataFrame]:
        reason = f"The network '{self.settings['name']}' was given. How well it suits these animals is not known."
        return "mass_mg ~ network(images)", reason, pd.DataFrame([self.settings])

    def to_fields(self) -> dict[str, Any]:
        return {"network": self.network.to_fields(), "settings": self.settings, "conditions": self.conditions}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> OnnxModel:
        return cls(Network.from_fields(state["network"]), state["settings"], state["conditions"])
