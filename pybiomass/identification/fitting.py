"""Fitting a classifier: a ridge head on frozen features, or a network trained end to end."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import PENALTIES, ridge_path
from pybiomass.deep.scores import fit_sharpness
from pybiomass.errors import FitError, InputError, check_choice, check_columns, listed, whole_number
from pybiomass.identification.classifier import Classifier
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text
from pybiomass.loading import opened
from pybiomass.stats.folds import assign_folds
from pybiomass.training.jobs import (
    framing_for,
    target_paths,
    train_network,
    training_summary,
    validation_rows,
    with_target,
)
from pybiomass.training.recipe import Job, Recipe

KNOWN_QUANTILE = 0.95
NO_LABEL = ("unknown", "unidentified", "unlabelled", "unlabeled")
_FOLDS = 5


def fit_classifier(
    frames: pd.DataFrame,
    label: str = "taxon",
    *,
    method: str = "frozen",
    encoder: str | None = None,
    combine: str = "sum",
    max_frames: int = views.MAX_FRAMES,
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
        A table with `path`, `specimen` and the label. Specimens with no label, or one such as "unknown", are left out.
    label
        The column to learn.
    method
        "frozen" fits a head on a pretrained encoder, in minutes on a laptop. "cnn" trains a network end to end, and
        needs the `train` extra.
    encoder
        For "frozen": "dinov2_small" (the default), "resnet18" or "efficientnet_b0". For "cnn": any of timm's networks,
        "efficientnet_b0" by default.
    combine
        How a specimen's frames decide: "sum" of their scores, or majority "vote".
    max_frames, split, seed, device, encoder_dir
        As for `fit`.
    **training
        For "cnn": `augmentation`, `head_layers`, `side`, `epochs`, `batch_size`, `learning_rate`, `validation_share`,
        `pretrained`, `start_from`, `freeze`, `checkpoint`, `target` and `mmd_weight`, as for `fit`.

    Returns
    -------
    A classifier, with `predict`, `tidy`, `glance` and `save`.
    """
    check_choice("method", method, ["frozen", "cnn"])
    check_choice("combine", combine, ["sum", "vote"])
    max_frames, seed = whole_number("max_frames", max_frames, 1), whole_number("seed", seed, 0)
    frames = views.image_table(frames)
    animals = labelled_specimens(frames, label, split)
    animals = animals[animals.index.isin(views.choose_views(animals["specimen"], frames, 1)["owner"])].reset_index(
        drop=True
    )
    codes, classes = pd.factorize(animals["taxon"], sort=True)
    if len(classes) < 2 or animals["unit"].nunique() < 4:
        raise FitError(
            f"Too few rows: a classifier needs images of 4 specimens in 2 or more values of '{label}', and there are "
            f"{animals['unit'].nunique()} in {len(classes)}."
        )
    follow, _, oblong = views.survey_views(views.choose_views(animals["specimen"], frames, 1))
    encoder = encoder or ("dinov2_small" if method == "frozen" else "efficientnet_b0")
    about = {"method": method, "encoder": encoder, "label": label, "n_obs": len(animals)}
    if method == "frozen":
        if training:
            raise InputError(f"{listed(training)} is not an argument of `fit_classifier` with method='frozen'.")
        network = Network.pretrained(encoder, follow, None, device, encoder_dir)
        blank = Classifier(network, list(classes), combine, max_frames, about, 4 if oblong and not follow else 2)
        return _frozen(blank, animals.assign(code=codes), frames, seed)
    checkpoint, target = training.pop("checkpoint", None), target_paths(training.pop("target", None), max_frames)
    start, fixed = opened(training.pop("start_from", None)), {"network": "single"}
    if start is not None:
        if not isinstance(start, Classifier) or start.about["method"] != "cnn":
            raise InputError("`start_from` must be a classifier that was fitted with method='cnn', or its file.")
        if unknown := set(classes) - set(start.classes):
            raise InputError(f"The classifier in `start_from` does not know {listed(sorted(unknown))}.")
        fixed |= {name: start.about[name] for name in ("head_layers", "side")}
        about["encoder"] = encoder = start.about["encoder"]
        classes, codes = start.classes, pd.Index(start.classes).get_indexer(animals["taxon"])
    recipe = Recipe.of({"learning_rate": 1e-4 if start else 1e-3} | training, "fit_classifier", fixed)
    job = Job(recipe, encoder, seed, device, encoder_dir, checkpoint, start and start.network.graph, target)
    framing = framing_for(job, follow, None)
    blank = Classifier(Network(start.network.framing if start else framing), list(classes), combine, max_frames, about)
    return _trained(blank, animals.assign(code=codes), frames, job)


