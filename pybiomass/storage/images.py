"""The fields of the mass models that look at images."""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from pybiomass.storage.linear import ConditionFields, DefaultFields, default_from_format_1
from pybiomass.storage.networks import (
    FamiliarFields,
    HeadFields,
    NetworkFields,
    familiar_from_format_1,
    head_from_format_1,
)


class CalibrationFields(TypedDict):
    width: float
    scatter: float
    shared: float


class ImageFields(TypedDict):
    linear: DefaultFields
    encoder: str
    max_frames: int
    seed: int
    network: NetworkFields
    familiar: FamiliarFields
    trust: float
    calibration: CalibrationFields
    held_out: pd.DataFrame  # `row` of the linear model's table, and the log estimates `fitted` and `linear`
    provider: str


class FrozenFields(ImageFields):
    head: HeadFields
    specimens: list[str]
    features: np.ndarray  # a row for each of `specimens`
    feature_shift: np.ndarray | None  # towards another device


class TrainedFields(ImageFields):
    recipe: dict[str, Any]  # by the names of `fit`'s arguments
    history: pd.DataFrame
    n_target: int
    export_error: float
    trained_on: str
    least_mass: float
    log_bias: float
    validation_estimates: pd.DataFrame


class OwnNetworkFields(TypedDict):
    network: NetworkFields
    name: str
    output: str
    unit: str
    residual_sd: float | None
    max_frames: int
    conditions: ConditionFields


def frozen_from_format_1(old: dict[str, Any]) -> FrozenFields:
    extra = old["learnt"]["extra"]
    specimens, features, _ = extra["seen"]
    return {
        **_image_from_format_1(old),
        "head": head_from_format_1(extra["head"]),
        "specimens": specimens,
        "features": features,
        "feature_shift": extra.get("offset"),
    }


def trained_from_format_1(old: dict[str, Any]) -> TrainedFields:
    extra = old["learnt"]["extra"]
    return {
        **_image_from_format_1(old),
        "recipe": extra["recipe"],
        "history": extra["history"],
        "n_target": extra["n_target"],
        "export_error": extra["export_error"],
        "trained_on": extra["trained_on"],
        "least_mass": extra["floor"],
        "log_bias": extra["offset"],
        "validation_estimates": extra["predicted"],
    }


def own_network_from_format_1(old: dict[str, Any]) -> OwnNetworkFields:
    settings = old["settings"]
    return {
        "network": old["network"],
        "name": settings["name"],
        "output": settings["output"],
        "unit": settings["unit"],
        "residual_sd": settings["residual_sd"],
        "max_frames": settings["max_frames"],
        "conditions": old["conditions"],
    }


def _image_from_format_1(old: dict[str, Any]) -> ImageFields:
    settings = old["settings"]
    fitted = old["learnt"]
    linear = default_from_format_1(old["base"])
    linear["data"] = old["data"]  # the same table, with the column of `split`
    linear["roles"]["split"] = settings["split"]
    width, scatter, shared = fitted["calibration"]
    return {
        "linear": linear,
        "encoder": settings["encoder"],
        "max_frames": settings["max_frames"],
        "seed": settings["seed"],
        "network": fitted["network"],
        "familiar": familiar_from_format_1(fitted["familiar"]),
        "trust": fitted["trust"],
        "calibration": {"width": width, "scatter": scatter, "shared": shared},
        "held_out": fitted["checked"],
        "provider": fitted["provider"],
    }
