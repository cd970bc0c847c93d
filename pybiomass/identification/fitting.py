"""`fit_classifier`, and the checks that turn its arguments into a specification."""

from __future__ import annotations

from typing import Any

import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.arguments import check_device_and_encoder_dir
from pybiomass.deep.pretrained import ENCODERS
from pybiomass.errors import InputError, check_choice, check_not_given, listed, whole_number
from pybiomass.identification import frozen, trained
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.decisions import COMBINATIONS
from pybiomass.identification.labels import labelled_specimens
from pybiomass.identification.specification import ClassifierSpecification
from pybiomass.io.files import PathLike
from pybiomass.training.jobs import target_paths
from pybiomass.training.recipe import Job

METHODS = ("frozen", "cnn")


def fit_classifier(
    frames: pd.DataFrame,
    label: str = "taxon",
    *,
    method: str = "frozen",
    encoder: str | None = None,
    combine: str = "sum",
    max_frames: int | None = None,
    split: str | None = None,
    seed: int = 0,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    **training: Any,
) -> Classifier:
    """Learn to identify specimens from their frames.

    Parameters
    ----------
    frames
        A table with a row for each image, with `path`, `specimen` and the label. Specimens with no label, or one such
        as "unknown", are left out. Where it has `px_per_mm` or `area_mm2`, method "frozen" also uses each animal's true
        size, if that helps on held-out specimens.
    label
        The column to learn.
    method
        "frozen" fits a linear head on a pretrained encoder, in minutes on a laptop. "cnn" trains a network end to end,
        and needs the `train` extra.
    encoder
        For "frozen": "dinov2_small" (the default), "resnet18" or "efficientnet_b0". For "cnn": any of timm's networks,
        "efficientnet_b0" by default.
    combine
        How a specimen's frames decide: "sum" of their scores, or majority "vote".
    max_frames
        The most frames of one specimen that are used. They are taken evenly from each camera, and at least one from
        each. By default it is 8; "dinov2_small" takes 4, except of longer runs of oblong images with no plain margin.
    split
        A column, such as the individual or the site, whose specimens stay together when some are held out to tune the
        classifier and to measure its accuracy. The frames of one specimen always do.
    seed
        The same seed holds out the same specimens, and trains the same network.
    device
        Where the network runs: "auto", "cpu" or "cuda".
    encoder_dir
        A folder that holds the encoder's pretrained weights. By default they are downloaded, once.
    **training
        For "cnn" only. `epochs` (30), `batch_size` (32) and `learning_rate` (0.001, or 0.0001 with `start_from`) set
        the optimiser. `side` (128) is the input's width in pixels, and `head_layers` (1 or 2) the depth of the head.
        `augmentation` is "flips" (the default), "rotation", "photometric" or "none". `validation_share` (0.2) of the
        specimens is set aside to choose the epoch. `pretrained` says whether the encoder starts from pretrained
        weights, and `freeze` whether the head alone is trained. `start_from` is a trained classifier to fine-tune, or
        its file. `checkpoint` is a folder from which interrupted training resumes. `target` is a frames table of
        another device, with no need of labels, whose features are drawn towards these by a penalty on their maximum
        mean discrepancy, of weight `mmd_weight` (1).

    Returns
    -------
    A classifier, with `predict`, `tidy`, `glance`, `held_out` and `save`.

    Notes
    -----
    The accuracy in `tidy` and `glance` is too high if one individual appears as several specimens and `split` does not
    name it, or if each taxon was imaged in its own session, whose light or background can then be learnt in its place.
    It says nothing of another device: see `adapt`. An animal of a taxon that was not labelled still gets one of the
    known taxa, and `flag_unknown_taxon` catches only those that look different.

    Examples
    --------
    >>> frames = pb.read_frames("export")
    >>> classifier = pb.fit_classifier(frames, encoder="resnet18", max_frames=1)
    >>> classifier.glance()[["method", "encoder", "n_taxa"]]
       method   encoder  n_taxa
    0  frozen  resnet18       5
    >>> named = classifier.predict(frames)
    >>> named[["specimen", "pred_taxon"]].head(2)
      specimen pred_taxon
    0  sim0001        ...
    1  sim0002        ...
    """
    frames = views.image_table(frames)
    labelled = labelled_specimens(frames, label, split)
    specification = specify_classifier(
        frames,
        label,
        method=method,
        encoder=encoder,
        combine=combine,
        max_frames=max_frames,
        seed=seed,
        device=device,
        encoder_dir=encoder_dir,
        **training,
    )
    return specification.fit(labelled)


def specify_classifier(
    frames: pd.DataFrame,
    label: str,
    *,
    method: str = "frozen",
    encoder: str | None = None,
    combine: str = "sum",
    max_frames: int | None = None,
    seed: int = 0,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    start_from: Classifier | PathLike | None = None,
    checkpoint: PathLike | None = None,
    target: pd.DataFrame | None = None,
    **recipe_options: Any,
) -> ClassifierSpecification:
    """Check the arguments of `fit_classifier`, without reading an image. `frames` is from `views.image_table`."""
    check_choice("method", method, METHODS)
    check_choice("combine", combine, COMBINATIONS)
    frames_were_chosen = max_frames is not None
    max_frames = views.MAX_FRAMES if max_frames is None else whole_number("max_frames", max_frames, 1)
    seed = whole_number("seed", seed, 0)
    check_device_and_encoder_dir(device, encoder_dir)

    if method == "frozen":
        check_not_given(
            "with method='frozen'",
            start_from=start_from is not None,
            checkpoint=checkpoint is not None,
            target=target is not None,
        )
        if recipe_options:
            raise InputError(f"{listed(recipe_options)} is not an argument of `fit_classifier` with method='frozen'.")
        encoder = encoder or frozen.DEFAULT_ENCODER
        check_choice("encoder", encoder, ENCODERS)
        return frozen.FrozenSpecification(
            frames, label, combine, max_frames, encoder, seed, device, encoder_dir, frames_were_chosen
        )

    start = trained.open_start(start_from)
    job = Job(
        recipe=trained.checked_recipe(recipe_options, start, has_target=target is not None),
        encoder=trained.checked_encoder(encoder, start),
        seed=seed,
        device=device,
        encoder_dir=encoder_dir,
        checkpoint=checkpoint,
        start=None if start is None else start.network.graph,
        target=target_paths(target, max_frames),
    )
    return trained.TrainedSpecification(frames, label, combine, max_frames, job, start)
