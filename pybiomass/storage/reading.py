"""From a model file of any released format to today's fields."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pybiomass.errors import BiomassError, InputError
from pybiomass.io.archive import unpack
from pybiomass.io.files import PathLike, existing
from pybiomass.storage import classifier, images, linear, pasture

_FROM_FORMAT_1: dict[str, Callable[[dict[str, Any]], Mapping[str, Any]]] = {
    "formula": linear.formula_from_format_1,
    "specimens": linear.default_from_format_1,
    "deep": images.frozen_from_format_1,
    "cnn": images.trained_from_format_1,
    "onnx": images.own_network_from_format_1,
    "classifier": classifier.from_format_1,
    "pasture": pasture.from_format_1,
}


def read_model_file[Built](path: PathLike, build: Callable[[Any], Built]) -> Built:
    """What `build` makes of the fields in a file. They include `kind`."""
    file = existing(path)
    if file.is_dir():
        raise InputError(f"'{file}' is a folder, not a model file.")
    return read_model_bytes(file.read_bytes(), f"'{file}'", build)


def read_model_bytes[Built](contents: bytes, name: str, build: Callable[[Any], Built]) -> Built:
    """What `build` makes of the fields in a file's contents. `name` stands for the file in messages."""
    version, fields = unpack(contents, name)
    try:
        if version == 1:
            fields = _from_format_1(fields)
        if version <= 2:
            fields = _from_format_2(fields)
        if version <= 3 and fields["kind"] == "classifier":
            fields = classifier.from_format_3(fields)
        return build(fields)
    except (BiomassError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{name} is damaged: its parts do not fit together ({error}).") from error


def _from_format_2(old: dict[str, Any]) -> dict[str, Any]:
    if old["kind"] == "recalibrated":
        return old | {"base": _from_format_2(old["base"])}
    if old["kind"] == "formula":
        return linear.formula_from_format_2(old)
    if old["kind"] == "equations":
        return linear.equations_from_format_2(old)
    return old


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    kind = old["kind"]
    if kind == "recalibrated":
        return old | {"base": _from_format_1(old["base"]), "by_group": False}
    if kind == "equations":
        return old
    return {**_FROM_FORMAT_1[kind](old), "kind": kind}
