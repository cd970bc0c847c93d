"""The corrections sheet, read into a row for each correction, under our own headers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.files import PathLike
from pybiomass.io.headers.marks import is_exclusion_header, is_remark_header, rows_to_leave_out, yes_or_no
from pybiomass.io.headers.units import words_of
from pybiomass.io.samples import SAMPLE_HEADERS
from pybiomass.io.sheets import TAXONOMY, Sheet, read_sheet
from pybiomass.io.text import has_any_header, missing_text
from pybiomass.io.weights.headers import NAME_HEADERS, SPECIMEN_HEADERS

TARGETS = ["specimen", "export", "run", "frame"]  # what a row is about

# The headers that each column may have, apart from `specimen`, `exclude`, the taxa and the sizes.
_HEADERS = {
    "export": ("export",),
    "run": ("run", "run name", "run id"),
    "frame": ("frame", "frame name", "file", "file name", "image", "image file", "path"),
    "sample": SAMPLE_HEADERS,
    "insist": ("insist",),
    "reason": ("reason", "reasons", "why"),
    "fingerprint": ("fingerprint",),
}
_NEW_VALUE = r"(new|correct(ed)?|right|true)_"  # as in 'new taxon'
_SIZE = r"(?!px_per_mm$).+_(px|mm[23]?)"
_SIZE_WITHOUT_UNIT = r"(body_|filled_)?(size|area|length|width|feret|perimeter)"
_OF_THE_RECORD = r"(\w+_)?(by|who|date|when|initials|person)"  # who made a correction, and when


class CorrectionsSheet(NamedTuple):
    name: str  # what messages call it
    rows: pd.DataFrame  # `TARGETS`, `changes`, `reason` and `fingerprint`; then the sheet's other columns, as text
    changes: list[str]  # `exclude`, and those of the taxa, `sample`, the sizes and `insist` that the sheet has
    names_are_numbers: pd.Series  # where a spreadsheet holds the specimen as a number, and so may have changed it

    @property
    def in_words(self) -> pd.Series:
        """What each row asks for, such as "leave out the run a1_2" or "taxon: Diptera"."""
        filled = [{name: cell for name, cell in row.items() if pd.notna(cell)} for row in self.rows.to_dict("records")]
        described = [_described(row, self.changes) for row in filled]
        return pd.Series(described, self.rows.index, dtype="str")


def read_corrections(source: PathLike | pd.DataFrame) -> CorrectionsSheet:
    sheet = read_sheet(
        source, _header_score, what="The corrections sheet", takes_arguments=False, may_have_summaries=False
    )
    with sheet.blaming_encoding():
        header_of = _find_columns(sheet)
        changes = ["exclude", *filter(_is_change, header_of)]
        rows = pd.DataFrame({name: _column(sheet, name, header_of.get(name)) for name in [*TARGETS, *changes]})
    rows["reason"] = _column(sheet, "reason", header_of.get("reason"))
    rows["fingerprint"] = _column(sheet, "fingerprint", header_of.get("fingerprint"))
    if "exclude" in header_of:  # a reason under that header is as good as a yes
        marks = sheet.written(header_of["exclude"])
        rows["reason"] = rows["reason"].fillna(marks.where(yes_or_no(marks).isna()))

    others = [header for header in sheet.cells.columns if header not in header_of.values()]
    _name_unused_columns(sheet, others, has_changes=changes != ["exclude"] or "exclude" in header_of)
    for header in others:
        is_ours = header in rows or _our_name(header) in rows
        rows[f"{header} (not used)" if is_ours else header] = sheet.text(header)

    rows = _without_crossed_out(rows, sheet, header_of["specimen"]).dropna(how="all")
    _check_rows(rows, changes, sheet.name)
    names_are_numbers = _held_as_numbers(sheet, header_of["specimen"])[rows.index]
    return CorrectionsSheet(sheet.name, rows.reset_index(drop=True), changes, names_are_numbers.reset_index(drop=True))


def plain_name(header: object) -> str:
    """A header as we would spell it: 'Area (mm²)' is 'area_mm2'."""
    return re.sub(r"_px2$", "_px", "_".join(words_of(header)))


def is_size(name: str) -> bool:
    return re.fullmatch(_SIZE, name) is not None


def _described(row: dict[Any, Any], changes: list[str]) -> str:
    """`row` has only the cells that are filled."""
    parts = []
    for name in filter(row.__contains__, changes):
        if name == "exclude":
            part = [f"the {target} {row[target]}" for target in ("frame", "run") if target in row][:1]
            parts.append(" ".join(["leave out" if row[name] else "keep", *part]))
        elif name == "insist":
            parts.append("insist on its weight" if row[name] else "do not insist on its weight")
        else:
            parts.append(f"{name}: {row[name]:.10g}" if is_size(name) else f"{name}: {row[name]}")
    return "; ".join(parts) or "nothing"


def _is_change(name: str) -> bool:
    return name in (*TAXONOMY, "sample", "insist") or is_size(name)


def _header_score(cells: Sequence[str]) -> int:
    """The weights, on another worksheet, have names and taxa too."""
    names = set(map(_our_name, cells))
    has_names = has_any_header(cells, [*SPECIMEN_HEADERS, *NAME_HEADERS])
    return has_names + len(names & {"reason", "exclude"})


def _our_name(header: str) -> str | None:
    name = re.sub(f"^{_NEW_VALUE}", "", plain_name(header))
    for ours, spellings in _HEADERS.items():
        if has_any_header([name], spellings):
            return ours
    if is_exclusion_header(header):
        return "exclude"
    return name if _is_change(name) else None


def _find_columns(sheet: Sheet) -> dict[str, str]:
    """The header of each column that we use, by our name for it. Beside 'new taxon', 'taxon' is the old one."""
    specimen_header = sheet.find_only(*SPECIMEN_HEADERS) or sheet.require("specimen", *NAME_HEADERS)
    candidates: dict[str, list[str]] = {"specimen": [specimen_header]}
    others = [header for header in sheet.cells.columns if header != specimen_header]
    for header in others:
        name = _our_name(header)
        if name is not None:
            candidates.setdefault(name, []).append(header)
    remarks = [header for header in others if is_remark_header(header)]
    if remarks:
        candidates.setdefault("reason", remarks[:1])

    header_of = {}
    for name, headers in candidates.items():
        new_values = [header for header in headers if re.match(_NEW_VALUE, plain_name(header))]
        header_of[name] = str(sheet.only(new_values or headers, name))
    return header_of


def _column(sheet: Sheet, name: str, header: str | None) -> pd.Series:
    if header is None and name == "exclude":
        return pd.Series(pd.NA, sheet.cells.index, dtype="boolean")
    if header is None:
        return missing_text(sheet.cells.index)
    if name == "exclude":
        return rows_to_leave_out(sheet.cells[header], sheet.name)
    if name == "insist":
        return _insisted(sheet, header)
    if is_size(name):
        return _sizes(sheet, header)
    if name == "specimen":  # one may be called NA
        return sheet.text(header).str.strip().replace("", np.nan)
    return sheet.names(header)


def _insisted(sheet: Sheet, header: str) -> pd.Series:
    written = sheet.written(header)
    answers = yes_or_no(written)
    unclear = written[written.notna() & answers.isna()]
    if len(unclear):
        raise InputError(f"{sheet.name}: the column '{header}' must say yes or no, not {listed(unclear.unique(), 3)}.")
    return answers


def _sizes(sheet: Sheet, header: str) -> pd.Series:
    sizes = sheet.numbers(header)
    impossible = sizes.notna() & ~(np.isfinite(sizes) & (sizes > 0))
    if impossible.any():
        raise InputError(
            f"{sheet.name}: '{header}' must be above zero, not {listed(sheet.text(header)[impossible], 3)}. "
            "To leave an animal out, write yes in a column 'exclude'."
        )
    return sizes


def _name_unused_columns(sheet: Sheet, headers: list[str], has_changes: bool) -> None:
    filled = [header for header in headers if sheet.written(header).notna().any()]
    for header in filled:
        if re.fullmatch(f"({_NEW_VALUE})?{_SIZE_WITHOUT_UNIT}", plain_name(header)):
            raise InputError(f"{sheet.name}: give '{header}' its unit, as in area_px, area_mm2 or length_mm.")
    what_can_change = "A correction goes under exclude, taxon, sample, insist, or a size such as area_px"
    if not has_changes:
        raise InputError(f"{sheet.name} has no column that changes anything. {what_can_change}.")
    is_record = [is_remark_header(header) or re.fullmatch(_OF_THE_RECORD, plain_name(header)) for header in filled]
    unused = [header for header, harmless in zip(filled, is_record, strict=True) if not harmless]
    if unused:
        warn(f"{sheet.name}: the columns {listed(unused)} are not used. {what_can_change}; a weight in `masses`.")


def _without_crossed_out(rows: pd.DataFrame, sheet: Sheet, specimen_header: str) -> pd.DataFrame:
    crossed_out = sheet.is_crossed_out(specimen_header)
    if crossed_out.any():
        warn(f"{sheet.name}: the rows of {listed(rows['specimen'][crossed_out])} are crossed out, and are not used.")
    return rows[~crossed_out]


def _check_rows(rows: pd.DataFrame, changes: list[str], sheet_name: str) -> None:
    nameless = rows[rows["specimen"].isna()]
    if len(nameless):
        cells = ", ".join(map(str, nameless.iloc[0].dropna()))
        raise InputError(f"{sheet_name}: every row needs a specimen, and the row '{cells}' has none.")
    is_of_a_part = rows[["run", "frame"]].notna().any(axis=1)
    changes_animal = rows[changes].drop(columns="exclude").notna().any(axis=1)
    mixed = rows["specimen"][is_of_a_part & changes_animal]
    if len(mixed):
        raise InputError(
            f"{sheet_name}: a run or a frame can only be left out, but the rows of {listed(mixed.unique())} change "
            "more. Put a taxon, sample, size or weight on a row of its own, with no run or frame."
        )


def _held_as_numbers(sheet: Sheet, header: str) -> pd.Series:
    if pd.api.types.is_numeric_dtype(sheet.cells[header]):
        return sheet.cells[header].notna()
    stored = sheet.stored_numbers(header)
    return pd.Series(False, sheet.cells.index) if stored is None else stored.notna()
