"""Grad-CAM on the last convolutional layer of a trained classifier."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from pybiomass.deep.attention import Attention
from pybiomass.deep.network import Network
from pybiomass.errors import InputError
from pybiomass.training.export import load_weights
from pybiomass.training.networks import Net
from pybiomass.training.recipe import Job, Recipe


def trained_attention(network: Network, about: dict[str, Any], classes: int) -> Attention:
    recipe = Recipe("single", head_layers=about["head_layers"], side=about["side"])
    net = Net(
        Job(recipe, about["encoder"], 0, "cpu", None, start=network.graph, classes=classes),
        torch.zeros(0, 0),
        torch.zeros(0),
    )
    load_weights(net, network.graph)
    encoder = net.eval().encoders[0]

    def attend(image: np.ndarray) -> tuple[int, list[np.ndarray]]:
        with torch.no_grad():
            cells = encoder.forward_features(torch.from_numpy(image))
        if cells.ndim != 4 or cells.shape[1] != encoder.num_features:
            raise InputError(f"Grad-CAM needs a convolutional encoder, and '{about['encoder']}' is not one.")
        scores = net.finish(encoder.forward_head(cells.requires_grad_()), None)[0]
        weights = torch.autograd.grad(scores.max(), cells)[0].mean((2, 3), keepdim=True)
        return int(scores.argmax()), [(weights * cells).sum(1)[0].detach().numpy()]

    return attend
