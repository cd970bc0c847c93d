"""The fields of a classifier."""

from __future__ import annotations

from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from pybiomass.storage.networks import (
    FamiliarFields,
    HeadFields,
    NetworkFields,
    Variants,
    familiar_from_format_1,
    head_from_format_1,
)


class TrainingFields(TypedDict):
    augmentation: str
    head_layers: int
    side: int
    epochs: int
    batch_size: int
    learning_rate: float
    validation_share: float
    pretrained: bool
    freeze: bool
    mmd_weight: float
    best_epoch: int
    n_target: int
    export_error: float
    trained_on: str


class OriginFields(TypedDict):
    method: str
    encoder: str
    label: str | None
    n_obs: int
    provider: str | None
    training: TrainingFields | None
    fine_tuned: bool
    n_adapted: int


class SizeFields(TypedDict):
    """The distributions of log area in mm², and how much they count beside the images."""

    taxa: list[str]
    centres: np.ndarray  # of each taxon
    spreads: np.ndarray
    overall_centre: float
    overall_spread: float
    sharpness: float  # the factor on the images' scores, for a specimen whose size is known
    weight: float  # the factor on the log likelihood of its size


class ClassifierFields(TypedDict):
    network: NetworkFields
    classes: list[str]
    combine: str
    max_frames: int
    origin: OriginFields
    variants: Variants
    head: HeadFields | None
    gives_probabilities: bool
    sharpness: float | None
    familiar: FamiliarFields | None
    validation: pd.DataFrame | None  # with `specimen`, `taxon`, `pred_taxon` and `confidence`
    size: NotRequired[SizeFields | None]  # for one that uses the animals' true size


def from_format_3(old: dict[str, Any]) -> dict[str, Any]:
    """Up to format 3, `variants` was the greatest number of copies of a frame."""
    names = {1: "plain", 2: "mirrored", 4: "all"}
    return old | {"variants": names[old["variants"]]}


def from_format_1(old: dict[str, Any]) -> ClassifierFields:
    """Format 1 kept every field under "parts", with the head and the familiar specimens as lists."""
    parts = old["parts"]
    return {
        "network": parts["network"],
        "classes": parts["classes"],
        "combine": parts["combine"],
        "max_frames": parts["max_frames"],
        "origin": _origin_from_format_1(parts["about"]),
        "variants": parts["variants"],
        "head": None if parts["head"] is None else head_from_format_1(parts["head"]),
        "gives_probabilities": parts["probabilities"],
        "sharpness": parts["sharpness"],
        "familiar": None if parts["familiar"] is None else familiar_from_format_1(parts["familiar"]),
        "validation": parts["checked"],
    }


def _origin_from_format_1(about: dict[str, Any]) -> OriginFields:
    return {
        "method": about["method"],
        "encoder": about["encoder"],
        "label": about.get("label"),
        "n_obs": about["n_obs"],
        "provider": about.get("provider"),
        "training": _training_from_format_1(about) if about["method"] == "cnn" else None,
        "fine_tuned": False,  # format 1 did not record it
        "n_adapted": about.get("n_adapted", 0),
    }


def _training_from_format_1(about: dict[str, Any]) -> TrainingFields:
    return {
        "augmentation": about["augmentation"],
        "head_layers": about["head_layers"],
        "side": about["side"],
        "epochs": about["epochs"],
        "batch_size": about["batch_size"],
        "learning_rate": about["learning_rate"],
        "validation_share": about["validation_share"],
        "pretrained": about["pretrained"],
        "freeze": about["freeze"],
        "mmd_weight": about["mmd_weight"],
        "best_epoch": about["best_epoch"],
        "n_target": about["n_target"],
        "export_error": about["export_error"],
        "trained_on": about["trained_on"],
    }
