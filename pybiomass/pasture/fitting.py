"""Fitting and cross-validating pasture models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.deep.network import Network
from pybiomass.errors import (
    FitError,
    InputError,
    check_choice,
    check_columns,
    listed,
    optional,
    quietly,
    warn,
    whole_number,
)
from pybiomass.io.files import PathLike
from pybiomass.io.text import as_text, key
from pybiomass.measuring.flags import flag
from pybiomass.parallel import progress_bar
from pybiomass.pasture.canopy import PREFIXES
from pybiomass.pasture.correction import Pairs, best_rule, corrected, nested_gain
from pybiomass.pasture.features import SOURCES, measure_pasture
from pybiomass.pasture.head import KernelHead
from pybiomass.pasture.model import SUPPLIED, PastureModel
from pybiomass.pasture.targets import Targets
from pybiomass.stats.folds import assign_folds
from pybiomass.training.jobs import framing_for, train_network, training_summary, validation_rows
from pybiomass.training.recipe import Job, Recipe

LEAST_QUADRATS, MOST_QUADRATS = 20, 10_000
_GROUPS = ("date", "samplingdate", "site", "paddock", "farm", "state")
_LORA = {"side": 224, "batch_size": 8, "epochs": 15}
_LORA_OPTIONS = {*_LORA, "learning_rate", "validation_share", "augmentation", "pretrained", "checkpoint"}
Folds = Iterator[tuple[Pairs, Pairs]]


def fit_pasture(
    quadrats: pd.DataFrame,
    components: Sequence[str] | None = None,
    *,
    method: str = "frozen",
    encoder: str = "dinov2_small",
    split: str | None = None,
    post_process: bool = True,
    seed: int = 0,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    **training: Any,
) -> PastureModel:
    """Learn each component of a quadrat's dry matter from its photograph.

    Parameters
    ----------
    quadrats
        A table from `read_pasture` or `measure_pasture`. Columns named feature_1 and so on stand in for the encoder.
    components
        As for `read_pasture`.
    method
        "frozen" fits a head on a pretrained encoder. "lora" adapts the encoder too, and needs the `train` extra.
    encoder
        As for `fit`. For "lora", any of timm's vision transformers.
    split
        The column whose rows are held out together. By default the date, or else the site.
    post_process
        Whether to try corrections found by differential evolution. They are kept only if nested cross-validation shows
        a clear gain.
    seed, device, encoder_dir
        As for `fit`.
    **training
        For "lora": `side` (224), `epochs` (15), `batch_size` (8), `learning_rate`, `validation_share`, `augmentation`,
        `pretrained` and `checkpoint`, as for `fit`.

    Returns
    -------
    A model, with `predict`, `tidy`, `glance` and `save`. `report` takes it.
    """
    check_choice("method", method, ["frozen", "lora"])
    if unknown := set(training) - (_LORA_OPTIONS if method == "lora" else set()):
        raise InputError(f"{listed(sorted(unknown))} is not an argument of `fit_pasture` with method='{method}'.")
    seed, (table, targets) = whole_number("seed", seed, 0), _labelled(quadrats, components)
    supplied = [name for name in table if str(name).startswith(SUPPLIED) and method == "frozen"]
    names = [name for name in table if str(name).startswith(PREFIXES) and name not in SOURCES]
    means = {name: table[name].mean() for name in names if table[name].count() > len(table) / 2 and table[name].std()}
    about = {"method": method, "encoder": "supplied features" if supplied else encoder}
    about |= {name: table[name].iloc[0] for name in SOURCES if name in table and means}
    model = PastureModel(targets, None, supplied, means, about)
    if method == "frozen":
        model.network = None if supplied else Network.pretrained(encoder, False, None, device, encoder_dir)
        features = model.features_of(table)
        table, features = table[(seen := np.isfinite(features).all(axis=1))], features[seen]
    else:
        table = table[table["entropy_green"].notna()]
    if not LEAST_QUADRATS <= len(table) <= MOST_QUADRATS:
        raise FitError(
            f"It takes {LEAST_QUADRATS} to {MOST_QUADRATS:,} weighed quadrats with an image, not {len(table)}."
        )
    (split, groups), truth = groups_of(table, split), targets.values(table)
    if method == "frozen":
        held, parts, folds = _frozen(model, features, model.auxiliary_of(table), truth, groups, seed)
    else:
        checkpoint = training.pop("checkpoint", None)
        job = Job(Recipe.of(_LORA | training, "fit_pasture"), encoder, seed, device, encoder_dir, checkpoint)
        job = replace(job, robust_outputs=tuple("dead" in key(name) for name in targets.components))
        held, parts, folds = _lora(model, table, truth, groups, job)
    gain, clear = nested_gain(folds, targets, seed) if post_process else (np.nan, False)
    if clear:
        model.rule = best_rule((parts, truth[held]), targets, seed)
        parts = corrected(parts, model.rule)
    observed = targets.with_sums(truth[held]).ravel()
    model.checked = model.tabulate(table[held], parts).assign(observed=observed)
    model.about |= {"n_obs": len(table), "split": split or "none", "post_processing_gain": gain}
    return model


def _labelled(quadrats: pd.DataFrame, components: Sequence[str] | None) -> tuple[pd.DataFrame, Targets]:
    """The quadrats that can be fitted to, with their auxiliary features."""
    supplied = any(str(name).startswith(SUPPLIED) for name in getattr(quadrats, "columns", ()))
    check_columns(quadrats, ["image" if supplied and "path" not in quadrats else "path"], "`quadrats`")
    targets = Targets.of(quadrats, components)
    values = targets.values(quadrats)
    usable = (np.isfinite(values) & (values >= 0)).all(axis=1) & ~flag(quadrats, "flag_bad_mass")
    if (partly := ~usable & np.isfinite(values).any(axis=1)).any():
        warn(f"{partly.sum()} quadrats have a missing, negative or doubtful component, and are not fitted to.")
    table = quadrats[usable].reset_index(drop=True)
    return table if "cover_from" in table or supplied else measure_pasture(table), targets


def groups_of(table: pd.DataFrame, split: str | None) -> tuple[str | None, np.ndarray]:
    """The column that folds go by, and each row's group. Quadrats of one day look alike, so random folds flatter."""
    check_columns(table, filter(None, [split]))
    found = (name for word in _GROUPS for name in table if key(name) == word and table[name].nunique() >= 3)
    if (split := split or next(found, None)) is None:
        warn("There are not three dates or sites to hold out, so the accuracy and the intervals will be too good.")
        return None, np.arange(len(table))
    groups = pd.factorize(as_text(table[split]), use_na_sentinel=False)[0]
    if groups.max() < 1:
        raise InputError(f"Holding out by '{split}' needs at least two values of it.")
    return split, groups


