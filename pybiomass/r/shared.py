"""What the two bridges have in common: the R code that both run, and how R holds a model."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TypedDict

from pybiomass.mass.model import Model
from pybiomass.storage.stored import Stored

R_FILES = [str(Path(__file__).with_name(name)) for name in ("columns.R", "crosscheck.R", "fitting.R")]


class ModelParts(TypedDict):
    """The arguments of new_model() in columns.R."""

    bytes: bytearray  # the model's file
    key: str  # under which Python may still have the model in memory
    classes: list[str]


def model_parts(model: Stored, origin: str = "") -> ModelParts:
    """A model as R holds it. Models share a key only if they have the same file and the same `origin`."""
    contents = model.to_bytes(compress=False)  # saveRDS() compresses
    digest = hashlib.sha256(contents)
    digest.update(origin.encode())
    own_class = "bm_model" if isinstance(model, Model) else f"bm_{model.kind}"
    return {"bytes": bytearray(contents), "key": digest.hexdigest(), "classes": [own_class, "bm_stored"]}
