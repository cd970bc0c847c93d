"""Rows that sum up the others, such as totals, means and SDs, and notes under a table."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.text import NUMBER_CELL, as_text

_SUM = r"(?:sub.?|grand.?)?totale?s?|sum|summe|summa|gesamt|yhteensä|i alt|totalt|celkem|somme|suma"
_MEAN = r"mean|average|avg|median|mittelwert|mittel|keskiarvo|moyenne|gennemsnit|medel|media|promedio|průměr"
_SPREAD = r"s\.?d\.?|st\.? ?d?\.? ?dev\w*\.?|std|standard.(?:deviation|error)|stabw\w*|keskihajonta|écart.type"
# These are also the names of plots and people, so they count only under a row that is clearly a summary.
_FURTHER = r"s\.?e\.?m?\.?|n|count|min(imum)?|max(imum)?|range|cv|var(iance)?"
_LABEL_WORD = rf"(?i:{_SUM}|{_MEAN}|{_SPREAD})"
_LABEL = re.compile(rf"(?:^|\s){_LABEL_WORD}(?:[\s:(]|$)")
_ALL = r"(?i)all( \w+s)?|overall|[Σ∑]"  # a label only in place of a name
_AFTER_LABEL = r"(\s*[:(=].*| (of|for|all|per|dry|mass|weight|biomass)\b.*)?"  # and not 'Mean Brook'
_CLEAR_LABEL = rf"(?i)(overall |grand )?({_SUM}|{_MEAN}){_AFTER_LABEL}"
_FURTHER_LABEL = rf"(?i)({_SPREAD}|{_FURTHER}){_AFTER_LABEL}"
_NOTE = r"(?i)[*#†].*\s.*|(notes?|nb|n\.b\.|comments?|remarks?)\b.*|.*:|```"  # the last closes Markdown
_LEAST_WORDS_IN_NOTE = 4
_ROUNDING = 0.02  # relative
_LABEL_COLUMNS = 3  # a label is looked for in these first columns, and in all of a row that has no name
_LAST_ROWS = 30  # in which the summaries and notes under a table are looked for
_MOST_ROWS_SEARCHED = 5_000  # a longer table is searched only at its end, and in the rows that have a blank
_MOST_LABELLED_ROWS = 2_000  # beyond this, a word such as 'total' is a category


def without_summaries(table: pd.DataFrame, name: str) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """`table`, less its summary rows and notes, which a warning names; and their text. Rows keep their index."""
    if len(table) < 3 or len(table.columns) < 2:
        return table, ()
    labels = _verified_summaries(table)
    labels |= _summaries_at_end(table, set(labels))
    if not labels:
        return table, ()
    rows = sorted(labels)
    shown = listed(labels[row] or "(no name)" for row in rows)
    warn(f"{name}: the rows {shown} are taken to be summaries of the others, or notes, and are left out.")
    return table.drop(table.index[rows]), tuple(" ".join(_row_text(table, row)) for row in rows)


def summary_labels(table: pd.DataFrame) -> list[str]:
    """The labels of the summary rows, where the table is to be used as it is and notes do no harm."""
    if len(table) < 3 or len(table.columns) < 2:
        return []
    labels = _verified_summaries(table)
    for row, label in _summaries_at_end(table, set(labels)).items():
        if label is not None and re.fullmatch(_CLEAR_LABEL, label):
            labels[row] = label
    if not _starts_with_names(table):
        labels = {row: label for row, label in labels.items() if label is not None}
    return [labels[row] or "(no name)" for row in sorted(labels)]


def _verified_summaries(table: pd.DataFrame) -> dict[int, str | None]:
    """The label, by position, of each row that calls itself a summary and whose numbers bear that out.

    A last row that has nothing but such numbers is one too, with None for its label.
    """
    candidates = _labelled_rows(table)
    if not candidates or len(candidates) > _MOST_LABELLED_ROWS:
        return {}
    numbers = np.column_stack([_rough_numbers(column) for _, column in table.items()])
    is_data = ~np.isin(np.arange(len(table)), list(candidates))
    names = _names_in(table[is_data])
    n_rows_labelled = Counter(candidates.values())
    verified = {}
    for row, label in candidates.items():
        if label is not None and _n_words_beside(table, row) > _most_words_beside(label, names):
            continue
        lacks_name = _name_of(table, row) in (None, label)
        one_sum_will_do = lacks_name and n_rows_labelled[label] == 1 and _starts_with_names(table)
        data_above = np.flatnonzero(is_data[:row])
        *_, last_block = np.split(data_above, np.flatnonzero(np.diff(data_above) > 1) + 1)
        groups = (last_block, data_above, is_data)
        if any(_sums_up(numbers[row], numbers[group], label, one_sum_will_do) for group in groups):
            verified[row] = label
    return verified


def _labelled_rows(table: pd.DataFrame) -> dict[int, str | None]:
    labels: dict[int, str | None] = {}
    if _name_of(table, -1) is None and _row_text(table, -1).str.fullmatch(NUMBER_CELL).all():
        labels[len(table) - 1] = None
    table = table.reset_index(drop=True)
    searched = table.iloc[:, :_LABEL_COLUMNS]
    if len(table) > _MOST_ROWS_SEARCHED:
        has_blank = np.any([column.isna() for _, column in searched.items()], axis=0)
        searched = searched[has_blank | (searched.index >= len(table) - _LAST_ROWS)]
    labels |= _labels_in(searched)
    if _starts_with_names(table):
        names = as_text(searched.iloc[:, 0])
        labels |= names[names.str.fullmatch(_ALL)].to_dict()
        if names.hasnans:
            labels |= _labels_in(table.iloc[names.index[names.isna()], _LABEL_COLUMNS:])
    return labels


def _labels_in(cells: pd.DataFrame) -> dict[int, str | None]:
    labels: dict[int, str | None] = {}
    for _, column in cells.items():
        if _holds_text(column):
            distinct = as_text(pd.Series(column.unique())).dropna()
            suspects = distinct[distinct.str.contains(_LABEL_WORD)]  # Arrow is quick, but knows only plain spaces
            found = [cell for cell in suspects if _LABEL.search(cell)]
            if found:
                labels |= column[column.isin(found)].to_dict()
    return labels


def _holds_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype) or column.dtype == object


def _starts_with_names(table: pd.DataFrame) -> bool:
    return _holds_text(table.iloc[:, 0])


def _name_of(table: pd.DataFrame, row: int) -> str | None:
    """A row's first cell. R reads a blank as empty text."""
    cell = table.iat[row, 0]
    return None if pd.isna(cell) or not str(cell).strip() else str(cell)


