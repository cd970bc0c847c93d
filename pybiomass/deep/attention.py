"""Grad-CAM for a linear head on a frozen encoder.

The encoder's features are means over the cells of its feature maps. The gradient of a class's score is then the
head's own slopes, and no backward pass is needed.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pybiomass.deep.network import Network
from pybiomass.deep.ridge import Head
from pybiomass.deep.runtime import Session
from pybiomass.extras import optional


class ClassMaps(NamedTuple):
    """Where in an image a classifier finds the evidence for its answer."""

    best: int  # the number of the class with the highest score
    maps: list[np.ndarray]  # a (rows, columns) map of that class's evidence, for each depth of the network


# Takes one normalised image, as (1, 3, height, width).
type Attention = Callable[[np.ndarray], ClassMaps]


class _UnpooledEncoder(NamedTuple):
    graph: bytes  # gives the encoder's own outputs, and after them the feature maps
    pooled_layers: list[int]  # which of its own outputs is the mean of each of those maps


def frozen_attention(network: Network, head: Head) -> Attention:
    """The function that gives an image's maps, for a classifier that is `head` on the pretrained `network`."""
    encoder = _with_feature_maps(network.encoder_graph())
    session = Session(encoder.graph, network.device, "The encoder")
    layer_count = len(network.layers)
    slopes_by_layer = np.split(head.slopes, np.cumsum(network.layers)[:-1])

    def attend(image: np.ndarray) -> ClassMaps:
        outputs = session.outputs(dict.fromkeys(session.inputs, image))
        features = np.hstack(outputs[:layer_count])
        intercept = np.ones((1, 1))
        best = int(head(features, intercept).argmax())
        maps = []
        for layer, feature_map in zip(encoder.pooled_layers, outputs[layer_count:], strict=True):
            maps.append(_class_map(slopes_by_layer[layer][:, best], feature_map.squeeze(0)))
        return ClassMaps(best, maps)

    return attend


def _with_feature_maps(graph: bytes) -> _UnpooledEncoder:
    """Make an encoder also give what each of its outputs is the mean of.

    A transformer's class token is no mean and has no place in the image, so it has no map.
    """
    onnx = optional("onnx", "cpu")
    model = onnx.load_from_string(graph)
    mean_of = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "ReduceMean"}
    output_names = [output.name for output in model.graph.output]
    pooled_layers = []
    for layer, name in enumerate(output_names):
        if name in mean_of:
            pooled_layers.append(layer)
            model.graph.output.append(onnx.ValueInfoProto(name=mean_of[name]))
    return _UnpooledEncoder(model.SerializeToString(), pooled_layers)


def _class_map(slopes: np.ndarray, feature_map: np.ndarray) -> np.ndarray:
    """What each cell adds to a class's score, beyond what the median cell adds.

    A convolutional network's `feature_map` is (channels, rows, columns), and a transformer's is (patches, channels).
    """
    if feature_map.ndim == 2:
        side = math.isqrt(len(feature_map))
        feature_map = feature_map.T.reshape(-1, side, side)
    evidence = np.tensordot(slopes, feature_map, axes=1)
    return evidence - np.median(evidence)  # the head's intercept makes the level arbitrary
