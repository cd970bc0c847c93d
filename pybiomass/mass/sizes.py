"""Which column of a table holds the animals' size, where the user has not named one."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, inform, listed
from pybiomass.io.headers.sizes import LENGTH, is_size_header
from pybiomass.mass.scales import has_several_scales
from pybiomass.measuring.columns import BODY_COLUMNS, millimetre_name
from pybiomass.stats.columns import holds_numbers, numbers

# The measures that the default model may take in place of each kind of area.
BODY_SIZES = {"area_px": BODY_COLUMNS, "area_mm2": [millimetre_name(name) for name in BODY_COLUMNS]}


def only_size(table: pd.DataFrame) -> str:
    """The area, or else the only measure of size. One measure in two units is one candidate.

    Where the rows are at several scales it is `area_mm2`, which `with_millimetres` can add.
    """
    if "area_px" in table:
        return "area_mm2" if has_several_scales(table) else "area_px"
    if "area_mm2" in table and body_sizes(table, "area_mm2"):
        return "area_mm2"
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


def body_sizes(table: pd.DataFrame, area: str) -> tuple[str, ...]:
    """The table's measures of the body, in the unit of its column `area`."""
    names = [name for name in BODY_SIZES.get(area, []) if name in table]
    check_columns(table, names)
    return tuple(name for name in names if _has_numbers(table[name]))


def _has_numbers(column: pd.Series) -> bool:
    return holds_numbers(column) and not pd.api.types.is_bool_dtype(column) and bool(column.notna().any())


def _is_in_proportion(sizes: np.ndarray, others: np.ndarray) -> bool:
    """Whether `others` says nothing that `sizes` does not."""
    known = others > 0
    ratios = sizes[known] / others[known]
    return bool(np.allclose(ratios, ratios[:1]))
