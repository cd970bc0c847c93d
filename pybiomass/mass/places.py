"""Which of a model's samples and sites a table's animals are from.

Laboratories reuse names such as S1 every season, so a sample's name does not prove that it is the one that was fitted.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns
from pybiomass.io.text import as_text, key
from pybiomass.stats.columns import numbers

UNKNOWN_PLACE = "(unknown)"
EARLIER_FIT = "earlier_fit"  # numbers the fits that a model was updated from; missing for the animals of the latest
HELD_OUT_COLUMN = "(held out)"  # marks rows that were taken from the fitted table, and so are from its samples
_SAME_SIZE = 1.25  # one animal's sizes differ by less, when it is measured again or frame by frame


def find_places(table: pd.DataFrame, group: str | None) -> tuple[str, ...]:
    """The columns for the sample and the site, in any letter case, unless `by` has made one of them the group."""
    places: list[str] = []
    for wanted in ("sample", "site", EARLIER_FIT):
        named = [name for name in table.columns if key(name) == key(wanted)]
        check_columns(table, named)
        filled = [name for name in named if name != group and table[name].notna().any()]
        places += [wanted] if wanted in filled else filled[:1]
    return tuple(places)


def place_columns(
    table: pd.DataFrame, fitted: pd.DataFrame, places: tuple[str, ...], size: str, lists_all: bool
) -> dict[str, pd.Series]:
    """Each row's level of each of the `places`: the sample, the site and the `EARLIER_FIT`.

    The `fitted` table `lists_all` the animals of its samples if it has some that were not weighed.
    """
    columns = {name: text_or_missing(table, name) for name in places}
    samples = [name for name in places if key(name) == "sample"]
    if samples and "specimen" in table and "specimen" in fitted and HELD_OUT_COLUMN not in table:
        columns[samples[0]] = _told_apart(columns[samples[0]], table, fitted, samples[0], size, lists_all)
    sites = [name for name in places if key(name) == "site"]
    if samples and sites:
        sample, site = samples[0], sites[0]
        if columns[site].hasnans:
            columns[site] = columns[site].fillna(columns[sample].map(parents(fitted, sample, site)).astype("str"))
    return {name: values.fillna(UNKNOWN_PLACE) for name, values in columns.items()}


def _told_apart(
    samples: pd.Series, table: pd.DataFrame, fitted: pd.DataFrame, column: str, size: str, lists_all: bool
) -> pd.Series:
    """The `samples`, renamed where most of their animals cannot be the fitted sample's, and filled in where known."""
    if table is fitted:
        return samples
    known = pd.DataFrame({"size": numbers(fitted, size), "sample": text_or_missing(fitted, column)})
    known.index = pd.Index(text_or_missing(fitted, "specimen"))
    known = known[known.index.notna() & ~known.index.duplicated()]
    names = text_or_missing(table, "specimen")
    position = known.index.get_indexer(names)
    then = known.reset_index(drop=True).reindex(position).reset_index(drop=True)
    ratio = numbers(table, size) / then["size"]
    has_other_size = (ratio > _SAME_SIZE) | (ratio < 1 / _SAME_SIZE)
    is_listed = position >= 0
    is_stranger = has_other_size | (~is_listed & names.notna() & lists_all)

    samples = samples.fillna(then["sample"].mask(has_other_size))
    is_another = is_stranger.groupby(samples).transform("mean") > 0.5
    return samples.mask(is_another & samples.isin(known["sample"].dropna().unique()), samples + " (another)")


def unconfirmed_samples(table: pd.DataFrame, fitted: pd.DataFrame, column: str) -> np.ndarray:
    """The rows whose sample has a fitted sample's name, but none of its animals."""
    if HELD_OUT_COLUMN in table or "specimen" not in table or "specimen" not in fitted:
        return np.zeros(len(table), bool)
    samples = text_or_missing(table, column)
    fitted_names = pd.Index(text_or_missing(fitted, "specimen").dropna().unique())
    is_listed = fitted_names.get_indexer(text_or_missing(table, "specimen")) >= 0
    has_fitted_name = samples.isin(text_or_missing(fitted, column).dropna().unique())
    return (has_fitted_name & ~samples.isin(samples[is_listed].unique())).to_numpy()


def parents(table: pd.DataFrame, lower: str, higher: str) -> pd.Series:
    """What each name in the column `lower` belongs to, as a sample does to a site, or a genus to a family."""
    pairs = pd.DataFrame({"lower": as_text(table[lower]).array, "higher": as_text(table[higher]).array})
    return pairs.drop_duplicates().groupby("lower")["higher"].min()


def text_or_missing(table: pd.DataFrame, name: str) -> pd.Series:
    """A column as text, by position. Its name may be in another letter case."""
    found = [name] if name in table else [other for other in table.columns if key(other) == key(name) != ""]
    if len(found) != 1:
        return pd.Series(None, range(len(table)), dtype="str")
    return as_text(table[found[0]]).reset_index(drop=True)
