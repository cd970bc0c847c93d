"""The weights sheets, read into a row for each imaged specimen."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, check_not_given, listed, warn
from pybiomass.io.files import PathLike, one_or_several
from pybiomass.io.headers.counts import is_count_header
from pybiomass.io.matching import could_be_several, is_among, match_names
from pybiomass.io.plans import is_plan, without_plan_headers
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.sheets.sheet import FORMULA, HOW_TO_CALCULATE
from pybiomass.io.text import missing_text
from pybiomass.io.weights.account import name_unused_columns, say_what_was_read
from pybiomass.io.weights.amounts import read_amounts
from pybiomass.io.weights.batches import BatchArgument, find_batch_column, split_names, with_batches_apart
from pybiomass.io.weights.exports import export_of_file, match_in_exports, names_in_exports, only_export_as_named
from pybiomass.io.weights.headers import find_specimen_column, standard_names, weights_header_score
from pybiomass.io.weights.mass_column import find_mass_column, named_mass_column
from pybiomass.io.weights.problems import problem_table, with_problems, without_animals
from pybiomass.io.weights.rows import read_rows

# The columns of the specimens table that `_weights_by_specimen` fills.
WEIGHT_COLUMNS = ["mass_mg", "mass_below_mg", "batch", "batch_size", "batch_mass_mg"]

type Sheets = PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame]


class Weights(NamedTuple):
    table: pd.DataFrame  # a row for each imaged specimen: WEIGHT_COLUMNS, the sheet's other columns and flag_bad_mass
    problems: pd.DataFrame  # specimen, problem, value
    planned_sizes: pd.Series  # by specimen, of those whose weights are from a plan

    @classmethod
    def none(cls, n_specimens: int) -> Weights:
        table = pd.DataFrame({"mass_mg": float("nan"), "flag_bad_mass": False}, index=range(n_specimens))
        problems = pd.DataFrame(columns=["specimen", "problem", "value"], dtype="str")
        return cls(table, problems, pd.Series(index=pd.Index([], dtype="str"), dtype=float))


@dataclass(frozen=True)
class SheetOptions:
    """The user's arguments that settle what a sheet leaves open. `summarize` describes each."""

    unit: str | None = None
    mass_column: str | None = None
    specimen_column: str | None = None
    batch_column: BatchArgument = None
    decimal: str | None = None
    worksheet: str | None = None

    def check_none_given(self, reason: str) -> None:
        check_not_given(reason, **{name: value is not None for name, value in asdict(self).items()})


class _SheetRows(NamedTuple):
    name: str
    rows: pd.DataFrame  # with their `specimen` and problems
    other_columns: pd.DataFrame


def read_weights(
    sources: Sheets | Sequence[PathLike | pd.DataFrame | Sheet],
    specimens: pd.Series,
    exports: pd.Series | str | None,
    options: SheetOptions,
    left_out: Collection[str] = (),
) -> Weights:
    """The weights of the imaged `specimens`, in mg and in their order, and every weight that cannot be used.

    `exports` holds each specimen's export, where there are several; or else the path of the only one, if known. The
    specimens that are `left_out` get no weight, and theirs is no problem. A source that is a `Sheet` is the table of
    the animals themselves, with their names under 'specimen'.
    """
    sources = one_or_several(sources, "masses")
    sheets = []
    for source in sources:
        if isinstance(source, Sheet):
            own_options = options if all(isinstance(each, Sheet) for each in sources) else SheetOptions()
            sheets.append(_read_own(source, specimens, own_options))
            continue
        home = None
        if len(sources) > 1 and isinstance(exports, pd.Series) and not isinstance(source, pd.DataFrame):
            home = export_of_file(source, exports)
        sheet = _opened(source, options)
        if len(sheet.cells) or not is_plan(sheet.cells.columns):  # a plan has no rows once enough is weighed
            sheets.append(_read_one(sheet, specimens, exports, home, options))
    if not sheets:
        return Weights.none(len(specimens))
    name, rows, other_columns = sheets[0] if len(sheets) == 1 else _stacked(sheets)
    rows = without_animals(rows, left_out)
    other_columns = other_columns.loc[rows.index]
    _check_one_sample_each(rows, other_columns, name)
    planned_sizes = rows[rows["usable"]].set_index("specimen")["planned_size"].dropna()
    return Weights(_specimen_table(rows, other_columns, specimens), problem_table(rows), planned_sizes)


