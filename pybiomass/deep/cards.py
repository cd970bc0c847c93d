"""A user's own ONNX file, and the card that describes it."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from pybiomass.deep.framing import Framing
from pybiomass.deep.network import Network
from pybiomass.errors import InputError, check_between, check_choice, listed, whole_number
from pybiomass.io.files import PathLike, existing

_COMMON = {"task", "input", "source", "licence"}


def open_network(
    path: PathLike, card: PathLike | dict[str, Any] | None, tasks: dict[str, set[str]], device: str
) -> tuple[Network, dict[str, Any]]:
    """The network and its card, which by default lies beside it. `tasks` gives the further fields of each task."""
    file = existing(path)
    card = card if isinstance(card, dict) else _read_card(card or file.with_suffix(".json"))
    check_choice("task", card.get("task"), tasks)
    if unknown := set(card) - _COMMON - tasks[card["task"]]:
        raise InputError(f"A {card['task']}'s card has no field {listed(sorted(unknown))}.")
    network = Network(_framing(card.get("input")), graph=file.read_bytes(), device=device)
    network.check_input()
    return network, card


def card_classes(card: dict[str, Any]) -> list[str]:
    classes = [str(name) for name in np.atleast_1d(card.get("classes", []))]
    if len(set(classes)) < max(len(classes), 2):
        raise InputError("`classes` must list two or more distinct names, in the order of their numbers.")
    return classes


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
