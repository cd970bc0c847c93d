"""Grad-CAM on the last convolutional layer of a classifier that was trained end to end."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from pybiomass.deep.attention import Attention, ClassMaps
from pybiomass.deep.network import Network
from pybiomass.errors import InputError
from pybiomass.training.export import load_weights
from pybiomass.training.networks import Net
from pybiomass.training.recipe import Job, Recipe


def trained_attention(network: Network, about: Mapping[str, Any], classes: int) -> Attention:
    """The function that gives an image's map, for a trained classifier of so many `classes`.

    `about` has the `encoder`, `head_layers` and `side` that it was trained with. ONNX Runtime gives no gradients, so
    the network is built again in PyTorch from those and its graph.
    """
    encoder_name = about["encoder"]
    recipe = Recipe(network="single", head_layers=about["head_layers"], side=about["side"])
    job = Job(recipe, encoder_name, seed=0, device="cpu", encoder_dir=None, start=network.graph, classes=classes)
    net = Net(job, metadata=torch.zeros(0, 0), targets=torch.zeros(0))
    load_weights(net, network.graph)
    net.eval()
    return lambda image: _grad_cam(net, encoder_name, image)


def _grad_cam(net: Net, encoder_name: str, image: np.ndarray) -> ClassMaps:
    """The sum of the feature map's channels, each weighted by the mean gradient of the best class's score."""
    (encoder,) = net.encoders
    with torch.no_grad():
        feature_map = encoder.forward_features(torch.from_numpy(image))
    if feature_map.ndim != 4 or feature_map.shape[1] != encoder.num_features:
        raise InputError(f"Grad-CAM needs a convolutional encoder, and '{encoder_name}' is not one.")
    feature_map.requires_grad_()
    scores = net.predict(encoder.forward_head(feature_map), metadata=None)
    (gradient,) = torch.autograd.grad(scores.max(), feature_map)
    channel_weights = gradient.mean(dim=(2, 3), keepdim=True)
    evidence = (channel_weights * feature_map).sum(dim=1).squeeze(0)
    return ClassMaps(best=int(scores.argmax()), maps=[evidence.detach().numpy()])
