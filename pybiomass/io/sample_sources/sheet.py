"""A sheet that says which sample each specimen is from. Its names are matched as those of the weights sheet are."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from pybiomass.errors import InputError, inform, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.io.headers.counts import is_count_header
from pybiomass.io.headers.marks import is_exclusion_header
from pybiomass.io.samples import PART, SAMPLE_HEADERS
from pybiomass.io.samples.parts import is_part_header
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.text import as_text, has_any_header, key, one_case
from pybiomass.io.weights import standard_names
from pybiomass.io.weights.batches import split_names
from pybiomass.io.weights.exports import export_of_file, names_in_exports, only_export_as_named
from pybiomass.io.weights.headers import BATCH_HEADERS, NAME_HEADERS, SPECIMEN_HEADERS, find_specimen_column
from pybiomass.io.weights.mass_column import mass_like_columns
from pybiomass.io.weights.reading import with_specimens


def read_specimens_samples(
    sources: Sequence[PathLike | pd.DataFrame], specimens: pd.Series, exports: pd.Series | str | None
) -> pd.DataFrame:
    """A row for each of the `specimens`, with its `sample` and the sheets' other columns. See `read_weights`."""
    sheets = []
    for source in sources:
        home = None
        if len(sources) > 1 and isinstance(exports, pd.Series) and not isinstance(source, pd.DataFrame):
            home = export_of_file(source, exports)
        sheet = read_sheet(source, _header_score, what="The table in `sample_from`", takes_arguments=False)
        with sheet.blaming_encoding():
            sheets.append(_read_one(sheet, specimens, exports, home))
    rows = pd.concat(sheets)
    rows["sample"] = one_case(rows["sample"].reset_index(drop=True), "samples").array
    _check_one_place_each(rows)
    return rows.groupby(level=0).first().reindex(specimens).set_axis(specimens.index)


def _header_score(cells: Sequence[str]) -> int:
    has_names = has_any_header(cells, [*SPECIMEN_HEADERS, *NAME_HEADERS])
    return has_any_header(cells, SAMPLE_HEADERS) * (1 + has_names)


def _read_one(sheet: Sheet, specimens: pd.Series, exports: pd.Series | str | None, home: str | None) -> pd.DataFrame:
    """Its rows, indexed by the imaged specimen that each means."""
    sample_header = sheet.find("sample") or sheet.find_only(*SAMPLE_HEADERS)
    if sample_header is None or sheet.cells.empty:
        raise InputError(
            f"{sheet.name} needs a row for each animal, with its `specimen` and `sample`. It has "
            f"{len(sheet.cells)} rows, and the columns {listed(sheet.cells.columns, 12)}."
        )
    if isinstance(exports, str):
        exports = only_export_as_named(sheet, specimens, exports)
    known_names = specimens if exports is None else names_in_exports(specimens, exports)
    remedy = "Head their column 'specimen'. (A sheet with a row for each sample goes in `samples`.)"
    name_header = find_specimen_column(sheet, [sample_header], known_names, remedy)
    rows = pd.DataFrame({"sheet_row": sheet.cells.index, "name": sheet.text(name_header).str.strip()})
    rows = split_names(rows.assign(written=None, weight_mg=None, batch=None), known_names)
    rows = with_specimens(rows, sheet, name_header, specimens, exports, home)

    is_unmatched = rows["specimen"].isna() | rows["is_ambiguous"]
    if is_unmatched.any():
        warn(f"{sheet.name}: the names {listed(rows['name'][is_unmatched].unique())} match no one imaged specimen.")
    rows = rows[~is_unmatched]
    table = _other_columns(sheet, [name_header, sample_header]).assign(sample=sheet.typed(sample_header))
    table["sample"] = as_text(table["sample"].str.strip())
    if not sheet.has_types:  # R writes NA for an animal that has none
        table["sample"] = table["sample"].where(sheet.written(sample_header).notna())
    return table.iloc[rows["sheet_row"]].set_axis(pd.Index(rows["specimen"].array))


def _other_columns(sheet: Sheet, used: list[str]) -> pd.DataFrame:
    """Those that are carried along. The sheet may be the weights sheet too, whose own columns are left to `masses`."""
    headers = [header for header in sheet.cells.columns if header not in used and key(header) != "export"]
    of_weights = [column.header for column in mass_like_columns(sheet)]
    if of_weights:
        inform(f"{sheet.name}: {listed(of_weights)} is not read here. Weights are read from `masses`.")
        headers = [header for header in headers if _describes_animal(header) and header not in of_weights]
    table = pd.DataFrame({header: sheet.typed(header) for header in headers}, index=sheet.cells.index)
    names = [PART if key(name) == PART else name for name in standard_names(headers)]
    return table.set_axis(pd.Index(names, dtype="str"), axis=1)


def _describes_animal(header: str) -> bool:
    """On a weights sheet, a date or a count may be that of the weighing."""
    is_of_weighing = has_any_header([header], ["date", "insist", "mass type", *BATCH_HEADERS])
    return not (is_of_weighing or is_count_header(header) or is_exclusion_header(header))


def _check_one_place_each(rows: pd.DataFrame) -> None:
    for header in ["sample", *filter(is_part_header, rows.columns)]:
        places = rows[header].groupby(level=0)
        reused = places.nunique().loc[lambda n_places: n_places > 1].index
        if len(reused):
            raise InputError(
                f"By `sample_from`, the specimens {listed(reused)} each have more than one '{header}'; '{reused[0]}' "
                f"has {listed(places.get_group(reused[0]).dropna().unique())}. Give each animal one."
            )
