"""A user's own table of animals, whose headers may be in any letter case and whose rows may not all be animals."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.headers.marks import excluded_rows, is_exclusion_header
from pybiomass.io.headers.units import MG_PER_UNIT
from pybiomass.io.sheets.summaries import summary_labels
from pybiomass.io.text import as_text, other_spellings, with_names
from pybiomass.mass.conditions import CONDITIONS
from pybiomass.mass.impossible import INSIST_COLUMN
from pybiomass.mass.roles import mass_unit
from pybiomass.mass.weighings import WEIGHING_COLUMNS
from pybiomass.stats.columns import holds_numbers

# The columns that have a meaning without being named in an argument.
OUR_COLUMNS = (
    *("specimen", "sample", "area_px", "speed_px_s", "speed_se_px_s", "speed_lower_px_s"),
    *("mass_mg", "mass_g", "mass_ug", "mass_µg"),
    *WEIGHING_COLUMNS,
    *CONDITIONS,
    INSIST_COLUMN,
)


def with_our_names(table: pd.DataFrame, further: Iterable[str | None] = ()) -> pd.DataFrame:
    """`table`, with a copy under our name, or a `further` one, of each column that has it in another letter case."""
    return with_names(table, [*OUR_COLUMNS, *further])


def with_response_in_its_unit(table: pd.DataFrame, response: str) -> pd.DataFrame:
    """`table` with the `response`, such as mass_mg, if it has the weights only in another unit, such as mass_g."""
    unit = mass_unit(response)
    if unit not in MG_PER_UNIT or (response in table and table[response].notna().any(axis=None)):
        return table
    for other_unit, mg in MG_PER_UNIT.items():
        other = response.removesuffix(unit) + other_unit
        if list(table.columns).count(other) == 1 and holds_numbers(table[other]) and table[other].notna().any():
            return table.assign(**{response: table[other].astype(float) * (mg / MG_PER_UNIT[unit])})
    return table


def check_no_summary_rows(table: pd.DataFrame) -> None:
    """A data frame that was read by other means may still have its row of totals, which would count as an animal."""
    labels = summary_labels(table)
    if labels:
        raise InputError(
            f"The rows {listed(labels)} sum up the other rows, and are not animals. "
            "Remove them, or read the file with `read_table`, which does."
        )


def warn_of_excluded(table: pd.DataFrame, what_is_done: str, among: pd.Series | bool = True) -> None:
    """Only the weights sheet's `exclude` is acted on. Here it is named, if it marks any of the rows `among`."""
    for header, column in table.items():
        if not is_exclusion_header(header):
            continue
        try:
            n_excluded = (excluded_rows(column, "The table") & among).sum()
        except InputError:  # it is about something else, as 'use' may be the land's
            continue
        if n_excluded:
            warn(f"'{header}' marks {n_excluded} rows to leave out, but they are {what_is_done}. Remove them first.")


def warn_of_spellings(table: pd.DataFrame, column: str | None) -> None:
    """A fit takes a data frame's levels as they are, as R does."""
    if column is None or column not in table:
        return
    respelled = other_spellings(as_text(table[column]))
    if len(respelled):
        warn(
            f"In '{column}', {listed(respelled.index)} are fitted apart from {listed(respelled)}. "
            "If they are the same, spell them alike, or read the file with `read_table`, which does."
        )