def _opened(source: PathLike | pd.DataFrame, options: SheetOptions) -> Sheet:
    is_header = partial(weights_header_score, mass_column=options.mass_column)
    return read_sheet(source, is_header, what="The weights table", decimal=options.decimal, worksheet=options.worksheet)


def _read_own(sheet: Sheet, specimens: pd.Series, options: SheetOptions) -> _SheetRows:
    """The specimens have its other columns already."""
    read = _read_one(sheet, specimens, None, None, replace(options, specimen_column="specimen"))
    return read._replace(other_columns=read.other_columns[[]])


def _read_one(
    sheet: Sheet,
    specimens: pd.Series,
    exports: pd.Series | str | None,
    home: str | None,
    options: SheetOptions,
) -> _SheetRows:
    if isinstance(exports, str):
        exports = only_export_as_named(sheet, specimens, exports)
    known_names = specimens if exports is None else names_in_exports(specimens, exports)
    with sheet.blaming_encoding():
        mass = named_mass_column(sheet, options.mass_column) if options.mass_column else find_mass_column(sheet)
        if options.specimen_column:
            name_header = sheet.require(options.specimen_column)
        else:
            remedy = "Name the one to use (`specimen_column`)."
            name_header = find_specimen_column(sheet, mass.headers, known_names, remedy)
        batch_header = find_batch_column(sheet, options.batch_column)
        amounts = read_amounts(sheet, mass, options.unit)
        rows = read_rows(sheet, name_header, mass, amounts, batch_header, is_batch_named=bool(options.batch_column))

        used_headers = [name_header, mass.header]
        if batch_header is not None and rows["batch"].notna().any():
            used_headers.append(batch_header)
        other_headers = [header for header in without_plan_headers(sheet.cells.columns) if header not in used_headers]
        rows = with_specimens(split_names(rows, known_names), sheet, name_header, specimens, exports, home)

    rows = with_problems(rows)
    _check_some_are_readable(rows, sheet.name, mass.header)
    other_columns = _other_columns(sheet, other_headers).iloc[rows["sheet_row"]].set_axis(rows.index)
    other_columns = _without_numbers_weighed(other_columns, rows, sheet.name)

    say_what_was_read(sheet, mass, amounts.units, rows["kind"][rows["usable"]].dropna().unique().tolist())
    name_unused_columns(sheet, rows, other_headers)
    if sheet.encoding_doubt and rows["specimen"].isna().any():
        warn(f"{sheet.name}: some names match no specimen. {sheet.encoding_doubt}")
    return _SheetRows(sheet.name, rows, other_columns)


def _stacked(sheets: list[_SheetRows]) -> _SheetRows:
    """Several sheets as one. Their problems are found again, since an animal may be on two of them."""
    rows = pd.concat(with_batches_apart([sheet.rows for sheet in sheets]), ignore_index=True)
    other_columns = pd.concat([sheet.other_columns for sheet in sheets], ignore_index=True)
    return _SheetRows("The weights sheets", with_problems(rows), other_columns)


def with_specimens(
    rows: pd.DataFrame,
    sheet: Sheet,
    name_header: str,
    specimens: pd.Series,
    exports: pd.Series | None,
    home: str | None,
) -> pd.DataFrame:
    """Add `specimen`, the imaged animal that each name means, and `is_ambiguous`."""

    def by_row(column: pd.Series) -> pd.Series:
        return column.iloc[rows["sheet_row"]].set_axis(rows.index)

    if exports is None:
        matched = match_names(rows["name"], specimens)
    else:
        export_header = sheet.find("export")
        stated = by_row(sheet.text(export_header)) if export_header else missing_text(rows.index)
        matched = match_in_exports(rows["name"], stated, specimens, exports, sheet.name, home)
    if matched.isna().all():
        raise InputError(
            f"{sheet.name}: no name in column '{name_header}' ({listed(rows['name'].dropna(), 3)}) "
            f"is that of an imaged specimen ({listed(specimens, 3)})."
        )
    stored = sheet.stored_numbers(name_header)
    if pd.api.types.is_numeric_dtype(sheet.cells[name_header]):
        stored = sheet.cells[name_header]
    if stored is None or stored.isna().all():
        return rows.assign(specimen=matched, is_ambiguous=False)
    return rows.assign(
        specimen=matched, is_ambiguous=by_row(stored.notna()) & could_be_several(rows["name"], specimens)
    )


