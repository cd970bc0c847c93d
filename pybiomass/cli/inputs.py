"""The arguments that name a table or a model, and how each is read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pybiomass as pb
from pybiomass.cli.definitions import InputFile
from pybiomass.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from pybiomass.storage.stored import Stored

_LOAD_ARGUMENTS = ("device", "encoder_dir")


def table(parameter: str, help: str) -> InputFile:
    """The positional argument `table`, for a function that calls it `parameter`."""
    return InputFile("table", help, parameter=parameter, read=_read_table)


def frames_table(flag: str, help: str) -> InputFile:
    return InputFile(flag, help, read=_read_frames_table)


def _read_table(path: str) -> pd.DataFrame:
    return pb.read_table(path)


def _read_frames_table(path: str) -> pd.DataFrame:
    """A frames table with its images' paths resolved, or the frames of a folder."""
    from pybiomass.io.exports.frames import list_frames  # deferred: it loads pandas

    return list_frames(path)


def _read_measured_frames(path: str) -> pd.DataFrame:
    return pb.read_frames(path)


def _read_quadrats(path: str, components: list[str] | None = None) -> pd.DataFrame:
    return pb.read_pasture(path, components)


def _load_any_model(path: str, **where: Any) -> Stored:
    return pb.load(path, **where)


def _load_mass_model(path: str, **where: Any) -> Stored:
    return _load_as("mass model", path, **where)


def _load_classifier(path: str, **where: Any) -> Stored:
    return _load_as("classifier", path, **where)


def _load_pasture_model(path: str, **where: Any) -> Stored:
    return _load_as("pasture model", path, **where)


def _load_as(needed: str, path: str, **where: Any) -> Stored:
    model = pb.load(path, **where)
    held = kind_in_words(model)
    if held != needed:
        raise InputError(f"'{path}' holds a {held}, and this command needs a {needed}.")
    return model


def kind_in_words(model: Stored) -> str:
    """What messages call it: a mass model, a classifier or a pasture model."""
    if isinstance(model, pb.Model):
        return "mass model"
    if model.kind == "pasture":
        return "pasture model"
    return "classifier"


EXPORT = InputFile(
    "export", "an export folder, a folder of images, or a table; or several", parameter="source", several=True
)
SPECIMENS = table("specimens", "a specimens table, from 'summarize'")
ANY_TABLE = table("data", "a specimens table, or any table")

FRAMES = frames_table("frames", "a frames table, from 'measure' or 'read-frames'")
OPTIONAL_FRAMES = frames_table("--frames", "the frames table")
MEASURED_FRAMES = InputFile("frames", FRAMES.help, read=_read_measured_frames)

QUADRATS = InputFile(
    "quadrats", "a table of quadrat photographs, long or wide", read=_read_quadrats, read_with=["components"]
)

ANY_MODEL = InputFile("model", "a model file", read=_load_any_model, read_with=_LOAD_ARGUMENTS)
MASS_MODEL = InputFile("model", "a mass model's file", read=_load_mass_model, read_with=_LOAD_ARGUMENTS)
PASTURE_MODEL = InputFile("model", "a pasture model's file", read=_load_pasture_model, read_with=_LOAD_ARGUMENTS)
CLASSIFIER = InputFile("classifier", "a classifier's file", read=_load_classifier, read_with=_LOAD_ARGUMENTS)
OPTIONAL_CLASSIFIER = InputFile("--classifier", "the classifier that identified the animals", read=_load_classifier)
