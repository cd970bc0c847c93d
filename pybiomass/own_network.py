"""A user's own ONNX network, as a mass model or a classifier."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from pybiomass.deep.cards import card_classes, open_network
from pybiomass.deep.network import Network
from pybiomass.deep.views import MAX_FRAMES
from pybiomass.errors import InputError, whole_number
from pybiomass.identification.own_network import own_classifier
from pybiomass.io.files import PathLike, existing
from pybiomass.mass.images.own_network import OnnxModel
from pybiomass.storage.stored import Stored

_CARD_FIELDS = {"regressor": {"output", "unit", "residual_sd", "mass_type"}, "classifier": {"output", "classes"}}


def from_onnx(
    path: PathLike,
    card: PathLike | dict[str, Any] | None = None,
    *,
    max_frames: int = MAX_FRAMES,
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
    max_frames
        How many frames of each specimen the network sees, evenly spaced within each camera.
    device
        Where it runs: "auto", "cpu" or "cuda".

    Returns
    -------
    A mass model or a classifier, which needs frames with `specimen` and `path`. Nothing is known of its accuracy on
    your animals until you check it.
    """
    file = existing(path)
    max_frames = whole_number("max_frames", max_frames, 1)
    network, card = open_network(file, card, _CARD_FIELDS, device)
    if card["task"] == "classifier":
        _check_outputs(network, len(card_classes(card)), file)
        return own_classifier(network, card, file.name, max_frames)
    _check_outputs(network, 1, file)
    return OnnxModel.from_card(network, card, file.name, max_frames)


def _check_outputs(network: Network, wanted: int, file: Path) -> None:
    side = network.framing.side
    blank = np.zeros((1, 3, side, side), np.float32)
    found = network.session.run(dict.fromkeys(network.session.inputs, blank)).shape[1]
    if found != wanted:
        raise InputError(f"'{file}' gives {found} values for an image, but its card calls for {wanted}.")
