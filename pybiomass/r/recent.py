"""The models that R has used lately, kept in memory so that they are not restored from their bytes at each call.

A model in memory knows more than its bytes do: the whole table that it was fitted to, whose other columns `split` can
name, and where its network runs. So a model's key covers the call that made it as well as its bytes. Two fits with
equal bytes, to tables that differ in a column that neither uses, then never stand in for one another.
"""

from __future__ import annotations

import hashlib
import json
from collections import OrderedDict
from typing import Any

import numpy as np

from pybiomass.loading import from_bytes
from pybiomass.r.shared import ModelParts, model_parts
from pybiomass.storage.stored import Stored

KEPT_MODELS = 16


class RecentModels:
    def __init__(self) -> None:
        self._by_key: OrderedDict[str, Stored] = OrderedDict()  # the least recently used comes first

    def add(self, model: Stored, arguments: dict[str, Any]) -> ModelParts:
        """Keep a model, given the arguments that R sent for it, and return what R is to hold."""
        parts = model_parts(model, origin=json.dumps(arguments, default=_digest))
        self._by_key[parts["key"]] = model
        self._by_key.move_to_end(parts["key"])
        return parts

    def find(self, key: str, contents: bytearray) -> Stored:
        """The model in memory or, if it has been forgotten, the one in its bytes."""
        if key not in self._by_key:
            self._by_key[key] = from_bytes(bytes(contents))
        self._by_key.move_to_end(key)
        return self._by_key[key]

    def forget_oldest(self) -> None:
        """This comes after a call, so that restoring one of its models cannot push out another."""
        while len(self._by_key) > KEPT_MODELS:
            self._by_key.popitem(last=False)


def _digest(values: np.ndarray | bytearray) -> str:
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()
