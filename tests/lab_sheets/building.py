"""The records of the sheets, the ways in which they are saved, and the made-up animals on them."""

import datetime as dt
import re
import textwrap
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import openpyxl
from openpyxl.comments import Comment
from openpyxl.styles import Font


@dataclass(frozen=True)
class Sheet:
    name: str
    content: Callable
    ordinary: bool

    def write(self, folder) -> Path:
        suffix, save = self.content()
        path = Path(folder) / (self.name + suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path)
        return path


@dataclass(frozen=True)
class WeightSheet(Sheet):
    specimens: list
    mass_mg: dict | None
    kind: str | None
    sample: dict | None


@dataclass(frozen=True)
class SampleSheet(Sheet):
    samples: list
    fraction: dict | None
    area_m2: dict | None
    site: dict | None


WEIGHT_SHEETS: list[WeightSheet] = []
SAMPLE_SHEETS: list[SampleSheet] = []


def by_name(names, values):
    return None if values is None else dict(zip(names, values, strict=True))


def weights(names, mass_mg, kind="dry", *, ordinary=True, sample=None):
    def register(content):
        truth = by_name(names, mass_mg), kind, by_name(names, sample)
        WEIGHT_SHEETS.append(WeightSheet(content.__name__, content, ordinary, list(names), *truth))
        return content

    return register


def samples(names, fraction, area_m2=None, site=None, *, ordinary=True):
    def register(content):
        truth = by_name(names, fraction), by_name(names, area_m2), by_name(names, site)
        SAMPLE_SHEETS.append(SampleSheet(content.__name__, content, ordinary, list(names), *truth))
        return content

    return register


# File formats. Each gives a suffix and a function that saves to a path.


def text(body, suffix=".csv", encoding="utf-8", newline="\n"):
    data = textwrap.dedent(body).lstrip("\n").replace("\n", newline).encode(encoding)
    return suffix, lambda path: path.write_bytes(data)


def delimited(rows, sep=",", decimal=".", **options):
    def show(value):
        if isinstance(value, float):
            return f"{value:.8f}".rstrip("0").rstrip(".").replace(".", decimal)
        return "" if value is None else str(value)

    def quote(cell):
        return f'"{cell}"' if sep in cell else cell

    return text("".join(sep.join(quote(show(value)) for value in row) + "\n" for row in rows), **options)


def continental(rows, encoding="cp1252"):
    return delimited(rows, sep=";", decimal=",", encoding=encoding, newline="\r\n")


def parquet(frame):
    return ".parquet", frame.to_parquet


@dataclass(frozen=True)
class Formula:
    """A formula with the result that a spreadsheet program stores beside it."""

    source: str
    result: float | str


