"""What a user should know of the rows and columns that go into a sum."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import check_columns, listed, warn
from pybiomass.io.samples.fractions import is_fraction_header
from pybiomass.io.samples.names import GIVEN_NAME, as_label, occasion_headers, recurring
from pybiomass.io.text import as_text
from pybiomass.measuring.columns import column_or_missing
from pybiomass.measuring.flags import flag
from pybiomass.sampling.cells import Cells, Crossing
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


def warn_of_merged_samples(specimens: pd.DataFrame, cells: Cells) -> None:
    """Laboratories use names such as S1 again on every visit."""
    if cells.crossing is None and "sample" not in cells.keys:
        return
    names = as_text(specimens["sample"])
    if cells.crossing is not None:
        names = as_text(cells.crossing.sheet["sample"]).iloc[cells.crossing.sample]
    is_settled = flag(specimens, "flag_sample_corrected") | column_or_missing(specimens, GIVEN_NAME).notna()
    names = names.reset_index(drop=True).mask(is_settled.to_numpy())
    headers = occasion_headers(specimens)
    if cells.crossing is None and cells.keys.columns.isin(headers.values()).any():
        return
    for header in headers.values():
        merged = names[recurring(names, as_label(specimens[header]).reset_index(drop=True))].unique()
        if len(merged):
            warn(
                f"The animals of the samples {listed(merged)} differ in '{header}', and are summed as one sample each. "
                "If a name was used for several samples, give each its own, or give `summarize` or `run` "
                "sample_from='sample', which tells them apart."
            )
            return


def warn_of_unused_fractions(specimens: pd.DataFrame) -> None:
    """For where there is no sample sheet."""
    for header, column in specimens.items():
        is_numeric = holds_numbers(column) and not pd.api.types.is_bool_dtype(column)
        if is_fraction_header(header) and is_numeric and column.min() < 1:
            warn(f"'{header}' is not used: only a sample sheet (`samples`) scales subsamples up to whole samples.")
