"""Cross-validation and learning curves of mass models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, check_choice, check_not_given, warn
from pybiomass.evaluation.curve import scores_by_size, summarize_curve, training_sizes
from pybiomass.evaluation.folds import FOLDS, make_folds, with_estimates
from pybiomass.evaluation.loop import predict_held_out
from pybiomass.io.factors import with_levels
from pybiomass.mass.impossible import impossible_message
from pybiomass.mass.model import MassSpecification, Model
from pybiomass.mass.options import IMAGE_METHODS, Options
from pybiomass.mass.places import HELD_OUT_COLUMN
from pybiomass.mass.specifying import WEIGHTS_COLUMN, specify
from pybiomass.mass.taxa import ranks_above
from pybiomass.stats.folds import Folds
from pybiomass.stats.scores import accuracy

type Predict = Callable[[Model, pd.DataFrame], pd.DataFrame]

_SMALLEST_SIZE = 10  # of a learning curve, by default


def cross_validate(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    folds: int = FOLDS,
    seed: int = 0,
    split: str | None = None,
    stratify: str | None = None,
    leave_out: str | None = None,
    level: float = 0.95,
    frames: pd.DataFrame | None = None,
    identify: bool = False,
    per_frame: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Estimate each weighed row from a model fitted without it.

    Parameters
    ----------
    data
        A specimens table with weights, or with `formula` any table that has the formula's columns.
    formula
        A formula in lme4's notation. With none, the default model is tried.
    folds
        The number of folds.
    seed
        The same seed gives the same folds.
    split
        A column whose rows stay together in one fold, such as the individual or the site. Rows of one `specimen`, and
        of one batch, always do.
    stratify
        A column whose values are spread evenly over the folds; the model's taxon by default.
    leave_out
        A column, such as "taxon", each of whose values is left out in turn, in place of random folds. A batch that has
        a member among those left out is not fitted to in that turn.
    level
        The coverage of the intervals.
    frames
        The frames table, for method="deep" or "cnn", `identify` or `per_frame`.
    identify
        Whether each row is also identified from `frames`, by a classifier fitted without it, and estimated as the taxon
        that it was taken for. That adds `pred_taxon`, `confidence` and `flag_unknown_taxon`.
    per_frame
        Whether each animal is estimated from the median frame of each camera, in place of its mean size.
    **options
        Other arguments of `fit`.

    Returns
    -------
    `data` with `fold`, `split_unit` (a code for the rows that stayed together), the weight as `observed`, and the
    estimates `pred_median`, `pred_mean`, `pred_lower` and `pred_upper` with their flags. Rows that were not weighed
    have no estimate. `metrics` scores it.

    Notes
    -----
    Random folds show the error for more animals like these. If one individual has several rows and is not named in
    `split`, the error looks far smaller than it is. For a new taxon or site, use `leave_out`.

    Examples
    --------
    >>> specimens = pb.summarize(pb.read_frames("export"), "export/weights.csv")
    >>> held_out = pb.cross_validate(specimens, folds=4)
    >>> sorted(held_out["fold"].dropna().unique().tolist())
    [1, 2, 3, 4]
    """
    check_between("level", level, 0, 1)
    check_choice("identify", identify, [True, False])
    classifier_options = {name: options[name] for name in ("device", "encoder_dir") if identify and name in options}
    if options.get("method") not in IMAGE_METHODS:
        options = {name: value for name, value in options.items() if name not in classifier_options}
    specification, table = _specify(data, formula, split, frames, identify or per_frame, options)
    dealt = make_folds(specification.roles, table, folds, seed, stratify, leave_out)
    predict = predictor(specification, level, frames, per_frame)
    if identify:
        held_out = _identified_and_estimated(specification, table, dealt, predict, frames, **classifier_options)
    else:
        held_out = estimate_held_out(specification, table, dealt, predict)
    return held_out.drop(columns=WEIGHTS_COLUMN, errors="ignore")


def _specify(
    data: pd.DataFrame,
    formula: str | None,
    split: str | None,
    frames: pd.DataFrame | None,
    frames_have_other_use: bool,
    options: dict[str, Any],
) -> tuple[MassSpecification, pd.DataFrame]:
    if options.get("method") not in IMAGE_METHODS:
        check_not_given(
            "to a model that looks at no images, unless you give per_frame=True to estimate each frame",
            frames=frames is not None and not frames_have_other_use,
        )
        frames = None
    specification, table = specify(data, Options.of({"formula": formula, "split": split, "frames": frames, **options}))
    left_out = specification.left_out(table)
    if len(left_out.rows):
        warn(impossible_message(left_out.table(table, specification.roles.weighings(table), left_out=True)))
    return specification, table


