"""Fitting a model, and opening a saved one."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import pandas as pd

from pybiomass.deep.runtime import DEVICES
from pybiomass.errors import InputError, check_choice, check_columns, listed, whole_number
from pybiomass.io.files import PathLike
from pybiomass.mass.default import SpecimenModel
from pybiomass.mass.formula import FormulaModel
from pybiomass.mass.linear import Settings
from pybiomass.mass.model import Model, find_conditions
from pybiomass.stats.formula import parse_formula

IMAGE_METHODS = ("deep", "cnn")


def fit(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    method: str | None = None,
    by: str | None = None,
    speed: bool | None = None,
    reml: bool = True,
    robust: bool = False,
    batch: str | None = None,
    censored: str | None = None,
    mass_type: str | None = None,
    ethanol_pct: float | None = None,
    frames: pd.DataFrame | None = None,
    encoder: str | None = None,
    max_frames: int = 8,
    split: str | None = None,
    seed: int = 0,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    **training: Any,
) -> Model:
    """Fit a mass model to the weighed rows of a table.

    With no formula, log mass is fitted to log area and, where there is a sign of it, log speed: by partial pooling if
    there are at least three taxa, and by OLS otherwise. `glance()` says which, and why.

    Parameters
    ----------
    data
        A specimens table, or with `formula` any table. Rows with missing values are counted and left out.
    formula
        A formula in lme4's notation, such as "log(mass_mg) ~ log(length_mm) + (log(length_mm) | taxon)".
    method
        "ols" or "mixed"; by default the table or the formula decides. "deep" corrects the default model from the
        images, with a pretrained network. "cnn" trains the main paper's network, and needs the `train` extra.
    by
        The column of groups: one line for each under "ols", the random effects' group under "mixed".
    speed
        Whether to use the sinking speed. By default it is used if enough weighed animals have one.
    reml
        Whether a mixed model is fitted by REML, or by maximum likelihood.
    robust
        Whether to limit the pull of outliers, by Huber's method.
    batch
        A column that names the batch of rows weighed together; their response holds the batch's total. A specimens
        table's batches are used without it.
    censored
        A true-or-false column that marks the rows whose response is an upper limit. A specimens table's limits are
        used without it.
    mass_type
        "dry", "ash-free" or "wet". It is recorded, and rows whose `mass_type` differs are flagged.
    ethanol_pct
        The strength of the ethanol. It is recorded, and rows whose `ethanol_pct` differs are flagged.
    frames
        The frames table, for "deep" and "cnn". Like the arguments below, it is for those two methods alone.
    encoder
        For "deep": "efficientnet_b0" (the default), "resnet18" or "dinov2_small". For "cnn": any of timm's networks,
        "resnet18" by default.
    max_frames
        How many frames of each specimen the network sees, evenly spaced within each camera.
    split
        A column whose rows stay together when specimens are held out, such as the individual.
    seed
        The same seed holds out the same specimens.
    device
        "auto", "cpu" or "cuda".
    encoder_dir
        A folder that holds the encoder's weights, as resnet18.safetensors and so on. By default they are downloaded
        from Hugging Face, once.
    **training
        For "cnn". `network`: "metadata", "single" or "multi". `loss`: "log_l1", "log_l2", "log_percentage", "l1", "l2"
        or "percentage". `augmentation`: "flips", "rotation", "photometric" or "none". `head_layers`: 1 or 2. `side`
        (128), `epochs` (30), `batch_size` (32), `learning_rate` (0.0003), `validation_share` (0.2) and `pretrained`.
        `start_from`: a model, or its file, to fine-tune; `freeze` trains only the head. `checkpoint`: a folder, from
        which the same call resumes after an interruption. `target`: a frames table from another device, whose features
        are drawn towards these by an MMD loss of weight `mmd_weight` (1).

    Returns
    -------
    A model. A fit that fails is an error; a singular one is usable, and `glance()` says that it is singular.
    """
    given = {name: value for name, value in locals().items() if name != "training"}
    model = planned(**given, **training)
    if model.needs_frames:
        model.finish()
    return model


def planned(data: pd.DataFrame, formula: str | None = None, **given: Any) -> Model:
    """What `fit` returns, except that an image model has yet to learn. Cross-validation needs only its refits."""
    check_columns(data, [])
    defaults = fit.__kwdefaults__ or {}
    training, o = {name: given[name] for name in given.keys() - defaults}, SimpleNamespace(**defaults | given)
    check_choice("method", o.method, [None, "ols", "mixed", *IMAGE_METHODS])
    for name in ("reml", "robust", *["speed"] * (o.speed is not None)):
        check_choice(name, getattr(o, name), [True, False])
    if not isinstance(o.by, str | None):
        raise InputError(f"`by` must be the name of one column, not {o.by!r}.")
    if training and o.method != "cnn":
        raise InputError(f"{listed(sorted(training))} is not an argument of `fit` with method={o.method!r}.")
    if o.method not in IMAGE_METHODS:
        if o.encoder is not None:
            raise InputError("`encoder` is for method='deep' or 'cnn'. Give one of those too.")
        return _linear(data, formula, o.method, o)
    if formula is not None:
        raise InputError(f"method='{o.method}' builds on the default area-and-speed model, and takes no formula.")
    from pybiomass.deep.views import as_specimens
    from pybiomass.mass.images.frozen import DeepModel
    from pybiomass.mass.images.model import ImageSettings
    from pybiomass.mass.images.trained import CnnModel

    check_choice("device", o.device, DEVICES)
    data, frames = as_specimens(data, o.frames)
    most, seed = whole_number("max_frames", o.max_frames, 1), whole_number("seed", o.seed, 0)
    encoder = o.encoder or ("resnet18" if o.method == "cnn" else "efficientnet_b0")
    settings, base = ImageSettings(encoder, most, o.split, seed), _linear(data, None, None, o)
    assert isinstance(base, SpecimenModel)
    arguments = base, data, frames, settings, o.device, o.encoder_dir
    return CnnModel.plan(*arguments, training) if o.method == "cnn" else DeepModel.plan(*arguments)


def _linear(data: pd.DataFrame, formula: str | None, method: str | None, o: SimpleNamespace) -> Model:
    in_pixels = formula is None or any("px" in name for name in parse_formula(formula).predictor_columns)
    conditions = find_conditions(
        data if in_pixels else data.drop(columns="px_per_mm", errors="ignore"), o.mass_type, o.ethanol_pct
    )
    settings = Settings(formula, method, o.by, o.speed, bool(o.reml), bool(o.robust), o.batch, o.censored)
    return (SpecimenModel if formula is None else FormulaModel)(data, settings, conditions)
