"""A user's own ONNX regressor or classifier, described by a card."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network
from pybiomass.errors import InputError, check_between, check_choice, check_columns, listed, whole_number
from pybiomass.io.files import PathLike, existing
from pybiomass.io.weights import MG_PER_UNIT
from pybiomass.stats.forecast import Forecast, stated_forecast
from pybiomass.workflow import views
from pybiomass.workflow.classifier import Classifier
from pybiomass.workflow.image_model import distinct_specimens
from pybiomass.workflow.model import GivenModel, Stored, find_conditions

_LOG_UNITS = {"log": 1.0, "log10": np.log(10), "linear": 1.0}
_COMMON = {"task", "input", "source", "licence"}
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
        The network, with its weights in it. It takes float32 images of [batch, 3, side, side], in RGB order.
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
    card = card if isinstance(card, dict) else _read_card(card or file.with_suffix(".json"))
    check_choice("task", card.get("task"), _FIELDS)
    if unknown := set(card) - _COMMON - _FIELDS[card["task"]]:
        raise InputError(f"A {card['task']}'s card has no field {listed(sorted(unknown))}.")
    network = Network(_framing(card.get("input")), graph=file.read_bytes(), device=device)
    network.check_input()
    classes = [str(name) for name in np.atleast_1d(card.get("classes", []))]
    if card["task"] == "classifier" and (len(set(classes)) < max(len(classes), 2)):
        raise InputError("The card's `classes` must list two or more distinct names, in the order of the outputs.")
    blank = np.zeros((1, 3, network.framing.side, network.framing.side), np.float32)
    if (width := network.session.run(dict.fromkeys(network.session.inputs, blank)).shape[1]) != (len(classes) or 1):
        raise InputError(f"'{file}' gives {width} values for an image, but its card calls for {len(classes) or 1}.")
    if classes and card["task"] == "classifier":
        check_choice("output", card.get("output"), ["logits", "probabilities"])
        about = {"method": "onnx", "encoder": file.name, "n_obs": 0}
        return Classifier(network, classes, "sum", max_frames, about, probabilities=card["output"] == "probabilities")
    check_choice("output", card.get("output"), _LOG_UNITS)
    check_choice("unit", card.get("unit"), MG_PER_UNIT)
    check_between("residual_sd", card.get("residual_sd", 1), 0)
    settings = {name: card.get(name) for name in ("output", "unit", "residual_sd")}
    conditions = find_conditions(pd.DataFrame(), card.get("mass_type"), None)
    return OnnxModel(network, settings | {"name": file.name, "max_frames": max_frames}, conditions)


def _read_card(path: PathLike) -> dict[str, Any]:
    try:
        return dict(json.loads(existing(path, "card").read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"The card '{path}' cannot be read as a JSON object: {error}") from error


def _framing(given: Any) -> Framing:
    try:
        mean, std = (np.broadcast_to(np.array(given[name], float), 3).tolist() for name in ("mean", "std"))
        side, span, unknown = given["side"], given.get("span_px"), set(given) - {"side", "mean", "std", "span_px"}
    except (LookupError, TypeError, ValueError) as error:
        raise InputError("The card's `input` needs `side`, and a `mean` and `std` for each colour.") from error
    if unknown or not (min(std) > 0 and np.isfinite([mean, std]).all()):
        raise InputError(
            f"The card's `input` has {f'no field {listed(unknown)}' if unknown else 'a `std` that is not positive'}."
        )
    check_between("side", side, 0, 4097)
    return Framing(
        whole_number("side", side, 1), mean, std, False, None if span is None else whole_number("span_px", span, 1)
    )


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

    def use_device(self, device: str, weights: PathLike | None) -> None:
        self.network = replace(self.network, device=device)

    def description(self) -> tuple[str, str, pd.DataFrame]:
        reason = f"The network '{self.settings['name']}' was given. How well it suits these animals is not known."
        return "mass_mg ~ network(images)", reason, pd.DataFrame([self.settings])

    def state(self) -> dict[str, Any]:
        return {"network": self.network.state(), "settings": self.settings, "conditions": self.conditions}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> OnnxModel:
        return cls(Network.restore(state["network"]), state["settings"], state["conditions"])
