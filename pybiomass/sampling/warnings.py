"""What a user should know of the rows and columns that go into a sum."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns, listed, warn
from pybiomass.io.headers.marks import is_count_header
from pybiomass.io.samples.fractions import is_fraction_header
from pybiomass.sampling.cells import Crossing
from pybiomass.stats.columns import holds_numbers

_MOST_SAMPLES_NAMED = 30


def warn_of_repeats(specimens: pd.DataFrame) -> None:
    if "specimen" not in specimens:
        return
    check_columns(specimens, ["specimen"], "`specimens`")
    names = specimens["specimen"].dropna()
    repeated = names[names.duplicated()].unique()
    if len(repeated):
        warn(f"The specimens {listed(repeated)} have several rows; each row is summed.")


def warn_of_empty_samples(crossing: Crossing) -> None:
    """A sample has no animals if it was empty, but also if it is not yet imaged, or its animals were filtered out."""
    n_animals = np.bincount(crossing.sample, minlength=len(crossing.sheet))
    empty = crossing.sheet["sample"][n_animals == 0]
    if len(empty):
        warn(
            f"The samples {listed(empty, _MOST_SAMPLES_NAMED)} have no animals, and count as zeros. If they were not "
            "empty, but are not yet imaged or were filtered out, take them out of the sample sheet."
        )


def warn_of_unused_columns(specimens: pd.DataFrame, has_sample_sheet: bool) -> None:
    """Name the columns that seem to say that a row stands for more than one animal."""
    for header, column in specimens.items():
        if is_count_header(header) and _is_numeric(column) and _counts_animals(specimens, column):
            warn(f"'{header}' looks like a count of animals, but each row is summed as one animal.")
        if not has_sample_sheet and is_fraction_header(header) and _is_numeric(column) and column.min() < 1:
            warn(f"'{header}' is not used: only a sample sheet (`samples`) scales subsamples up to whole samples.")


def _is_numeric(column: pd.Series) -> bool:
    return holds_numbers(column) and not pd.api.types.is_bool_dtype(column)


def _counts_animals(specimens: pd.DataFrame, counts: pd.Series) -> bool:
    """The members of a batch have rows of their own, and a column that runs 1, 2, 3 only numbers the rows."""
    alone = counts[specimens["batch_size"].isna()] if "batch_size" in specimens else counts
    return bool((alone > 1).any() and not (counts.diff().iloc[1:] == 1).all())
