"""Cross-validation and the learning curve of pasture models."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_between, whole_number
from pybiomass.evaluation.curve import TEST_FOLDS, scores_by_size, summarize_curve, training_sizes
from pybiomass.evaluation.loop import predict_held_out
from pybiomass.pasture.fitting import specify_pasture
from pybiomass.pasture.model import PastureModel
from pybiomass.pasture.quadrats import long_observed
from pybiomass.pasture.scores import weighted_scores
from pybiomass.pasture.specification import LEAST_QUADRATS
from pybiomass.stats.folds import Units, at_most_folds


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
    quadrats
        A table from `read_pasture` or `measure_pasture`, with `path`, a column for each component, and preferably a
        date or site. With supplied features (feature_1 and so on), `image` will do in place of `path`.
    components
        The columns that add up to the total. By default, those that end in a unit of mass, such as green_g, less a
        total and GDM (green plus clover).
    folds
        The number of folds. Where there are fewer dates or sites, each is a fold.
    seed
        The seed of the folds and of each fit.
    split
        The column whose rows are held out together. By default the date, or else the site.
    level
        The coverage of the intervals.
    **options
        Other arguments of `fit_pasture`, such as `method`, `encoder` and `post_process`.

    Returns
    -------
    A data frame with a row for each weighed `image` and each `component`, the sums included: `pred_mean`, `pred_lower`,
    `pred_upper`, the `provider` that ran the network if there is one, `flag_no_estimate`, the `fold` and the `observed`
    mass. `pasture_metrics` scores it.

    Notes
    -----
    Holding out dates says how well the model does on another day at these sites. To ask about another site, name that
    column in `split`. With no date or site, single quadrats are held out, which flatters the model. With few
    dates, the scores depend much on which of them share a fold, so try more than one `seed`.
    """
    check_between("level", level, 0, 1)
    n_folds = whole_number("folds", folds, 2)
    specification = specify_pasture(quadrats, components, split=split, seed=seed, **options)
    table = specification.prepared(quadrats)
    assigned = at_most_folds(specification.units(table), n_folds, specification.seed)

    held_out = predict_held_out(specification, table, assigned, partial(_predicted_and_observed, level=level))
    held_out["observed"] = held_out.pop("observed")  # it comes last, after `fold`
    return held_out.reset_index(drop=True)


def pasture_curve(
    quadrats: pd.DataFrame,
    components: Sequence[str] | None = None,
    *,
    sizes: Sequence[int] | None = None,
    repeats: int = 5,
    seed: int = 0,
    split: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Show how many quadrats must be cut and weighed: the accuracy of models fitted to ever more dates or sites.

    Each repeat sets a fifth of the dates or sites aside, fits to ever more of the rest, and scores each model on that
    fifth.

    Parameters
    ----------
    quadrats
        A table from `read_pasture` or `measure_pasture`, with `path`, a column for each component, and at least five
        dates or sites. With supplied features (feature_1 and so on), `image` will do in place of `path`.
    components
        The columns that add up to the total. By default, those that end in a unit of mass, such as green_g, less a
        total and GDM (green plus clover).
    sizes
        The numbers of dates or sites to fit to. By default up to six, from the fewest that are sure to hold the 20
        quadrats that a fit takes, to four fifths of all.
    repeats
        How many times to draw the dates or sites afresh.
    seed
        The seed of those draws and of each fit.
    split
        The column whose rows are held out together, and whose values `sizes` counts. By default the date, or else the
        site. With neither, each quadrat counts as one.
    **options
        Other arguments of `fit_pasture`, such as `method`, `encoder` and `post_process`.

    Returns
    -------
    A data frame with a row for each size: `n_quadrats`, the mean number of quadrats fitted to; `n_groups`, the number
    of dates or sites; and `n_fits`, the number of repeats in which a model could be fitted. `r_squared` and `mae` are
    the medians of the weighted scores of `pasture_metrics`. Each has its 10th and 90th percentiles over the repeats, as
    `r_squared_low`, `r_squared_high`, `mae_low` and `mae_high`.

    Notes
    -----
    The curve adds whole dates or sites, so it does not say what more quadrats from the same ones would give, which is
    usually less. Where the fifth that is set aside is only one or two dates, its masses vary little, and `r_squared` is
    lower and less steady than that of `cross_validate_pasture`; `mae` is then the better guide.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> quadrats = pd.DataFrame(rng.normal(size=(100, 10))).add_prefix("feature_")
    >>> quadrats["image"] = range(100)
    >>> quadrats["site"] = quadrats["image"] % 10
    >>> quadrats["green_g"] = (6 + quadrats["feature_1"] + rng.normal(0, 0.3, 100)) ** 2
    >>> curve = pb.pasture_curve(quadrats, sizes=[2, 4, 8], post_process=False)
    >>> curve[["n_quadrats", "n_groups", "n_fits", "mae"]].round(1)
       n_quadrats  n_groups  n_fits  mae
    0        20.0         2       5  4.4
    1        40.0         4       5  3.6
    2        80.0         8       5  3.6
    """
    repeats = whole_number("repeats", repeats, 1)
    specification = specify_pasture(quadrats, components, split=split, seed=seed, **options)
    table = specification.usable(specification.prepared(quadrats))
    units = specification.units(table)
    if units.count < TEST_FOLDS:
        raise InputError(
            f"Too few rows: a learning curve sets aside one in {TEST_FOLDS} of the dates or sites, so it needs at "
            f"least {TEST_FOLDS} of them, and there are {units.count}."
        )
    smallest = max(_groups_sure_to_suffice(units), specification.method.least_groups)
    sizes = training_sizes(units, sizes, smallest)

    scores = scores_by_size(specification, table, _score, sizes, repeats, specification.seed)
    curve = summarize_curve(scores, sizes, "n_groups", spread=["r_squared", "mae"], means=["n_train"])
    curve.insert(0, "n_quadrats", curve.pop("n_train"))
    return curve


def _predicted_and_observed(model: PastureModel, quadrats: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    return model.predict(quadrats, level).assign(observed=long_observed(quadrats, model.targets))


def _score(model: PastureModel, quadrats: pd.DataFrame) -> dict[str, float]:
    scores = weighted_scores(_predicted_and_observed(model, quadrats))
    return {"r_squared": scores.r_squared, "mae": scores.mae}


def _groups_sure_to_suffice(units: Units) -> int:
    """The fewest groups that hold enough quadrats for a fit, even if the smallest are drawn."""
    _, group_sizes = np.unique(units.unit, return_counts=True)
    quadrats_in_smallest = np.cumsum(np.sort(group_sizes))
    n_too_few = int((quadrats_in_smallest < LEAST_QUADRATS).sum())
    return n_too_few + 1
