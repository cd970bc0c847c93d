"""Telling such a table from other inputs, and reading one or several."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import InputError, listed, quietly, warn
from pybiomass.io.animal_tables.names import animal_names, find_names
from pybiomass.io.animal_tables.sizes import with_sizes
from pybiomass.io.exports.animals import export_labels
from pybiomass.io.exports.device import is_device_header, is_device_table
from pybiomass.io.exports.frames import Source, standardize
from pybiomass.io.exports.layout import as_export
from pybiomass.io.files import PathLike, as_path, one_or_several
from pybiomass.io.headers.counts import MASS_OF, is_count_header, whose_mass
from pybiomass.io.headers.marks import excluded_rows, is_exclusion_header, rejected_rows
from pybiomass.io.headers.sizes import is_size_header
from pybiomass.io.sheets import TABLE_SUFFIXES, TAXONOMY, Sheet, read_sheet
from pybiomass.io.text import as_text, has_any_header, key, missing_text
from pybiomass.io.weights import WEIGHT_COLUMNS, SheetOptions, standard_names
from pybiomass.io.weights.mass_column import find_mass_column, mass_like_columns, named_mass_column

_NUMBER = r"[.,]?\d"
_MAX_HEADER_LENGTH = 49  # a longer cell that mentions a length is a title or a note
_OTHER_MASS_COLUMNS = ("mass_g", "mass_ug", "mass_µg")  # that `fit` would take for the weights


class AnimalTables(NamedTuple):
    specimens: pd.DataFrame  # without their weights
    frames: pd.DataFrame  # a row for each, with no image, by which sheets and corrections find them
    weighed: list[Sheet]  # the tables that have weights, as `read_weights` takes them
    left_out: list[str]  # the names of the rows that a table excludes
    mm_per_unit: dict[str, float]  # of each header that `length_mm` stands in for


class _Table(NamedTuple):
    sheet: Sheet
    animals: pd.DataFrame
    has_weights: bool
    is_excluded: pd.Series
    mm_per_unit: dict[str, float]


def holds_animals(source: Source, options: SheetOptions) -> bool:
    """Whether `source` is one or more such tables, and not images, frames or a device's table."""
    kinds = {_is_table_of_animals(each, options) for each in one_or_several(source, "export")}
    if len(kinds) > 1:
        raise InputError(
            "`export` has both a table of sizes and images or frames. No model takes both, so run each by itself."
        )
    return kinds.pop()


def _is_table_of_animals(source: PathLike | pd.DataFrame, options: SheetOptions) -> bool:
    if not isinstance(source, pd.DataFrame):
        path = as_path(source, "export")
        if not path.is_file() or path.suffix.lower() not in TABLE_SUFFIXES:
            return False
    with quietly():
        sheet = _opened(source, options)
    filled = [header for header in sheet.cells.columns if sheet.cells[header].notna().any()]
    is_of_frames = is_device_table(sheet) or has_any_header(filled, ["path", "area_px"])
    return not is_of_frames and any(map(is_size_header, sheet.cells.columns))


def _opened(source: PathLike | pd.DataFrame, options: SheetOptions) -> Sheet:
    return read_sheet(source, _header_score, decimal=options.decimal, worksheet=options.worksheet)


def _header_score(cells: Sequence[str]) -> int:
    """A table of frames comes first, since it is read in another way."""
    if is_device_header(cells) or (has_any_header(cells, ["specimen"]) and has_any_header(cells, ["path", "area_px"])):
        return 3
    filled = [cell for cell in cells if cell]
    has_size = any(is_size_header(cell) for cell in filled if len(cell) <= _MAX_HEADER_LENGTH and not cell[0].isdigit())
    return has_size * (1 + (len(filled) > 1))


def read_animal_tables(source: Source, options: SheetOptions, mass_column: str | None) -> AnimalTables:
    """`options` say how to open them. Their weights are in the `mass_column`, if that is given."""
    sources = one_or_several(source, "export")
    tables = []
    for number, each in enumerate(sources, start=1):
        export = f"table {number}" if isinstance(each, pd.DataFrame) else as_export(as_path(each).with_suffix(""))
        sheet = _opened(each, options)
        with sheet.blaming_encoding():
            tables.append(_read_one(sheet, export, mass_column))

    stacked = pd.concat([table.animals for table in tables], ignore_index=True)
    if stacked.duplicated(["export", "specimen"]).any():
        raise InputError("`export` names one table twice.")
    for_fingerprints = ["length_mm", "area_mm2"]
    frames = standardize(stacked.filter(["specimen", "taxon", "export", *for_fingerprints]), ["specimen"])
    specimens = stacked.drop(columns="export").assign(**frames[stacked.columns.intersection(["specimen", "taxon"])])
    labels = export_labels(frames)
    if labels is not None:
        specimens = specimens.join(labels, on="specimen")

    owner = pd.Series(range(len(tables))).repeat([len(table.animals) for table in tables]).to_numpy()
    weighed = [
        _as_weights_sheet(table.sheet, specimens["specimen"][owner == number])
        for number, table in enumerate(tables)
        if table.has_weights
    ]
    is_excluded = pd.concat([table.is_excluded for table in tables], ignore_index=True)
    left_out = specimens["specimen"][is_excluded].tolist()
    mm_per_unit = {header: mm for table in tables for header, mm in table.mm_per_unit.items()}
    return AnimalTables(specimens, frames, weighed, left_out, mm_per_unit)


