"""The rows of a table of quadrats: their names, which were weighed, and which are held out together."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, warn
from pybiomass.io.text import as_text, key
from pybiomass.measuring.flags import flag
from pybiomass.pasture.targets import Targets
from pybiomass.stats.folds import linked_units

# Quadrats of one day or place look alike, so folds go by the first of these columns that has enough values.
_USUAL_SPLITS = ("date", "samplingdate", "site", "paddock", "farm", "state")
_LEAST_DEFAULT_GROUPS = 3
LEAST_GROUPS = 2  # one to fit to, and one to hold out


def check_quadrats(quadrats: pd.DataFrame, needs_photographs: bool) -> None:
    """Require each quadrat's `path`. Where no photograph is needed, its name in `image` will do."""
    check_columns(quadrats, [], "`quadrats`")
    if needs_photographs or "path" in quadrats:
        check_columns(quadrats, ["path"], "`quadrats`")
    else:
        check_columns(quadrats, ["image"], "`quadrats`")


def image_names(quadrats: pd.DataFrame) -> pd.Series:
    """Each quadrat's `image`, or else its `path`."""
    return as_text(quadrats["image" if "image" in quadrats else "path"])


def long_table(quadrats: pd.DataFrame, targets: Targets, masses: np.ndarray) -> pd.DataFrame:
    """(quadrats, components) masses as `pred_mean`, with a row for each `image` and each `component` or sum."""
    return pd.DataFrame(
        {
            "image": image_names(quadrats).array.repeat(len(targets.names)),
            "component": targets.names * len(quadrats),
            "pred_mean": targets.with_sums(masses).ravel(),
        }
    )


def long_observed(quadrats: pd.DataFrame, targets: Targets) -> np.ndarray:
    """The weighed masses, in the order of the rows of `long_table`."""
    return targets.with_sums(targets.observed(quadrats)).ravel()


def is_weighed(quadrats: pd.DataFrame, targets: Targets) -> np.ndarray:
    """Whether each quadrat has a mass for every component, and none that is negative or flagged."""
    observed = targets.observed(quadrats)
    is_valid = np.isfinite(observed) & (observed >= 0)
    return is_valid.all(axis=1) & ~flag(quadrats, "flag_bad_mass").to_numpy()


def weighed_rows(quadrats: pd.DataFrame, targets: Targets) -> pd.DataFrame:
    """The quadrats that were weighed, indexed from 0 in their order. It warns of those whose masses are faulty."""
    weighed = is_weighed(quadrats, targets)
    has_any_mass = np.isfinite(targets.observed(quadrats)).any(axis=1)
    n_faulty = (has_any_mass & ~weighed).sum()
    if n_faulty:
        warn(f"{n_faulty} quadrats have a missing, negative or doubtful component, and are not fitted to.")
    return quadrats[weighed].reset_index(drop=True)


def name_order(quadrats: pd.DataFrame, targets: Targets) -> np.ndarray:
    """The positions that sort the quadrats by name, and then by mass. The result does not depend on their order."""
    name_rank, _ = pd.factorize(image_names(quadrats), sort=True)
    return np.lexsort([*targets.observed(quadrats).T, name_rank])


def choose_split(weighed: pd.DataFrame, split: str | None) -> str | None:
    """The column whose rows are held out together: the one that was asked for, or else the date or the site."""
    if split is not None:
        check_columns(weighed, [split])
        if as_text(weighed[split]).nunique(dropna=False) < LEAST_GROUPS:
            raise InputError(f"Holding out by '{split}' needs at least two values of it.")
        return split

    for usual in _USUAL_SPLITS:
        for name in weighed:
            if key(name) == usual and weighed[name].nunique() >= _LEAST_DEFAULT_GROUPS:
                return name
    warn("There are not three dates or sites to hold out, so the accuracy and the intervals will be too good.")
    return None


def group_codes(quadrats: pd.DataFrame, split: str | None, targets: Targets) -> np.ndarray:
    """Each quadrat's group. Those whose `split` is missing make one; with no `split`, each is a group of its own.

    A group is numbered by the first of its quadrats' names, so folds depend neither on the order of the rows nor on how
    the dates are written.
    """
    name_rank = np.argsort(name_order(quadrats, targets))
    if split is None:
        return name_rank
    codes, _ = pd.factorize(as_text(quadrats[split]), use_na_sentinel=False)
    return linked_units(name_rank, codes)
