"""Which column of a table holds the animals' size, where the user has not named one."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, inform, listed
from pybiomass.io.headers.sizes import LENGTH, is_size_header
from pybiomass.stats.columns import holds_numbers, numbers


def only_size(table: pd.DataFrame) -> str:
    """`area_px`, or else the only measure of size. One measure in two units is one candidate."""
    if "area_px" in table:
        return "area_px"
    headers = [str(header) for header in table.columns if is_size_header(header)]
    check_columns(table, headers)
    found = [header for header in sorted(headers, key=LENGTH.__ne__) if _has_numbers(table[header])]
    if not found:
        raise InputError(
            f"The table has no 'area_px', and no other measure of size that holds numbers, among {listed(table, 12)}. "
            "Name the column in `size`."
        )
    if not all(_is_in_proportion(numbers(table, found[0]), numbers(table, other)) for other in found[1:]):
        raise InputError(
            f"The table has no 'area_px', and any of {listed(found)} could be the animals' size. Name one in `size`."
        )
    inform(f"The animals' size is taken from '{found[0]}'.")
    return found[0]


def _has_numbers(column: pd.Series) -> bool:
    return holds_numbers(column) and not pd.api.types.is_bool_dtype(column) and bool(column.notna().any())


def _is_in_proportion(sizes: np.ndarray, others: np.ndarray) -> bool:
    """Whether `others` says nothing that `sizes` does not."""
    known = others > 0
    ratios = sizes[known] / others[known]
    return bool(np.allclose(ratios, ratios[:1]))