def store_results(path, results):
    """Put the results of formulas into the file, which openpyxl does not do."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for number, address, result in results:
        part = f"xl/worksheets/sheet{number}.xml"
        cell_type = ' t="e"' if isinstance(result, str) else ""
        pattern = rf'<c r="{address}"([^>]*)>(<f>[^<]*</f>)<v\s*(?:/>|></v>)'
        xml, found = re.subn(pattern, rf'<c r="{address}"\1{cell_type}>\2<v>{result}</v>', parts[part].decode())
        assert found == 1, address
        parts[part] = xml.encode()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


def workbook(tabs, merge=(), formats=None, hidden=(), struck_rows=()):
    """Write rows, or a dict of rows by worksheet. The layout options apply to the first visible worksheet."""
    tabs = tabs if isinstance(tabs, dict) else {"Sheet1": tabs}

    def save(path):
        book, results = openpyxl.Workbook(), []
        book.remove(book.active)
        for number, (title, rows) in enumerate(tabs.items(), 1):
            tab = book.create_sheet(title)
            tab.sheet_state = "hidden" if title in hidden else "visible"
            for r, row in enumerate(rows, 1):
                for c, value in enumerate(row, 1):
                    cell = tab.cell(r, c, value.source if isinstance(value, Formula) else value)
                    if isinstance(value, Formula):
                        results.append((number, cell.coordinate, value.result))
        book.active = first = next(tab for tab in book if tab.title not in hidden)
        for area in merge:
            first.merge_cells(area)
        for column, number_format in (formats or {}).items():
            for cell in first[column]:
                cell.number_format = number_format
        for r in struck_rows:
            for cell in first[r]:
                cell.font = Font(strike=True, color="FF0000")
        book.save(path)
        store_results(path, results)

    return ".xlsx", save


def table(header, *columns):
    """Rows from a header with | between its cells, and columns. A column that is not a list is repeated."""
    length = max(len(column) for column in columns if isinstance(column, list))
    columns = [column if isinstance(column, list) else [column] * length for column in columns]
    assert len(header.split("|")) == len(columns), header
    return [[cell or None for cell in header.split("|")], *map(list, zip(*columns, strict=True))]


def times(values, factor):
    return [round(value * factor, 9) for value in values]


def plus(first, second):
    return [round(a + b, 9) for a, b in zip(first, second, strict=True)]


def minus(first, second):
    return plus(first, times(second, -1))


def formulas(source, results, first_row=2):
    return [Formula(source.format(r=r), result) for r, result in enumerate(results, first_row)]


def without(values, *positions, mark=None):
    return [mark if position in positions else value for position, value in enumerate(values)]


# The animals

IDS = ["EX-001", "EX-002", "EX-003", "EX-004", "EX-005", "EX-006"]
WELLS = ["A1", "A2", "A3", "B1", "B2", "B3"]
CODES = ["Bae_rho_01", "Gam_pul_01", "Leu_fus_01", "Hyd_sil_01", "Elm_aen_01", "Ase_aqu_01"]
NUMBERS = [101, 102, 103, 104, 105, 106]
TAXA = ["Baetis rhodani", "Gammarus pulex", "Leuctra fusca", "Hydropsyche siltalai", "Elmis aenea", "Asellus aquaticus"]
LENGTH = [6.8, 11.4, 5.9, 13.2, 2.1, 7.7]
DRY = [0.84, 4.62, 0.37, 7.15, 0.29, 2.48]
WET = [4.9, 21.7, 2.1, 38.4, 0.8, 11.6]
ASH = [0.07, 1.21, 0.03, 0.64, 0.02, 0.71]
AFDM = minus(DRY, ASH)
TIN = [31.42, 30.87, 32.05, 31.16, 29.94, 30.53]
GROSS = plus(TIN, DRY)
TIN_NO = [17, 18, 19, 21, 22, 23]
BEETLES = ["CAR0412", "CAR0413", "CAR0414", "CAR0415", "CAR0416", "CAR0417"]
BEETLE_DRY = [54.3, 18.9, 212.6, 3.4, 61.0, 9.7]
MIDGES = ["chi_1", "chi_2", "chi_3", "chi_10", "chi_11", "chi_12"]
MIDGE_DRY = [0.042, 0.118, 0.009, 0.236, 0.075, 0.051]
JARS = ["R1", "R1", "R1", "R2", "R2", "R2"]
DAY = dt.date(2023, 5, 16)


DRY_G = times(DRY, 0.001)
WIDTH = [0.92, 1.41, 0.78, 1.55, 0.44, 1.63]
PHOTOS = [f"IMG_{n}" for n in range(4471, 4477)]
SNAILS = ["Rb01", "Rb02", "Rb03", "Rb04", "Rb05", "Rb06"]
TISSUE = [12.4, 8.1, 21.7, 5.6, 15.3, 9.9]
SHELL = [61.2, 44.8, 118.5, 27.3, 80.6, 50.1]


def hiding(content, rows=(), columns=(), comments=None):
    """A workbook with hidden rows or columns, or with cell comments. It must hold no formulas."""
    suffix, first_save = content

    def save(path):
        first_save(path)
        book = openpyxl.load_workbook(path)
        for row in rows:
            book.active.row_dimensions[row].hidden = True
        for column in columns:
            book.active.column_dimensions[column].hidden = True
        for address, words in (comments or {}).items():
            book.active[address].comment = Comment(words, "JH")
        book.save(path)

    return suffix, save
