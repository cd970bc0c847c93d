"""The columns that `plan_weighing` puts on its sheet, beside the names and the weights."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.headers.counts import MASS_OF
from pybiomass.io.matching import NAMED_BY_ROW
from pybiomass.io.text import has_any_header

BATCH = "plan_batch"
SAMPLE = "plan_sample"
TAXON = "plan_taxon"
SIZE = "plan_size"
REASON = "plan_reason"
HEADERS = (BATCH, SAMPLE, TAXON, SIZE, REASON)

_SIZE_TOLERANCE = 1e-3  # a plan gives sizes to four figures


def is_plan(headers: Collection[str]) -> bool:
    return has_any_header(headers, HEADERS)


def is_filled_in(plan: pd.DataFrame) -> bool:
    """Whether anything has been typed in, under `mass_mg` or under a header of the user's own."""
    given = ["specimen", "export", MASS_OF, *HEADERS]
    typed_in = [header for header in plan.columns if not has_any_header([str(header)], given)]
    return bool(plan[typed_in].notna().any(axis=None))


def without_plan_headers(headers: Collection[str]) -> list[str]:
    """`headers`, less those that a plan copied from the specimens, which may have been corrected since."""
    if not is_plan(headers):
        return list(headers)
    return [header for header in headers if not has_any_header([header], [*HEADERS, "export"])]


def check_same_rows(planned_sizes: pd.Series, animals: pd.DataFrame) -> None:
    """'row 7' is another animal once its table is sorted, and only the size on the plan shows that.

    `planned_sizes` is indexed by specimen. Any column of numbers may have been the size, and an animal may have several
    rows in `animals`, such as those before and after its correction.
    """
    planned = planned_sizes[planned_sizes.index.str.fullmatch(NAMED_BY_ROW)]
    numbers = animals.set_index("specimen").select_dtypes("number").astype(float)
    moved = [name for name, size in planned.items() if not _is_among(size, numbers.loc[[name]].to_numpy())]
    if moved:
        raise InputError(
            f"The animals {listed(moved)} no longer have the size that the weighing plan gives them, so its weights "
            "may be those of other animals. Put the table's rows back as they were when the plan was made, or give "
            f"the plan that was made for it. If you only corrected a size, correct its '{SIZE}' too."
        )


def _is_among(planned_size: float, numbers: np.ndarray) -> bool:
    """Where the decimal mark is a comma, Excel reads 4.125 as 4125."""
    readings = [planned_size, planned_size / 1000]
    return any(np.isclose(numbers, size, rtol=_SIZE_TOLERANCE, atol=0).any() for size in readings)
