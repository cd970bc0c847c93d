"""The fields of a pasture model."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from pybiomass.storage.networks import NetworkFields


class KernelFields(TypedDict):
    training: np.ndarray  # (landmarks, features), standardised
    centre: np.ndarray
    scale: np.ndarray


class KernelHeadFields(TypedDict):
    image_kernel: KernelFields
    auxiliary_kernel: KernelFields
    auxiliary_weight: float
    mean_roots: np.ndarray  # this and the next two have a column for each component, and one for the total
    dual: np.ndarray
    errors: np.ndarray


class FrozenFields(TypedDict):
    method: Literal["frozen"]
    encoder: NetworkFields | None
    supplied: list[str]  # the columns that stand in for the encoder, where there is none
    head: KernelHeadFields


class TrainingFields(TypedDict):
    encoder: str
    epochs: int
    best_epoch: int
    export_error: float
    trained_on: str


class LoraFields(TypedDict):
    method: Literal["lora"]
    network: NetworkFields
    n_components: int
    training: TrainingFields


class AuxiliaryFields(TypedDict):
    means: dict[str, float]
    cover_from: str | None
    depth_from: str | None


class CorrectionFields(TypedDict):
    bias: np.ndarray
    threshold: np.ndarray
    occlusion: np.ndarray  # square, with zeros on its diagonal
    saturation: np.ndarray
    boost: np.ndarray


class PastureFields(TypedDict):
    components: list[str]
    sums: dict[str, list[str]]
    estimator: FrozenFields | LoraFields
    auxiliary: AuxiliaryFields
    correction: CorrectionFields | None
    correction_gain: float
    n_quadrats: int
    split: str | None
    held_out: pd.DataFrame  # image, component, pred_mean and observed


def from_format_1(old: dict[str, Any]) -> PastureFields:
    """Format 1 has everything under "parts", with what `glance` shows in "about"."""
    parts = old["parts"]
    about = parts["about"]
    components, sums = parts["targets"]
    return {
        "components": components,
        "sums": sums,
        "estimator": _estimator_from_format_1(parts, len(components)),
        "auxiliary": {
            "means": parts["auxiliary"],
            "cover_from": about.get("cover_from"),
            "depth_from": about.get("depth_from"),
        },
        "correction": _correction_from_format_1(parts["rule"], len(components)),
        "correction_gain": about["post_processing_gain"],
        "n_quadrats": about["n_obs"],
        "split": None if about["split"] == "none" else about["split"],
        "held_out": parts["checked"],
    }


def _estimator_from_format_1(parts: dict[str, Any], n_components: int) -> FrozenFields | LoraFields:
    about = parts["about"]
    if about["method"] == "frozen":
        head = _head_from_format_1(parts["head"])
        return {"method": "frozen", "encoder": parts["network"], "supplied": parts["supplied"], "head": head}
    training: TrainingFields = {
        "encoder": about["encoder"],
        "epochs": about["epochs"],
        "best_epoch": about["best_epoch"],
        "export_error": about["export_error"],
        "trained_on": about["trained_on"],
    }
    return {"method": "lora", "network": parts["network"], "n_components": n_components, "training": training}


def _head_from_format_1(old: list[Any]) -> KernelHeadFields:
    """Format 1 has the image features and the auxiliary ones side by side in the same arrays."""
    training, centre, scale, n_image_features, auxiliary_weight, mean_roots, dual, errors = old

    def kernel(columns: slice) -> KernelFields:
        return {"training": training[:, columns], "centre": centre[columns], "scale": scale[columns]}

    return {
        "image_kernel": kernel(slice(None, n_image_features)),
        "auxiliary_kernel": kernel(slice(n_image_features, None)),
        "auxiliary_weight": auxiliary_weight,
        "mean_roots": mean_roots,
        "dual": dual,
        "errors": errors,
    }


def _correction_from_format_1(constants: np.ndarray | None, k: int) -> CorrectionFields | None:
    """Format 1 has the constants for the k components in one vector, with unused ones on the occlusion's diagonal."""
    if constants is None:
        return None
    bias, threshold, occlusion, saturation, boost = np.split(constants, np.cumsum([k, k, k * k, 1]))
    return {
        "bias": bias,
        "threshold": threshold,
        "occlusion": occlusion.reshape(k, k) * (1 - np.eye(k)),
        "saturation": saturation,
        "boost": boost,
    }