def _folds(groups: np.ndarray, count: int, seed: int) -> Iterator[np.ndarray]:
    fold = assign_folds(groups, np.zeros(len(groups), int), min(count, len(set(groups))), seed)
    return (fold == number for number in range(fold.max() + 1))


def _frozen(
    model: PastureModel, features: np.ndarray, auxiliary: np.ndarray, truth: np.ndarray, groups: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, Folds]:
    """Fit the head. Return which rows have out-of-fold predictions, those predictions, and nested folds of them."""

    def nested() -> Folds:
        for test in _folds(groups, 5, seed):
            head = KernelHead.fit(features[~test], auxiliary[~test], truth[~test], groups[~test])
            yield (head.out_of_fold(truth[~test]), truth[~test]), (head(features[test], auxiliary[test]), truth[test])

    model.head = KernelHead.fit(features, auxiliary, truth, groups)
    return np.ones(len(truth), bool), model.head.out_of_fold(truth), nested()


def _lora(
    model: PastureModel, table: pd.DataFrame, truth: np.ndarray, groups: np.ndarray, job: Job
) -> tuple[np.ndarray, np.ndarray, Folds]:
    """As `_frozen`, for the trained network. Only the validation quadrats are out of fold."""
    framing = framing_for(job, False, None)
    optional("peft", "train")
    from pybiomass.training.pasture import PastureNet

    held = validation_rows(job, groups, np.zeros(len(groups), int))
    samples = model.samples_of(table)
    model.network, record = train_network(job, framing, samples, truth.astype(np.float32), held, PastureNet)
    kept = ("side", "epochs", "best_epoch", "export_error", "trained_on")
    model.about |= {name: value for name, value in training_summary(record).items() if name in kept}
    parts, own = model.components(table[held]), truth[held]
    folds = _folds(groups[held], 5, job.seed) if len(set(groups[held])) > 1 else iter(())
    return held, parts, (((parts[~test], own[~test]), (parts[test], own[test])) for test in folds)


def cross_validate_pasture(
    quadrats: pd.DataFrame,
    components: Sequence[str] | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    split: str | None = None,
    level: float = 0.95,
    **options: Any,
) -> pd.DataFrame:
    """Predict each weighed quadrat from a model fitted without its date or site.

    Parameters
    ----------
    quadrats, components, split
        As for `fit_pasture`.
    folds, seed, level
        As for `cross_validate`.
    **options
        Other arguments of `fit_pasture`.

    Returns
    -------
    What `predict` gives, with `fold` and `observed`. `pasture_metrics` scores it.
    """
    (table, targets), seed = _labelled(quadrats, components), whole_number("seed", seed, 0)
    (split, groups), parts = groups_of(table, split), []
    tests = list(_folds(groups, whole_number("folds", folds, 2), seed))
    with quietly(), progress_bar("Cross-validating", len(tests), "folds") as bar:
        for number, test in enumerate(tests, 1):
            model = fit_pasture(table[~test], components, split=split, seed=seed, **options)
            observed = targets.with_sums(targets.values(table[test])).ravel()
            parts.append(model.predict(table[test], level).assign(fold=number, observed=observed))
            bar.update()
    return pd.concat(parts, ignore_index=True)
