"""Opening a saved model of any kind."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

from pybiomass.deep.runtime import DEVICES
from pybiomass.errors import check_choice
from pybiomass.io.files import PathLike
from pybiomass.mass.recalibrated import Recalibrated
from pybiomass.storage.reading import read_model_bytes, read_model_file
from pybiomass.storage.stored import Stored

# Each kind's class is imported when such a file is opened, so that a linear model loads no image library.
KINDS = {
    "formula": "pybiomass.mass.formula.FormulaModel",
    "specimens": "pybiomass.mass.default.DefaultModel",
    "equations": "pybiomass.mass.equations.model.EquationModel",
    "recalibrated": "pybiomass.mass.recalibrated.Recalibrated",
    "deep": "pybiomass.mass.images.frozen.DeepModel",
    "cnn": "pybiomass.mass.images.trained.CnnModel",
    "onnx": "pybiomass.mass.images.own_network.OnnxModel",
    "classifier": "pybiomass.identification.classifier.Classifier",
    "pasture": "pybiomass.pasture.model.PastureModel",
}


def load(path: PathLike, device: str = "auto", encoder_dir: PathLike | None = None) -> Stored:
    """Open a model saved from Python or R.

    Files of every earlier release open too. No code in the file is run.

    Parameters
    ----------
    path
        The model file.
    device
        Where its network runs, if it has one: "auto", "cpu" or "cuda".
    encoder_dir
        A folder that holds its encoder's pretrained weights, which are not in the file. By default they are downloaded.

    Returns
    -------
    The mass model, classifier or pasture model that was saved.
    """
    check_choice("device", device, DEVICES)
    return read_model_file(path, _build).on_device(device, encoder_dir)


def opened(given: Any, device: str = "auto", encoder_dir: PathLike | None = None) -> Any:
    """`given`, or the model in it if it is a path."""
    if isinstance(given, str | os.PathLike):
        return load(given, device, encoder_dir)
    return given


def from_bytes(contents: bytes, name: str = "The saved model") -> Stored:
    """The model in a file's contents. That is how R holds one."""
    return read_model_bytes(contents, name, _build)


def _build(fields: Any) -> Any:
    if fields["kind"] == Recalibrated.kind:
        return Recalibrated.from_fields(fields, base=_build(fields["base"]))
    module, _, class_name = KINDS[fields["kind"]].rpartition(".")
    return getattr(import_module(module), class_name).from_fields(fields)