def predictor(
    specification: MassSpecification, level: float = 0.95, frames: pd.DataFrame | None = None, per_frame: bool = False
) -> Predict:
    """How each fold's model estimates its held-out rows."""
    check_choice("per_frame", per_frame, [True, False])

    def predict(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(**{HELD_OUT_COLUMN: True})
        if per_frame:
            return model.predict(rows, level, frames, per_frame=True)
        return specification.predict(model, rows, level)

    return predict


def estimate_held_out(
    specification: MassSpecification, table: pd.DataFrame, folds: Folds, predict: Predict | None = None
) -> pd.DataFrame:
    """The table of `cross_validate`."""
    estimates = predict_held_out(specification, table, folds, predict or predictor(specification))
    held_out = with_estimates(specification.roles, table, folds.unit, estimates)
    held_out["observed"] = held_out["observed"].mask(specification.left_out(table).mask(len(table)))
    return held_out


def _identified_and_estimated(
    specification: MassSpecification,
    table: pd.DataFrame,
    folds: Folds,
    predict: Predict,
    frames: pd.DataFrame | None,
    device: str = "auto",
    encoder_dir: Any = None,
) -> pd.DataFrame:
    from pybiomass.deep.views import image_table  # these load the image libraries
    from pybiomass.evaluation.classifiers import identify_held_out

    taxon = specification.roles.taxon
    if taxon is None:
        raise InputError("`identify` needs a column of taxa to learn from. Name it in `taxon`.")
    identified = identify_held_out(table, image_table(frames, table), folds, taxon, device, encoder_dir)
    predicted_taxa = identified["pred_taxon"].reset_index(drop=True)

    def predict_as_identified(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
        without_ranks = rows.drop(columns=ranks_above(table, taxon))  # they would give the true taxon away
        return predict(model, without_ranks.assign(**{taxon: predicted_taxa[rows.index]}))

    held_out = estimate_held_out(specification, table, folds, predict_as_identified)
    identified["pred_taxon"] = with_levels(identified["pred_taxon"], table[taxon])
    return held_out.assign(**{name: identified[name].array for name in identified})


def learning_curve(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    sizes: Sequence[int] | None = None,
    repeats: int = 20,
    seed: int = 0,
    split: str | None = None,
    frames: pd.DataFrame | None = None,
    per_frame: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Find the error against the number of weighed animals: how many must be weighed?

    Each repeat sets a fifth of the weighed animals aside, and fits to ever more of the rest, in the taxa's proportions.

    Parameters
    ----------
    data
        A specimens table with weights, or with `formula` any table that has the formula's columns.
    formula
        A formula in lme4's notation. With none, the default model is tried.
    sizes
        The numbers of weighed animals to try. A batch, or a value of `split`, counts as one. By default, six from 10 up
        to four fifths of those at hand.
    repeats
        The number of random splits.
    seed
        The same seed gives the same splits.
    split
        A column whose rows stay together, such as the individual.
    frames
        The frames table, for method="deep" or "cnn", or for `per_frame`.
    per_frame
        Whether each animal is estimated from the median frame of each camera, in place of its mean size.
    **options
        Other arguments of `fit`.

    Returns
    -------
    A data frame with a row for each `n_weighed`: the number of fits that succeeded, `n_fits`; the median over the
    repeats of `mdape`, `mae` and `total_error`, each with its 10th and 90th percentiles as `_low` and `_high`; and the
    mean `coverage`.

    Notes
    -----
    `total_error` is that of the fifth that was set aside, so it includes the chance error of those few animals, which
    averages out in a large sample.
    """
    specification, table = _specify(data, formula, split, frames, per_frame, options)
    table = table[~specification.left_out(table).mask(len(table))]
    checked_sizes = training_sizes(specification.units(table), sizes, _SMALLEST_SIZE)
    score = partial(_score, predictor(specification, frames=frames, per_frame=per_frame))
    scores = scores_by_size(specification, table, score, checked_sizes, repeats, seed)
    return summarize_curve(scores, checked_sizes, "n_weighed", ["mdape", "mae", "total_error"], ["coverage"])


def _score(predict: Predict, model: Model, test: pd.DataFrame) -> dict[str, float]:
    scored = predict(model, test).assign(truth=model.roles.weighings(test).own).dropna(subset=["truth", "pred_median"])
    if scored.empty:
        return {}
    truth = scored["truth"].to_numpy()
    covered = scored["truth"].between(scored["pred_lower"], scored["pred_upper"]).to_numpy()
    scores = accuracy(truth, scored["pred_median"].to_numpy(), scored["pred_mean"].to_numpy(), covered)
    return {
        "mdape": float(scores["mdape"]),
        "mae": float(scores["mae"]),
        "total_error": float(np.abs(scores["total_bias"])),
        "coverage": float(scores["coverage"]),
    }
