"""The labelled specimens that a classifier is fitted to.

A table of labelled specimens has `specimen`, `taxon` (whatever the user's column of labels is called) and `unit`, a
code shared by the specimens that must stay on one side of every split.
"""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import FitError, InputError, check_columns, listed
from pybiomass.io.text import as_text
from pybiomass.stats.folds import Units

NO_LABEL = ("", "unknown", "unidentified", "unlabelled", "unlabeled")
LEAST_TAXA = 2
LEAST_UNITS = 4


def labels_of(table: pd.DataFrame, label: str) -> pd.Series:
    """The column `label` as text, missing where it says that the taxon is not known, or if there is no such column."""
    if label not in table:
        return pd.Series(index=table.index, dtype="str")
    text = as_text(table[label])
    return text.mask(text.str.strip().str.lower().isin(NO_LABEL))


def labelled_specimens(frames: pd.DataFrame, label: str, split: str | None) -> pd.DataFrame:
    """The table of labelled specimens in `frames`, in order of first appearance."""
    columns = [label] if split is None else [label, split]
    check_columns(frames, columns, "The frames table")
    table = pd.DataFrame(
        {
            "specimen": frames["specimen"],
            "taxon": labels_of(frames, label),
            "unit": _unit_codes(frames, split),
        }
    )
    table = table.dropna().drop_duplicates(ignore_index=True)

    inconsistent = table["specimen"][table["specimen"].duplicated()].unique()
    if len(inconsistent):
        names = " or ".join(f"'{name}'" for name in columns)
        raise InputError(f"The frames of {listed(inconsistent)} differ in {names}.")
    return table


def _unit_codes(frames: pd.DataFrame, split: str | None) -> pd.Series:
    """Units are numbered by name, not by row. A specimen with no value of `split` is a unit of its own."""
    if split is None:
        return frames.groupby("specimen").ngroup()
    group = as_text(frames[split])
    keys = pd.DataFrame({"name": group.fillna(frames["specimen"]), "alone": group.isna()})
    return keys.groupby(["name", "alone"]).ngroup()


def units_of(labelled: pd.DataFrame) -> Units:
    """How a table of labelled specimens may be split: by unit, with each taxon spread evenly."""
    taxon_codes, _ = pd.factorize(labelled["taxon"], sort=True)
    return Units(known=taxon_codes >= 0, unit=labelled["unit"].to_numpy(), stratum=taxon_codes)


def check_enough(labelled: pd.DataFrame, label: str) -> None:
    """Refuse a table of labelled specimens that is too small to fit a classifier to."""
    n_taxa = labelled["taxon"].nunique()
    n_units = labelled["unit"].nunique()
    if n_taxa < LEAST_TAXA or n_units < LEAST_UNITS:
        raise FitError(
            f"Too few rows: a classifier needs images of {LEAST_UNITS} specimens in {LEAST_TAXA} or more values of "
            f"'{label}', and there are {n_units} in {n_taxa}."
        )
