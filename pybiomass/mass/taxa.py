"""Which column of a table holds the taxon. That is decided here, once, and a model then carries the column's name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.text import key

type TaxonArgument = str | Literal[False] | None  # a column; False for none; None to find it

HIGHER_RANKS = ("genus", "family", "order")
TAXON_NAMES = ("taxon", "taxa", "morphospecies", "species", *HIGHER_RANKS)  # in order of preference
_OTHER_GROUP_NAMES = (
    *("sample", "site", "station", "plot", "location", "lake", "stream"),
    *("date", "month", "season", "year"),
    *("device", "camera", "batch", "specimen", "individual"),
)


class TaxonChoice(NamedTuple):
    column: str | None
    candidates: tuple[str, ...] = ()  # where there is no `column` because any of these might be it


def choose_taxon(table: pd.DataFrame, given: TaxonArgument, groups: Sequence[str] = ()) -> TaxonChoice:
    """The taxon of a model whose lines or random effects go by the columns in `groups`.

    It is the column that was `given`; or a group that is named as taxa are; or such a column of the table; or else the
    model's only group, unless that is named for something else, such as a site.
    """
    if given is False:
        return TaxonChoice(None)
    if given is not None:
        if not isinstance(given, str):
            raise InputError(f"`taxon` must be the name of one column, or False, not {given!r}.")
        check_columns(table, [given])
        return TaxonChoice(given)

    named_group = _by_name(table, groups)
    if named_group is not None:
        return TaxonChoice(named_group)
    possible = tuple(group for group in groups if key(group) not in _OTHER_GROUP_NAMES)
    if possible and len(groups) > 1:
        return TaxonChoice(None, possible)
    column = find_taxon(table)
    if column is None and possible:
        return TaxonChoice(possible[0])
    return TaxonChoice(column)


def find_taxon(table: pd.DataFrame) -> str | None:
    """The column named `taxon` or else the lowest rank, in any letter case; None if no such column has a value."""
    return _by_name(table, [name for name in table.columns if _may_hold_taxa(table, name)])


def ranks_above(table: pd.DataFrame, column: str) -> list[str]:
    """The table's columns for the ranks above `column`, from the lowest up."""
    ranks: Sequence[str] = HIGHER_RANKS
    if key(column) in HIGHER_RANKS:
        ranks = HIGHER_RANKS[HIGHER_RANKS.index(key(column)) + 1 :]
    return [name for rank in ranks for name in table.columns if key(name) == rank and _may_hold_taxa(table, name)]


def warn_of_finer_taxa(table: pd.DataFrame, taxon: str) -> None:
    """Name a column of species that tells more animals apart than the `taxon` that was found."""
    finer = [
        name
        for name in table.columns
        if key(name) in ("species", "morphospecies") and table[name].nunique() > table[taxon].nunique()
    ]
    if finer:
        warn(f"The taxon is taken from '{taxon}', though {listed(finer)} has more values. To choose, give `taxon`.")


def _may_hold_taxa(table: pd.DataFrame, name: object) -> bool:
    if key(name) not in TAXON_NAMES:
        return False
    check_columns(table, [str(name)])
    column = table[name]
    if key(name) == "order" and pd.api.types.is_numeric_dtype(column):  # as in the order of weighing
        return False
    return bool(column.notna().any())


def _by_name(table: pd.DataFrame, columns: Iterable[str]) -> str | None:
    columns = list(columns)
    for wanted in TAXON_NAMES:
        found = [column for column in columns if key(column) == wanted]
        if len(found) > 1 and not all(table[column].equals(table[found[0]]) for column in found):
            raise InputError(f"Any of {listed(found)} could hold the taxon. Name one in `taxon`.")
        if found:
            return found[0]
    return None