def labels_of(table: pd.DataFrame, label: str) -> pd.Series:
    """A column of labels, missing where it says that the taxon is not known."""
    text = as_text(table[label])
    return text.mask(text.str.strip().str.lower().isin(["", *NO_LABEL]))


def labelled_specimens(frames: pd.DataFrame, label: str, split: str | None) -> pd.DataFrame:
    """`specimen`, `taxon` and `unit`: a code that the specimens which must stay together share."""
    check_columns(frames, filter(None, [label, split]), "The frames table")
    table = pd.DataFrame({"specimen": frames["specimen"], "taxon": labels_of(frames, label)})
    table["unit"] = as_text(frames[split]).fillna(frames["specimen"]) if split else frames["specimen"]
    table = table.dropna().drop_duplicates(ignore_index=True)
    if (twice := table["specimen"].duplicated()).any():
        columns = " or ".join(f"'{name}'" for name in (label, split) if name)
        raise InputError(f"The frames of {listed(table['specimen'][twice].unique())} differ in {columns}.")
    return table.assign(unit=pd.factorize(table["unit"], sort=True)[0])


def outputs_of(blank: Classifier, animals: pd.DataFrame, frames: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    parts, values = zip(*views.shown(blank.network, blank.views_of(animals["specimen"], frames)), strict=True)
    return pd.concat(parts, ignore_index=True), np.concatenate(values)


def _frozen(blank: Classifier, animals: pd.DataFrame, frames: pd.DataFrame, seed: int) -> Classifier:
    """Least squares on one-hot labels, each specimen counting alike. Cross-validation picks the penalty."""
    part, values = outputs_of(blank, animals, frames)
    own = animals.iloc[part["owner"].unique()]
    units, truth, local = own["unit"].to_numpy(), own["code"].to_numpy(), pd.factorize(part["owner"])[0]
    fold = assign_folds(units, truth, min(_FOLDS, len(set(units))), seed)
    targets, ones, weights = np.eye(len(blank.classes))[truth], np.ones((len(part), 1)), views.shares(part)
    scores = np.zeros((len(PENALTIES), *targets.shape))
    for number in range(fold.max() + 1):
        test = fold[local] == number
        heads = ridge_path(values[~test], ones[~test], targets[local][~test], weights[~test])
        for index, each in enumerate(heads(values[test], ones[test])):
            scores[index, fold == number] = blank.combined(part[test], each)
    best = int(np.argmin([fit_sharpness(each, truth)[1] for each in scores]))
    head = ridge_path(values, ones, targets[local], weights).at(best)
    return _finished(replace(blank, head=head), own, scores[best], views.specimen_means(part, values)[1], units)


def _trained(blank: Classifier, animals: pd.DataFrame, frames: pd.DataFrame, job: Job) -> Classifier:
    units, truth = animals["unit"].to_numpy(), animals["code"].to_numpy()
    aside, chosen = validation_rows(job, units, truth), blank.views_of(animals["specimen"], frames)
    aside &= np.isin(truth, truth[~aside])  # a taxon's only specimen is trained on
    owner, samples = chosen["owner"], views.plain_samples(chosen)
    job = replace(job, classes=len(blank.classes))
    network, record = train_network(job, blank.network.framing, samples, truth[owner], aside[owner])
    summary = {name: value for name, value in training_summary(record).items() if name not in ("network", "loss")}
    model = replace(blank, network=network, about=blank.about | summary)
    part, values = outputs_of(model, animals, frames)
    scores, features = model.frame_scores(values)
    owners, features = views.specimen_means(part, features)
    held = model.combined(part, scores)[aside[owners]]
    features, units = with_target(network, job, samples[0], features, units[owners])
    return _finished(model, animals.iloc[owners[aside[owners]]], held, features, units)


def _finished(
    model: Classifier, checked: pd.DataFrame, scores: np.ndarray, features: np.ndarray, units: np.ndarray
) -> Classifier:
    """With the confidence calibrated on the held-out `scores` of `checked`, and a sense of what is familiar."""
    model.sharpness = fit_sharpness(scores, checked["code"].to_numpy())[0]
    model.familiar = Familiar.learn(features, units, KNOWN_QUANTILE)
    taxon, confidence = model.decided(scores)
    model.checked = checked[["specimen", "taxon"]].assign(pred_taxon=pd.array(taxon, "str"), confidence=confidence)
    model.checked = model.checked.reset_index(drop=True)
    model.about["provider"] = model.network.session.provider
    return model
