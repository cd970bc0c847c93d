"""A sheet that gives each photograph its scale."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.io.images.resolution import MM_PER_INCH
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.text import has_any_header
from pybiomass.measuring.photograph_names import PHOTOGRAPH_HEADERS, rows_naming

_NAME_HEADERS = (*PHOTOGRAPH_HEADERS, "specimen")
_HEADERS = {
    "px_per_mm": ("px_per_mm", "px/mm", "pixels per mm", "pixels/mm"),
    "mm_per_px": ("mm_per_px", "mm/px", "mm per pixel", "mm/pixel"),
    "dpi": ("dpi", "ppi"),
    "scale_bar_mm": ("scale_bar_mm", "bar_mm"),
}


def scales_from_sheet(photographs: pd.DataFrame, source: PathLike | pd.DataFrame) -> pd.DataFrame:
    """`px_per_mm` and `scale_bar_mm` for each row of `photographs`; missing where the sheet gives none."""
    sheet = read_sheet(source, _header_score, what="The table in `px_per_mm`", takes_arguments=False)
    name_header = next(filter(None, map(sheet.find, _NAME_HEADERS)), None)
    if name_header is None or not any(sheet.find(*headers) for headers in _HEADERS.values()):
        raise InputError(
            f"{sheet.name} needs a column 'photograph', and one of {listed(_HEADERS)}. "
            f"It has {listed(sheet.cells.columns, 12)}."
        )
    scales = _scales(sheet).reset_index(drop=True)
    names = sheet.text(name_header).reset_index(drop=True)
    pairs = rows_naming(photographs, names)
    unknown = names.drop(pairs["row"]).dropna()
    if not unknown.empty:
        warn(f"{sheet.name} names {listed(unknown.unique())}, which are not among the photographs.")

    given = scales.loc[pairs["row"]].groupby(pairs["photograph"].to_numpy())
    is_contradicted = (given.nunique() > 1).any(axis=1)
    if is_contradicted.any():
        contradicted = photographs["specimen"].iloc[is_contradicted.index[is_contradicted]]
        raise InputError(f"{sheet.name} gives more than one scale for {listed(contradicted.unique())}.")
    return given.first().reindex(range(len(photographs))).set_axis(photographs.index)


def _header_score(cells: Sequence[str]) -> int:
    return sum(has_any_header(cells, headers) for headers in (_NAME_HEADERS, *_HEADERS.values()))


def _scales(sheet: Sheet) -> pd.DataFrame:
    numbers = pd.DataFrame({name: _positive(sheet, headers) for name, headers in _HEADERS.items()})
    stated = numbers["px_per_mm"].fillna(1 / numbers["mm_per_px"]).fillna(numbers["dpi"] / MM_PER_INCH)
    return pd.DataFrame({"px_per_mm": stated, "scale_bar_mm": numbers["scale_bar_mm"]})


def _positive(sheet: Sheet, headers: Sequence[str]) -> pd.Series:
    header = sheet.find(*headers)
    if header is None:
        return pd.Series(float("nan"), sheet.cells.index)
    numbers = sheet.numbers(header)
    if (numbers <= 0).any():
        raise InputError(f"{sheet.name}: '{header}' must be above 0, not {listed(numbers[numbers <= 0].unique())}.")
    return numbers
