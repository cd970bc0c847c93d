"""A table that has been read, whose columns can be had as text, as numbers or with a type of their own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.sheets.decimals import DecimalMark, counts_without_separators, parse_numbers
from pybiomass.io.sheets.rows import REPEAT_MARK
from pybiomass.io.sheets.workbooks import WorkbookCells
from pybiomass.io.text import MISSING, NUMBER_CELL, as_text, key, one_case, one_spelling

# Columns that name things, in any table. They stay text even when every name looks like a number.
IDENTIFIERS = (
    "specimen",
    "run",
    "camera",
    "taxon",
    "sample",
    "batch",
    "site",
    "station",
    "individual",
    "path",
    "export",
)
# Columns that name taxa. They are text too, and each taxon in them is given one spelling.
TAXONOMY = ("taxon", "taxa", "morphospecies", "species", "genus", "family", "order")
PLACES = ("sample", "site")  # each name in them is given one letter case

SPREADSHEET_ERROR = r"#[A-Z][A-ZÄÖ/0_]+[!?]"  # such as #DIV/0!, #REF! and, in German, #WERT!
FORMULA = r"=.+"
HOW_TO_CALCULATE = "Open the workbook in a spreadsheet program and save it, which stores the formulas' results."

_ISO_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?"
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]?\d+)?"
_CODE = r"0\d+|\d{16,}"  # as a float, it would lose its leading zeros or its last digits
_DITTO = ('"', "''", '-"-', "〃", "”", "„", "ditto")


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are still text, unless it came as a data frame or a Parquet file, which have types."""

    cells: pd.DataFrame
    name: str  # what messages call it
    decimal: DecimalMark
    has_types: bool = False
    title: str = ""  # the text above its header, and the name of its worksheet
    notes: tuple[str, ...] = ()  # under the table, and in the comments on a workbook's cells
    workbook: WorkbookCells | None = None
    encoding_doubt: str | None = None  # a sentence, if its letters may have been misread
    _written: dict[str, pd.Series] = field(default_factory=dict, repr=False)  # the columns that have been asked for

    @cached_property
    def _headers_by_key(self) -> dict[str, list[str]]:
        headers: dict[str, list[str]] = {}
        for header in self.cells.columns.tolist():
            headers.setdefault(key(header), []).append(header)
        return headers

    def find(self, *spellings: str) -> str | None:
        """The header of the first of `spellings` that the sheet has, whatever its case and punctuation."""
        for spelling in spellings:
            header = self.only(self._headers_by_key.get(key(spelling), []), spelling)
            if header is not None:
                return header
        return None

    def find_only(self, name: str, *other_spellings: str) -> str | None:
        """As `find`, but it is an error if the sheet has several of the spellings, over different values."""
        wanted = {key(spelling) for spelling in (name, *other_spellings)}
        return self.only([header for header in self.cells.columns if key(header) in wanted], name)

    def only(self, headers: list[str], meaning: str) -> str | None:
        """The one of `headers`, if there is any. It is an error if there are several that differ."""
        for header in headers:
            self.check_not_repeated(header)
        if len(headers) > 1 and len(self.distinct(headers)) > 1:
            raise InputError(
                f"{self.name}: any of the columns {listed(headers)} could be the {meaning}. Rename all but one."
            )
        return headers[0] if headers else None

    def distinct(self, headers: Iterable[str]) -> list[str]:
        """`headers`, less those whose column is a copy of an earlier one."""
        kept: list[str] = []
        for header in headers:
            if not any(self.text(header).equals(self.text(other)) for other in kept):
                kept.append(header)
        return kept

    def check_not_repeated(self, header: str) -> None:
        if header + REPEAT_MARK in self.cells:
            raise InputError(
                f"{self.name} has more than one column named '{header}'. Rename one or, if two tables stand side by "
                "side, put them under one header."
            )

    def require(self, name: str, *other_spellings: str) -> str:
        """The header that `find` gives. It is an error if there is none."""
        column = self.find(name, *other_spellings)
        if column is None:
            raise InputError(f"{self.name} has no column '{name}'. Its columns are {listed(self.cells.columns, 12)}.")
        return column

    def with_column(self, header: str, text: pd.Series, in_place_of: list[str]) -> Sheet:
        """The sheet with one more column of text, and without some others."""
        workbook = None if self.workbook is None else self.workbook.with_plain_column(header)
        cells = self.cells.drop(columns=in_place_of).assign(**{header: text})
        return replace(self, cells=cells, workbook=workbook, _written={})

    @contextmanager
    def blaming_encoding(self) -> Iterator[None]:
        """Add the doubt of the encoding, if there is one, to an error about this sheet."""
        try:
            yield
        except InputError as error:
            if self.encoding_doubt is None:
                raise
            raise InputError(f"{error} {self.encoding_doubt}") from None

    def text(self, column: str) -> pd.Series:
        """A column as text, missing where it is blank."""
        return as_text(self.cells[column])

    def written(self, column: str) -> pd.Series:
        """A column as text with no outer spaces, missing where it is blank or says so, as 'NA' and '-' do."""
        if column not in self._written:
            text = self.text(column).str.strip()
            self._written[column] = text.mask(text.isin(MISSING))
        return self._written[column]

    def has_numbers(self, column: str) -> bool:
        cells = self.cells[column]
        if pd.api.types.is_float_dtype(cells) or pd.api.types.is_integer_dtype(cells):
            return bool(cells.notna().any())
        return bool(self.written(column).str.fullmatch(NUMBER_CELL).any())

    def numbers(self, column: str, counts: bool = False) -> pd.Series:
        """A column as floats. It is an error if a cell holds something else.

        `counts` says that the column holds whole numbers, so that 4.422 is a number of thousands.
        """
        written = self.cells[column]
        if counts and isinstance(written.dtype, pd.StringDtype):
            numbers = self.parse_numbers(counts_without_separators(written))
        else:
            numbers = self.parse_numbers(written)
        if numbers.hasnans:
            unparsed = written[numbers.isna()].dropna()
            self.refuse_as_numbers(unparsed[~unparsed.isin(MISSING)])
        return numbers

    def refuse_as_numbers(self, cells: pd.Series) -> None:
        """It is an error if there are any `cells`, which are from a column that should hold numbers."""
        if cells.empty:
            return
        message = f"{self.name}: column '{cells.name}' should hold numbers, but holds {listed(cells.unique(), 3)}."
        if as_text(cells).str.fullmatch(FORMULA).any():
            message += f" {HOW_TO_CALCULATE}"
        raise InputError(message)

    def parse_numbers(self, cells: pd.Series) -> pd.Series:
        """The cells of a column, or what is left of them after cleaning, as floats; missing where they are not."""
        stored = self.stored_numbers(str(cells.name))
        if stored is None:
            return parse_numbers(cells, self.decimal, self.name)
        return parse_numbers(cells.where(stored.isna()), self.decimal, self.name).fillna(stored)

    def stored_numbers(self, column: str) -> pd.Series | None:
        """Those cells that a workbook holds as numbers."""
        return None if self.workbook is None else self.workbook.numbers[column]

    def merged_from(self, column: str) -> pd.Series:
        """A number that the rows of each merged cell share; missing for the other rows."""
        if self.workbook is None:
            return pd.Series(np.nan, self.cells.index)
        return self.workbook.merged_from[column]

    def is_percentage(self, column: str) -> pd.Series:
        """Which cells a workbook shows as 25% and stores as 0.25."""
        if self.workbook is None:
            return pd.Series(False, self.cells.index)
        return self.workbook.is_percentage[column]

    def is_crossed_out(self, column: str) -> pd.Series:
        if self.workbook is None:
            return pd.Series(False, self.cells.index)
        return self.workbook.is_crossed_out[column]

    def typed(self, column: str) -> pd.Series:
        """A column as flags, times or numbers if all of its cells are such, and otherwise as text."""
        cells = self.cells[column]
        if key(column) in TAXONOMY:
            return one_spelling(self._names(column, missing=not self.has_types))
        if key(column) in PLACES:
            return one_case(self._names(column, missing=False), f"{key(column)}s")
        if key(column) in IDENTIFIERS:
            return as_text(cells)
        if self.has_types:
            return cells
        return self._with_inferred_type(cells.mask(cells.isin(MISSING)))

    def names(self, column: str) -> pd.Series:
        """A column as `written` gives it, with the name above in place of a ditto mark."""
        return self._names(column, missing=True)

    def _names(self, column: str, missing: bool) -> pd.Series:
        """Names, with the one above in place of a ditto mark. With `missing`, a word such as NA is no name."""
        names = self.written(column) if missing else self.text(column)
        is_ditto = names.isin(_DITTO)
        if is_ditto.any():
            return names.mask(is_ditto, names.mask(is_ditto).ffill())
        return names

    def _with_inferred_type(self, text: pd.Series) -> pd.Series:
        filled = text.dropna()
        if filled.str.fullmatch(_PLAIN_NUMBER).all():  # the usual case, which needs no search for distinct values
            return self.parse_numbers(text)
        distinct = pd.Series(filled.unique())
        if distinct.str.lower().isin(["true", "false"]).all():
            flags = text.str.lower() == "true"
            return flags.astype("boolean").mask(text.isna()) if text.hasnans else flags
        if distinct.str.fullmatch(_ISO_TIME).all():
            return pd.to_datetime(text, format="ISO8601", errors="coerce")

        is_failed = distinct.str.fullmatch(SPREADSHEET_ERROR)
        if self.workbook is not None:
            is_failed |= distinct.str.fullmatch(FORMULA)
        has_codes = distinct.str.fullmatch(_CODE).any()
        has_words = not distinct[~is_failed].str.contains(r"\d|[iI]nf").all()
        if has_codes or has_words:
            return text
        failed = text.isin(distinct[is_failed])
        numbers = self.parse_numbers(text)
        if numbers.count() + failed.sum() < text.count():
            return text
        if failed.any():
            self._warn_of_failed(text[failed])
        return numbers

    def _warn_of_failed(self, cells: pd.Series) -> None:
        message = f"{self.name}: column '{cells.name}' holds {listed(cells.unique(), 3)}, which is read as missing."
        if cells.str.fullmatch(FORMULA).any():
            message += f" {HOW_TO_CALCULATE}"
        warn(message)