def _read_one(sheet: Sheet, export: str, mass_column: str | None) -> _Table:
    if sheet.cells.empty:
        raise InputError(f"{sheet.name} has a header and no rows.")
    for header in sheet.cells.columns:
        sheet.check_not_repeated(header)
    name_header = find_names(sheet)
    headers = [header for header in sheet.cells.columns if header != name_header and not is_exclusion_header(header)]
    sizes = [header for header in headers if is_size_header(header) and sheet.written(header).str.match(_NUMBER).any()]
    if not sizes:
        raise InputError(f"{sheet.name}: there are no numbers under {listed(filter(is_size_header, headers))}.")

    animals = pd.DataFrame(
        {header: sheet.typed(header) for header in headers if header not in sizes}, sheet.cells.index
    )
    animals = animals.set_axis(pd.Index(standard_names(list(animals.columns)), dtype="str"), axis=1)
    animals["export"] = as_text(animals.get("export", missing_text(animals.index))).fillna(export)
    animals.insert(0, "specimen", animal_names(sheet, name_header, animals))
    animals, mm_per_unit = with_sizes(animals, sheet, sizes)

    has_weights = mass_column is not None or _has_weights(sheet)
    if has_weights:
        mass = named_mass_column(sheet, mass_column) if mass_column else find_mass_column(sheet)
        animals = _ready_for_weights(animals, mass.header)
    names = animals["specimen"]
    is_excluded = _excluded(sheet, sizes, names) | _shows_no_animal(sheet, name_header, names)
    return _Table(sheet, animals, has_weights, is_excluded, mm_per_unit)


# Weights, and rows to leave out


def _has_weights(sheet: Sheet) -> bool:
    """An empty column waits to be filled in."""
    own = [column for column in mass_like_columns(sheet) if column.part != "tare"]
    return any(sheet.written(column.header).notna().any() for column in own)


def _ready_for_weights(animals: pd.DataFrame, mass_header: str) -> pd.DataFrame:
    """Without the columns that `read_weights` fills; and with whose each weight is, if the rows are counted."""
    if any(map(is_count_header, animals.columns)):
        stated = as_text(animals.get(MASS_OF, missing_text(animals.index)))
        animals[MASS_OF] = stated.fillna(pd.Series(whose_mass(mass_header), animals.index, dtype="str"))
    ours = [*WEIGHT_COLUMNS, *_OTHER_MASS_COLUMNS]
    animals = animals.drop(columns=[mass_header, "mass_type"], errors="ignore")
    return animals.rename(columns={name: f"{name}_sheet" for name in ours})


def _as_weights_sheet(sheet: Sheet, names: pd.Series) -> Sheet:
    """On a weights sheet, a count is that of the animals in a tin. Here `mass_of` says what it means for the weight."""
    unwanted = [header for header in sheet.cells.columns if is_count_header(header) or key(header) == "specimen"]
    return sheet.with_column("specimen", names.set_axis(sheet.cells.index), in_place_of=unwanted)


def _shows_no_animal(sheet: Sheet, name_header: str | None, names: pd.Series) -> pd.Series:
    """People list an empty sample as a row that has only its name."""
    masses = [column.header for column in mass_like_columns(sheet)]
    measured = [header for header in sheet.cells.columns if is_size_header(header) or is_count_header(header)]
    named = [header for header in sheet.cells.columns if header == name_header or key(header) in TAXONOMY]
    is_blank = pd.concat(map(sheet.written, [*named, *measured, *masses]), axis=1).isna().all(axis=1)
    if is_blank.any():
        warn(f"{sheet.name}: {listed(names[is_blank])} have no name, taxon, size, count or weight, and are left out.")
    return is_blank


def _excluded(sheet: Sheet, sizes: list[str], names: pd.Series) -> pd.Series:
    excluded = sheet.is_crossed_out(sizes[0])
    for header, cells in sheet.cells.items():
        if is_exclusion_header(header):
            excluded = excluded | excluded_rows(cells, sheet.name)
    if excluded.all():
        raise InputError(f"{sheet.name} excludes every row.")
    if excluded.any():
        warn(f"{sheet.name} excludes or crosses out {listed(names[excluded])}, and they are left out.")
    for header, cells in sheet.cells.items():
        is_rejected = rejected_rows(cells) & ~excluded
        if is_rejected.any():
            warn(
                f"{sheet.name}: {listed(names[is_rejected])} are counted, whatever '{header}' says of them. "
                "To leave a row out, write yes in a column 'exclude'."
            )
    return excluded
