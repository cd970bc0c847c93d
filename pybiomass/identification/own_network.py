"""A user's own ONNX network as a classifier."""

from __future__ import annotations

from typing import Any

from pybiomass.deep.cards import card_classes
from pybiomass.deep.network import Network
from pybiomass.errors import check_choice
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.origin import Origin

_OUTPUTS = ("logits", "probabilities")


def own_classifier(network: Network, card: dict[str, Any], name: str, max_frames: int) -> Classifier:
    """The classifier that `from_onnx` gives for a network with one output for each of its card's `classes`.

    `name` is the network's file name. Its confidence is the network's own, and it flags no taxon as unknown, because
    nothing is known of what it was trained on.
    """
    check_choice("output", card.get("output"), _OUTPUTS)
    return Classifier(
        network=network,
        classes=card_classes(card),
        combine="sum",
        max_frames=max_frames,
        origin=Origin(method="onnx", encoder=name),
        gives_probabilities=card["output"] == "probabilities",
    )
