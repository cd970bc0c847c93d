"""The sample sheet, read into a row for each sample, or for each of its parts.

fractions.py, areas.py and parts.py find those columns. Any other column, such as `site`, is carried along.
"""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from pybiomass.errors import InputError, inform, listed, warn
from pybiomass.io.factors import with_levels_of
from pybiomass.io.files import PathLike
from pybiomass.io.headers.marks import excluded_rows, is_exclusion_header, rejected_rows
from pybiomass.io.samples.areas import find_areas, is_area_header
from pybiomass.io.samples.candidates import Found
from pybiomass.io.samples.fractions import describes_place, find_fractions, is_fraction_header
from pybiomass.io.samples.names import GIVEN_NAME, occasions_of, told_apart
from pybiomass.io.samples.parts import PART, find_part_column, with_samples_values
from pybiomass.io.sheets import Sheet, read_sheet
from pybiomass.io.text import has_any_header, one_case

# Case and punctuation are ignored. After the English headers come those of other European languages.
SAMPLE_HEADERS = (
    *("sample", "sample id", "sample name", "sample code", "sample no", "sample nr", "sample number", "sample label"),
    *("probe", "proben id", "probennummer", "näyte", "prøve", "prov", "échantillon", "muestra", "vzorek"),
)
_SITE_HEADERS = ("site id", "site name", "site code", "sampling site", "study site")  # copied to `site`
_HEADER_AS_NAME = r"(?i)fraction( [a-z]+)?$|area\W+c?m[2²]"
_ANIMAL_HEADERS = ("specimen", "specimen id", "individual", "animal")


