"""The pretrained encoders: graphs that ship with pybiomass, filled with weights from Hugging Face or from a folder."""

from __future__ import annotations

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from pybiomass.errors import InputError, check_choice, optional
from pybiomass.io.files import PathLike, existing

ENCODERS = ("resnet18", "efficientnet_b0", "dinov2_small")
WEIGHTS_VARIABLE = "PYBIOMASS_WEIGHTS"
# A wheel has the graphs inside the package, and a clone has them beside it.
_GRAPHS = next(folder for folder in (parent / "models" for parent in Path(__file__).parents[1:3]) if folder.is_dir())


def read_card(name: str) -> dict[str, Any]:
    check_choice("encoder", name, ENCODERS)
    return json.loads((_GRAPHS / f"{name}.json").read_text())


def weights_file(source: str, name: str, folder: PathLike | None) -> Path:
    """`name`.safetensors in the user's folder if there is one, or else the hub's file, which is downloaded once."""
    if folder := folder or os.environ.get(WEIGHTS_VARIABLE):
        root = existing(folder, "encoder_dir")
        for file in (root / f"{name}.safetensors", root / name / "model.safetensors", root / "model.safetensors"):
            if file.is_file():
                return file
        raise InputError(
            f"'{root}' has no {name}.safetensors. Save model.safetensors from huggingface.co/{source} under that name."
        )
    hub = optional("huggingface_hub", "cpu")
    try:
        return Path(
            hub.try_to_load_from_cache(source, "model.safetensors") or hub.hf_hub_download(source, "model.safetensors")
        )
    except Exception as error:
        raise InputError(
            f"The weights of {name} could not be downloaded from huggingface.co/{source} ({type(error).__name__}). "
            "Without a "
            f"network, save its model.safetensors as {name}.safetensors in a folder, "
            f"and name that in `encoder_dir` or {WEIGHTS_VARIABLE}."
        ) from error


def encoder_graph(name: str, encoder_dir: PathLike | None) -> bytes:
    """The encoder's graph with its weights in it."""
    file = weights_file(read_card(name)["source"], name, encoder_dir)
    return _loaded(name, file, file.stat().st_mtime_ns)


@lru_cache(maxsize=3)
def _loaded(name: str, file: Path, changed: int) -> bytes:
    card, data = read_card(name), file.read_bytes()
    if hashlib.sha256(data).hexdigest() != card["weights"]["sha256"]:
        raise InputError(
            f"'{file}' is damaged, or is not the weights of {card['source']}: its checksum differs. Fetch it again."
        )
    onnx, tensors = optional("onnx", "cpu"), optional("safetensors.numpy", "cpu").load(data)
    model = onnx.load(_GRAPHS / f"{name}.onnx", load_external_data=False)
    for tensor in model.graph.initializer:
        if tensor.external_data:
            tensor.CopyFrom(onnx.numpy_helper.from_array(tensors[tensor.name.removeprefix("net.")], tensor.name))
    return model.SerializeToString()
