"""Animals that were weighed together: by a column of batches, a merged cell, or several names in one cell."""

from __future__ import annotations

from typing import Literal

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.matching import match_names
from pybiomass.io.sheets import Sheet
from pybiomass.io.text import has_any_header
from pybiomass.io.weights.headers import BATCH_HEADERS, POOL_HEADERS

type BatchArgument = str | Literal[False] | None  # a column; False for none; None to find it

_NAME_SEPARATOR = r"[;,+&]"
_NAME_IN_LIST = r"[^;,+&\s](?:[^;,+&]*[^;,+&\s])?"  # what lies between separators, less its outer spaces
_LOST = r"(?i)\b(lost|missing|gone|not (found|weighed)|verloren|perdue?|perdid[oa])\b"


def find_batch_column(sheet: Sheet, given: BatchArgument) -> str | None:
    if given is False:
        return None
    if given is None:
        return sheet.find_only(*POOL_HEADERS) or sheet.find_only(*BATCH_HEADERS)
    if not isinstance(given, str):
        raise InputError(f"`batch_column` must be the header of one column, or False, not {given!r}.")
    return sheet.require(given)


def batches_in_column(sheet: Sheet, header: str, rows: pd.DataFrame, is_named: bool) -> pd.Series:
    """Each row's batch, if that has several animals and one weight; otherwise missing.

    A column that is headed 'batch', and that the user has not named, may mean something else, such as an oven load.
    """
    is_word = rows["written"].notna() & rows["weight_mg"].isna()
    is_lost = is_word & rows["written"].str.extract(_LOST)[0].notna()  # so it was not on the balance with the others
    batch = sheet.written(header).mask(is_lost)
    batch = batch.where(rows["name"].groupby(batch).transform("nunique") > 1)
    weights = rows["weight_mg"].groupby(batch)
    n_different = weights.nunique()
    with_one_weight = n_different.index[n_different == 1]
    with_several_weights = n_different.index[n_different > 1]
    with_blanks = with_one_weight.intersection(n_different.index[weights.count() < weights.size()])

    is_clear = is_named or has_any_header([header], POOL_HEADERS)
    otherwise = "If it means something else, such as an oven load, give `batch_column` as False."
    if len(with_several_weights) and (len(with_one_weight) or is_named):
        raise InputError(
            f"{sheet.name}: a batch is weighed as one, but under '{header}' the batches {listed(with_several_weights)} "
            f"hold several weights. Give each batch one weight, its total. {otherwise}"
        )
    if len(with_blanks) and not is_clear:
        raise InputError(
            f"{sheet.name}: under '{header}', the batches {listed(with_blanks)} have a weight on some rows and not on "
            f"others. If their animals were weighed together, give `batch_column` as '{header}'. {otherwise}"
        )
    batch = batch.where(batch.isin(with_one_weight))
    _warn_of_words(sheet, rows[is_word & batch.notna() & rows["written"].str.contains(r"[^\W\d]")])
    return batch


def _warn_of_words(sheet: Sheet, members: pd.DataFrame) -> None:
    if len(members):
        warn(
            f"{sheet.name}: {listed(members['name'])} have {listed(members['written'].unique(), 3)} for a weight, and "
            "are taken to be part of their batch's. For an animal that was not weighed with it, write 'lost'."
        )


def batches_in_merged_cells(sheet: Sheet, mass_header: str, names: pd.Series) -> pd.Series:
    """Each row's batch, where one cell of weight spans several animals. It is named by their names."""
    merged = sheet.merged_from(mass_header)
    merged = merged.where(names.groupby(merged).transform("nunique") > 1)
    return merged.map(names.dropna().groupby(merged).agg("; ".join)).astype("str")


def with_batch_weights(rows: pd.DataFrame) -> pd.DataFrame:
    """Put each batch's weight on all of its rows, since it may have been written on only one."""
    alone = rows["batch"].isna()
    if alone.all():
        return rows
    batches = rows.groupby("batch", dropna=False)
    return rows.assign(
        written=rows["written"].where(alone, batches["written"].transform("first")),
        weight_mg=rows["weight_mg"].where(alone, batches["weight_mg"].transform("first")),
        is_limit=rows["is_limit"].where(alone, batches["is_limit"].transform("any")),
    )


def with_batches_apart(sheets: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Each sheet's rows. A batch whose name an earlier sheet uses for other animals gets its sheet's number."""
    members_of: dict[str, set[str]] = {}
    renamed_sheets = []
    for number, rows in enumerate(sheets, start=1):
        new_names = {}
        for name, members in rows["specimen"].groupby(rows["batch"]):
            if members_of.setdefault(str(name), set(members)) != set(members):
                new_names[name] = f"{name} (sheet {number})"
        renamed_sheets.append(rows.assign(batch=rows["batch"].replace(new_names)))
    return renamed_sheets


def split_names(rows: pd.DataFrame, known_names: pd.Series) -> pd.DataFrame:
    """Give a row to each name in a cell such as 'a1; a2; a3'. They form a batch, which is named by that cell.

    A cell that is one of the `known_names` is never split. Rows with neither a name nor a weight are left out.
    """
    cell = rows["name"]
    is_list = match_names(cell, known_names).isna() & cell.str.contains(_NAME_SEPARATOR)
    batch = rows["batch"].mask(is_list & rows["weight_mg"].notna(), cell)
    names = cell.astype(object).mask(is_list, cell.str.findall(_NAME_IN_LIST))
    rows = rows.assign(batch=batch, name=names).explode("name", ignore_index=True).astype({"name": "str"})
    return rows[rows["name"].notna() | rows["written"].notna()]