def _check_some_are_readable(rows: pd.DataFrame, sheet_name: str, mass_header: str) -> None:
    formulas = rows["written"][rows["written"].str.fullmatch(FORMULA)]
    if len(formulas) and rows["weight_mg"].isna().all():
        raise InputError(
            f"{sheet_name}: '{mass_header}' holds formulas with no stored value, such as '{formulas.iloc[0]}'. "
            f"{HOW_TO_CALCULATE}"
        )


def _other_columns(sheet: Sheet, headers: list[str]) -> pd.DataFrame:
    """The columns to carry along. Those with the names of columns that we fill ourselves are set apart."""
    table = pd.DataFrame({header: sheet.typed(header) for header in headers}, index=sheet.cells.index)
    names = [f"{name}_sheet" if name in WEIGHT_COLUMNS else name for name in standard_names(headers)]
    return table.set_axis(pd.Index(names), axis=1)


def _without_numbers_weighed(other_columns: pd.DataFrame, rows: pd.DataFrame, sheet_name: str) -> pd.DataFrame:
    """A count beside a weight is of the animals in the tin. Under its own header, totals would multiply by it."""
    is_weighed = rows["written"].notna()
    for header in filter(is_count_header, other_columns.select_dtypes("number").columns):
        is_several = (other_columns[header] > 1).fillna(False)
        if not (is_several & is_weighed).any():
            continue
        other_columns = other_columns.rename(columns={header: f"{header}_sheet"})
        if (is_several & ~is_weighed).any() and other_columns[f"{header}_sheet"].duplicated().any():
            warn(f"{sheet_name}: '{header}' is taken for the number that were weighed, and is not used in totals.")
    return other_columns


def _check_one_sample_each(rows: pd.DataFrame, other_columns: pd.DataFrame, sheet_name: str) -> None:
    """One name in two samples is two animals, and the sheet does not say which of them was imaged."""
    for column in other_columns.columns.intersection(["sample", "site"]):
        places = other_columns[column].groupby(rows["specimen"])
        reused = places.nunique().loc[lambda n_places: n_places > 1].index
        if len(reused):
            raise InputError(
                f"{sheet_name}: the specimens {listed(reused)} are each in more than one {column}; '{reused[0]}' is in "
                f"{listed(places.get_group(reused[0]).dropna().unique())}. Give each animal its own name, as in the "
                "images. If another column holds those names, name it (`specimen_column`)."
            )


def _specimen_table(rows: pd.DataFrame, other_columns: pd.DataFrame, specimens: pd.Series) -> pd.DataFrame:
    weights = _weights_by_specimen(rows).reindex(specimens)
    usable_first = rows.sort_values("usable", ascending=False, kind="stable").index
    others = other_columns.loc[usable_first].groupby(rows["specimen"]).first().reindex(specimens)
    if "mass_type" in weights:
        others = others.drop(columns="mass_type", errors="ignore")
    table = pd.concat([weights, others], axis=1).reset_index(drop=True)
    refused = rows["specimen"][rows["problem"].notna() & ~rows["usable"]]
    table["flag_bad_mass"] = is_among(specimens, refused).to_numpy() & weights.isna().all(axis=1).to_numpy()
    return table


def _weights_by_specimen(rows: pd.DataFrame) -> pd.DataFrame:
    """`WEIGHT_COLUMNS` and `mass_type`, indexed by specimen. All but `mass_mg` appear only where the sheet has any."""
    rows = rows[rows["usable"]].drop_duplicates("specimen").set_index("specimen")
    in_batch = rows["batch"].notna()
    table = pd.DataFrame({"mass_mg": rows["weight_mg"].mask(in_batch | rows["is_limit"])})
    if rows["is_limit"].any():
        table["mass_below_mg"] = rows["weight_mg"].where(rows["is_limit"])
    if in_batch.any():
        table["batch"] = rows["batch"]
        table["batch_size"] = rows.groupby("batch")["weight_mg"].transform("size")
        table["batch_mass_mg"] = rows["weight_mg"].where(in_batch)
    if rows["kind"].notna().any():
        table["mass_type"] = rows["kind"]
    return table
