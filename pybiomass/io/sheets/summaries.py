"""Rows that sum up the others, such as totals, means and SDs, and notes under a table."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.text import NUMBER_CELL, as_text

_SUM = r"(?:sub.?|grand.?)?totale?s?|sum|summe|summa|gesamt|yhteensä|i alt|totalt|celkem|somme|suma"
_MEAN = r"mean|average|avg|median|mittelwert|mittel|keskiarvo|moyenne|gennemsnit|medel|media|promedio|průměr"
_SPREAD = r"s\.?d\.?|st\.?d?.?dev\w*|std|standard.(?:deviation|error)|stabw\w*|keskihajonta|écart.type"
# These are also the names of plots and people, so they count only under a row that is clearly a summary.
_FURTHER = r"s\.?e\.?m?\.?|n|count|min(imum)?|max(imum)?|range|cv|var(iance)?"
_LABEL = rf"(?i)(?:^|\s)(?:{_SUM}|{_MEAN}|{_SPREAD})(?:[\s:(]|$)"
_CLEAR_LABEL = rf"(?i)(overall |grand )?({_SUM}|{_MEAN})([\s:(].*)?"
_FURTHER_LABEL = rf"(?i)({_SPREAD}|{_FURTHER})([\s:(=].*)?"
_NOTE = r"(?i)[*#†].*\s.*|(notes?|nb|n\.b\.|comments?|remarks?)\b.*|.*:"
_LEAST_WORDS_IN_NOTE = 4
_LABEL_COLUMNS = 3  # a label is looked for in these first columns
_LAST_ROWS = 30  # in which the summaries and notes under a table are looked for
_MOST_LABELLED_ROWS = 2_000  # beyond this, a word such as 'total' is a category


def summary_rows(table: pd.DataFrame) -> pd.Series:
    """The label of each row that sums up other rows, or is a note, by its position in `table`."""
    if len(table) < 3 or len(table.columns) < 2:
        return pd.Series(dtype="str")
    labels = _verified_summaries(table)
    labels |= _summaries_at_end(table, set(labels))
    return pd.Series(labels, dtype="str").sort_index()


def without_summaries(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """`table`, less its summary rows and notes, which a warning names. The other rows keep their index."""
    labels = summary_rows(table)
    if labels.empty:
        return table
    warn(f"{name}: the rows {listed(labels)} are taken to be summaries of the others, or notes, and are left out.")
    return table.drop(table.index[labels.index])


def _verified_summaries(table: pd.DataFrame) -> dict[int, str]:
    """Rows anywhere that are labelled as summaries, or a last row with no name, whose numbers bear that out."""
    candidates: dict[int, str] = {}
    if pd.isna(table.iat[-1, 0]) and _row_text(table, -1).str.fullmatch(NUMBER_CELL).all():
        candidates[len(table) - 1] = "(no name)"
    for _, column in table.iloc[:, :_LABEL_COLUMNS].items():
        if not pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_datetime64_any_dtype(column):
            text = as_text(column).reset_index(drop=True)
            candidates |= text[text.str.contains(_LABEL)].to_dict()
    if not candidates or len(candidates) > _MOST_LABELLED_ROWS:
        return {}

    numbers = np.column_stack([_rough_numbers(column) for _, column in table.items()])
    is_data = ~np.isin(np.arange(len(table)), list(candidates))
    verified = {}
    for row, label in candidates.items():
        data_above = np.flatnonzero(is_data[:row])
        *_, last_block = np.split(data_above, np.flatnonzero(np.diff(data_above) > 1) + 1)
        if _sums_up(numbers[row], numbers[last_block], label) or _sums_up(numbers[row], numbers[data_above], label):
            verified[row] = label
    return verified


def _sums_up(row: np.ndarray, above: np.ndarray, label: str) -> bool:
    """Whether most of a row's numbers are the sum, mean or SD, as the label says, of the numbers above them."""
    has_numbers = ~np.isnan(row) & (np.count_nonzero(~np.isnan(above), axis=0) > 0)
    if not has_numbers.any():
        return False
    columns = pd.DataFrame(above[:, has_numbers])
    if re.search(rf"(?i)\b({_SPREAD})", label):
        statistics = [columns.std(), columns.sem()]
    elif re.search(rf"(?i)\b({_MEAN})", label):
        statistics = [columns.mean(), columns.median()]
    elif len(above) > 1 or label != "(no name)":
        statistics = [columns.sum()]
    else:
        return False
    agrees = np.any([np.isclose(row[has_numbers], values, rtol=0.02, atol=0) for values in statistics], axis=0)
    return bool(agrees.mean() >= 0.5)


def _summaries_at_end(table: pd.DataFrame, verified: set[int]) -> dict[int, str]:
    """The run of last rows that are summaries or notes by their labels alone."""
    first_column = as_text(table.iloc[:, 0])
    run: dict[int, str] = {}
    for row in range(len(table) - 1, max(len(table) - _LAST_ROWS, 1), -1):
        cells = _row_text(table, row)
        label = cells.iloc[0] if len(cells) else ""
        is_summary = re.fullmatch(_CLEAR_LABEL, label) or re.fullmatch(_FURTHER_LABEL, label)
        if row not in verified and (first_column == label).sum() > 1:
            break  # a category, which other rows have too
        if not (row in verified or is_summary or not label or _is_note(cells, first_column.iloc[: min(row, 20)])):
            break
        run[row] = label

    for row in sorted(run):
        if row in verified or (run[row] and not re.fullmatch(_FURTHER_LABEL, run[row])):
            break
        del run[row]
    return {row: label for row, label in run.items() if label and row not in verified}


def _is_note(cells: pd.Series, names: pd.Series) -> bool:
    """Whether a row starts as a note does, or is a sentence where other rows have names."""
    first = cells.iloc[0]
    if re.fullmatch(_NOTE, first):
        return True
    n_words = len(first.split())
    is_longer_than_names = n_words > names.str.count(r"\S+").median() + 1
    return n_words >= _LEAST_WORDS_IN_NOTE and is_longer_than_names and not cells.str.fullmatch(NUMBER_CELL).any()


def _row_text(table: pd.DataFrame, row: int) -> pd.Series:
    """The filled cells of a row."""
    return as_text(table.iloc[row].astype(object)).dropna().str.strip()


def _rough_numbers(column: pd.Series) -> np.ndarray:
    """Good enough to recognize a sum: a comma is taken for the decimal mark."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    return pd.to_numeric(as_text(column).str.replace(",", "."), errors="coerce").to_numpy(float, na_value=np.nan)