def _names_in(table: pd.DataFrame) -> set[str]:
    """The samples, sites, taxa and so on that the first rows of a table hold."""
    columns = [column for _, column in table.head(_MOST_ROWS_SEARCHED).items() if _holds_text(column)]
    return {str(cell).strip().casefold() for column in columns for cell in column.dropna().unique().tolist()}


def _n_words_beside(table: pd.DataFrame, row: int) -> int:
    """How many cells of a row, beside its label, hold neither a number nor a formula."""
    return int((~_row_text(table, row).str.fullmatch(f"{NUMBER_CELL}|=.*|-")).sum()) - 1


def _most_words_beside(label: str, names: set[str]) -> int:
    """'Total' or 'S1 Total' may stand beside the sample that it is of. 'Total Creek', beside an animal, is a site."""
    is_of_a_group = _LABEL.sub(" ", label).strip(" ():").casefold() in names
    return 2 if is_of_a_group or re.fullmatch(_CLEAR_LABEL, label) else 0


def _sums_up(row: np.ndarray, above: np.ndarray, label: str | None, one_sum_will_do: bool) -> bool:
    """Whether most of a row's numbers are the sum, mean or SD, as the label says, of the numbers above them.

    A row of totals may give the sum of the masses beside the mean of the sizes, hence `one_sum_will_do`.
    """
    has_numbers = ~np.isnan(row) & (np.count_nonzero(~np.isnan(above), axis=0) > 0)
    if not has_numbers.any() or len(above) < 2:
        return False
    columns = pd.DataFrame(above[:, has_numbers])
    if label is not None and re.search(rf"(?i)\b({_SPREAD})\b", label):
        statistics = [columns.std(), columns.sem()]
    elif label is not None and re.search(rf"(?i)\b({_MEAN})\b", label):
        statistics = [columns.mean(), columns.median()]
    elif one_sum_will_do and _agrees(row[has_numbers], columns.sum(min_count=2)).any():
        return True
    else:
        statistics = [columns.sum()]
    agrees = [_agrees(row[has_numbers], values) for values in statistics]
    return bool(np.any(agrees, axis=0).mean() >= 0.5)


def _agrees(numbers: np.ndarray, statistics: pd.Series) -> np.ndarray:
    return np.isclose(numbers, statistics, rtol=_ROUNDING, atol=0) & (statistics != 0).to_numpy()


def _summaries_at_end(table: pd.DataFrame, verified: set[int]) -> dict[int, str | None]:
    """The run of last rows that are summaries or notes by their labels alone."""
    first_column = table.iloc[:, 0]
    names = as_text(first_column.head(_LAST_ROWS))
    run: dict[int, str] = {}
    for row in range(len(table) - 1, max(len(table) - _LAST_ROWS, 1), -1):
        cells = _row_text(table, row)
        label = cells.iloc[0] if len(cells) else ""
        is_summary = re.fullmatch(_CLEAR_LABEL, label) or re.fullmatch(_FURTHER_LABEL, label)
        if is_summary and row not in verified and (first_column == label).sum() > 1:
            break  # a category, which other rows have too
        if not (row in verified or is_summary or not label or _is_note(cells, names.iloc[:row])):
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
