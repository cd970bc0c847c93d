"""A user's own ONNX file, and the card that describes it.

A card is a JSON object. Its `task` says what the network does, and its `input` how images are prepared for it.
"""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import numpy as np

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network
from pybiomass.deep.runtime import Shape
from pybiomass.errors import InputError, check_between, check_choice, listed, whole_number
from pybiomass.io.files import PathLike, existing

type Card = dict[str, Any]  # as the user wrote it

_COMMON_FIELDS = {"task", "input", "source", "licence"}
_INPUT_FIELDS = {"side", "mean", "std", "span_px"}
_LARGEST_SIDE = 4096


class OpenedNetwork(NamedTuple):
    network: Network
    card: Card


def open_network(
    path: PathLike, card: PathLike | Card | None, tasks: dict[str, set[str]], device: str
) -> OpenedNetwork:
    """Load the ONNX file at `path`, and check it against its card.

    `card` is the card or its file, by default the .json file beside the network. `tasks` has the tasks that are
    allowed, each with the fields that its card may have beyond the common ones. The caller checks their values.
    """
    file = existing(path)
    if not isinstance(card, dict):
        card = _read_card(card or file.with_suffix(".json"))
    _check_fields(card, tasks)
    network = Network(_framing(card.get("input")), graph=file.read_bytes(), device=device)
    _check_input_shape(network)
    return OpenedNetwork(network, card)


def card_classes(card: Card) -> list[str]:
    """The names of a card's `classes`, in the order of the network's outputs."""
    classes = [str(name) for name in np.atleast_1d(card.get("classes", []))]
    repeated = len(set(classes)) < len(classes)
    if len(classes) < 2 or repeated:
        raise InputError("`classes` must list two or more distinct names, in the order of their numbers.")
    return classes


def _read_card(path: PathLike) -> Card:
    try:
        return dict(json.loads(existing(path, "card").read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"The card '{path}' cannot be read as a JSON object: {error}") from error


def _check_fields(card: Card, tasks: dict[str, set[str]]) -> None:
    check_choice("task", card.get("task"), tasks)
    task = card["task"]
    unknown = set(card) - _COMMON_FIELDS - tasks[task]
    if unknown:
        raise InputError(f"A {task}'s card has no field {listed(sorted(unknown))}.")


def _framing(given: Any) -> Framing:
    """The framing that a card's `input` asks for. `given` is whatever the user wrote there."""
    try:
        side = given["side"]
        mean = _for_each_colour(given["mean"])
        std = _for_each_colour(given["std"])
    except (LookupError, TypeError, ValueError) as error:
        raise InputError("The card's `input` needs `side`, and a `mean` and `std` for each colour.") from error
    unknown = set(given) - _INPUT_FIELDS
    if unknown:
        raise InputError(f"The card's `input` has no field {listed(sorted(unknown))}.")
    if not np.isfinite(mean).all():
        raise InputError("The card's `input` has a `mean` that is not finite.")
    if not np.isfinite(std).all() or min(std) <= 0:
        raise InputError("The card's `input` has a `std` that is not positive.")
    check_between("side", side, 0, _LARGEST_SIDE + 1)
    span_px = given.get("span_px")
    if span_px is not None:
        span_px = whole_number("span_px", span_px, 1)
    return Framing(whole_number("side", side, 1), mean, std, span_px=span_px)


def _for_each_colour(values: float | list[float]) -> list[float]:
    """Three numbers. One alone stands for all three."""
    return np.broadcast_to(np.array(values, float), 3).tolist()


def _check_input_shape(network: Network) -> None:
    """Refuse a graph that does not take one batch of images of the framing's size."""
    shapes = list(network.session.inputs.values())
    side = network.framing.side
    if len(shapes) == 1 and _takes_images(shapes[0], side):
        return
    raise InputError(
        f"The network's input has the shape {', '.join(map(str, shapes))}, but its card calls for one input "
        f"of [batch, 3, {side}, {side}]."
    )


def _takes_images(shape: Shape, side: int) -> bool:
    """Whether [batch, 3, side, side] fits `shape`. An axis whose size is not fixed fits anything."""
    image_axes = shape[1:]
    wanted = [3, side, side]
    if len(image_axes) != len(wanted):
        return False
    return all(
        size == wanted_size for size, wanted_size in zip(image_axes, wanted, strict=True) if isinstance(size, int)
    )