def read_samples(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    """A row for each sample, with `sample`, `fraction`, `area_m2` if the sheet has it, and its other columns.

    A sample that was sorted in parts has a row for each, named in `part`. `whole_samples` gives one for each sample.
    """
    sheet = read_sheet(source, _header_score, what="The sample sheet", takes_arguments=False)
    with sheet.blaming_encoding():
        sample_header = _find_sample_column(sheet)
        headers = [header for header in sheet.cells.columns if header != sample_header]
        table = _names(sheet, sample_header)
        part_header = find_part_column(sheet, table["sample"], headers)
        others = [header for header in headers if header != part_header]
        fractions = find_fractions(sheet, others)
        areas = find_areas(sheet, others)

    table["fraction"] = 1.0 if fractions is None else fractions.values
    if areas is not None:
        table["area_m2"] = areas.values
    used = [found.header for found in (fractions, areas) if found is not None]
    if part_header is not None:
        table[PART] = one_case(sheet.written(part_header), "parts")
        if part_header in table:
            used.append(part_header)
    for header in headers:
        if header not in used:
            table[f"{header}_sheet" if header in [*table, "area_m2"] else header] = sheet.typed(header)
    site_headers = [header for header in headers if has_any_header([header], _SITE_HEADERS)]
    renamed = {"sample": sheet.cells[sample_header]}
    if len(site_headers) == 1 and sheet.find("site") is None:
        table["site"] = one_case(sheet.text(site_headers[0]), "sites")
        renamed["site"] = sheet.cells[site_headers[0]]

    table = _without_excluded(table, sheet, has_parts=part_header is not None)
    if part_header is not None:
        table = with_samples_values(table.assign(sample=one_case(table["sample"], "samples")), sheet.name)
    _check_values(table, sheet.name, has_parts=part_header is not None)
    if fractions is None:
        _name_unused_numbers(sheet, [header for header in others if header not in used])
    _say_what_was_read(sheet, fractions, areas, part_header)
    carried = sheet.cells.drop(columns=["fraction", "area_m2"], errors="ignore").assign(**renamed)
    if GIVEN_NAME in table and GIVEN_NAME not in sheet.cells:  # a factor's levels are no longer the names
        carried = carried.drop(columns="sample")
    return with_levels_of(table, carried)


def _names(sheet: Sheet, header: str) -> pd.DataFrame:
    """`sample`, in which a name that is used on several dates, or at several sites, is told apart."""
    given = sheet.text(header).str.strip()
    names = told_apart(given, occasions_of(sheet.cells))
    if names.equals(given) or GIVEN_NAME in sheet.cells:
        return pd.DataFrame({"sample": names})
    inform(f"{sheet.name}: samples that have the same name are called such as {listed(names[names != given], 2)}.")
    return pd.DataFrame({"sample": names, GIVEN_NAME: given})


def _header_score(cells: Sequence[str]) -> int:
    """The weights sheet, on another worksheet, has a column of samples too."""
    if has_any_header(cells, _ANIMAL_HEADERS):
        return 0
    has_amounts = any(is_fraction_header(cell) or is_area_header(cell) for cell in cells if cell)
    return has_any_header(cells, SAMPLE_HEADERS) + has_amounts


def _find_sample_column(sheet: Sheet) -> str:
    header = sheet.find("sample") or sheet.find_only(*SAMPLE_HEADERS)
    if header is None:
        raise InputError(
            f"{sheet.name} has no column 'sample' among {listed(sheet.cells.columns, 12)}. "
            "Give that name to the column of the samples' names."
        )
    return header


def _without_excluded(table: pd.DataFrame, sheet: Sheet, has_parts: bool) -> pd.DataFrame:
    """A sample that was lost must not count as one with no animals."""
    excluded = sheet.is_crossed_out(_find_sample_column(sheet))
    headers = list(filter(is_exclusion_header, sheet.cells.columns))
    for header in headers:
        excluded = excluded | excluded_rows(sheet.cells[header], sheet.name)
    left_out = table["sample"][excluded].drop_duplicates()
    in_part = left_out[left_out.isin(table["sample"][~excluded])]
    if has_parts and len(in_part):
        raise InputError(
            f"{sheet.name} excludes only some rows of the samples {listed(in_part)}, and a sample that lacks a part "
            "would be too light. Exclude all of its rows, or delete a row that is no part of it."
        )
    if excluded.any():
        warn(f"{sheet.name} excludes the samples {listed(left_out)}, and they are left out.")
    for header in sheet.cells.columns:
        is_rejected = rejected_rows(sheet.cells[header]) & ~excluded
        if is_rejected.any():
            warn(
                f"{sheet.name}: the samples {listed(table['sample'][is_rejected])} are counted, whatever '{header}' "
                "says of them. To leave a sample out, write yes in a column 'exclude'."
            )
    return table[~excluded].reset_index(drop=True)


def _check_values(table: pd.DataFrame, sheet_name: str, has_parts: bool) -> None:
    names = table["sample"]
    if names.str.match(_HEADER_AS_NAME).any():
        raise InputError(f"{sheet_name} seems to have a column for each sample. Turn it, so that each has a row.")
    is_repeated = names.str.casefold().duplicated() & (not has_parts)
    how_to_divide = f"If a sample has several fractions, name each of its rows in a column '{PART}'"
    faults = {
        f"are listed twice, or have no name. {how_to_divide}": is_repeated | names.isna(),
        "need a fraction above 0 and at most 1": ~((table["fraction"] > 0) & (table["fraction"] <= 1)),
    }
    if "area_m2" in table:
        faults["need an area above 0"] = ~(table["area_m2"] > 0)
    for fault, has_fault in faults.items():
        if has_fault.any():
            raise InputError(f"{sheet_name}: the samples {listed(names[has_fault].fillna('(no name)'))} {fault}.")


def _name_unused_numbers(sheet: Sheet, headers: list[str]) -> None:
    """Where no fraction is found, any column of numbers may be one that was not understood."""
    numeric = [header for header in headers if sheet.has_numbers(header) and not describes_place(header)]
    if numeric:
        warn(
            f"{sheet.name} gives no fraction, so each sample counts as whole. If one of {listed(numeric)} says how "
            "much was imaged, add a column 'fraction' (0 to 1)."
        )


def _say_what_was_read(sheet: Sheet, fractions: Found | None, areas: Found | None, part_header: str | None) -> None:
    """A data frame whose columns have our names left nothing to choose."""
    has_our_names = {found.header for found in (fractions, areas) if found is not None} <= {"fraction", "area_m2"}
    if sheet.has_types and has_our_names and part_header in (None, PART):
        return
    of_fractions = "no column gives a fraction, so each sample counts as whole"
    if fractions is not None:
        of_fractions = f"the fractions are '{fractions.header}'{fractions.how}"
    of_areas = "no column gives an area" if areas is None else f"the areas are '{areas.header}'{areas.how}"
    of_parts = "" if part_header is None else f" '{part_header}' names the parts of a sample, whose area counts once."
    inform(f"{sheet.name}: {of_fractions}; {of_areas}.{of_parts}")
