"""The sample sheet's column for the share of each sample that was imaged, and what its cells mean."""

from __future__ import annotations

import re
import unicodedata

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.headers.marks import is_remark_header
from pybiomass.io.headers.units import has_only_words, has_word
from pybiomass.io.samples.areas import AREA_WORDS
from pybiomass.io.samples.candidates import Found, only_one
from pybiomass.io.sheets import Sheet

# Each pattern is for one whole word of a header. After the English words come those of other European languages.
_SHARE = r"frac|fraction|proportion|prop|portion|share|part|\w*anteil|\w*osuus|andel|frak\w+|fraccion|proporcion|podil"
_SUBSAMPLE = r"sub|subsampl\w*|splits?|aliquot|teilprobe|osanayte|delpr[oø]ve|submuestra"
_WORKED = (
    r"sorted|sort|picked|counted|imaged|processed|analy[sz]ed|examined|identified|scanned|photographed|measured"
    r"|sortiert|ausgezahlt|triee?|sorteret|poimittu|procesad[ao]|analizad[ao]|zpracovany"
)
_LEFT_OVER = r"un(sorted|picked|counted|processed)|remaining|left|discarded|archived|dilution"
_PERCENT = r"%|percent|percentage|pct|perc|pc|prozent|procent|porcentaje|pourcentage"
_FACTOR = r"factor|faktor|multiplier|kerroin"
_FILLER = r"of|the|samples?|sampled|that|was|in|0|1|100|to|x|folsom|catch|material|total|probe|de|la|du"
_HABITAT = (
    r"cover|canopy|shade|shading|sand|gravel|silt|clay|mud|cobbles?|boulders?|organic|forest|urban|riffle|pool|algae"
    r"|macrophytes?|vegetation|moss|oxygen|o2|saturation|slope|humidity|moisture|ethanol|etoh|ept"
    r"|size|mesh|depth|width|velocity|m|mm|µm|um|m2|m3|l"
)
_PLACE_OR_TIME = r"site|station|plot|rep|replicate|lat|latitude|lon|long|longitude|ph|temp\w*|date|day|month|year"

# These are for cells.
_WHOLE = r"(?i)whole( sample)?|all|full|entire|total"
_SHARE_WORDS = {"half": "1/2", "third": "1/3", "quarter": "1/4", "eighth": "1/8", "sixteenth": "1/16"}
_SHARE_IN_WORDS = rf"(?i)(?:an? |one[ -])?({'|'.join(_SHARE_WORDS)})"
_NOT_SUBSAMPLED = rf"{_WHOLE}|no|n|none|false"
_RATIO = r"(\d+)\s*(?:/|of)\s*(\d+)"
_HALVED_AS_RATIO = r"1/(2|4|8|16|32|64|128)"
_HALVED_AS_DECIMAL = r"1([.,]0*)?|0?[.,](5|25|125|0625)0*"
_HALVED_AS_PERCENT = r"(100|50|25|12[.,]5|6[.,]25) ?%?"


def is_fraction_header(header: object) -> bool:
    """Whether a header clearly speaks of the share of a sample that was looked at, and of nothing else."""
    of_subsampling = f"{_SHARE}|{_SUBSAMPLE}|{_WORKED}"
    is_meant = has_word(header, of_subsampling) or (has_word(header, _PERCENT) and has_word(header, "samples?|sampled"))
    return is_meant and has_only_words(header, f"{of_subsampling}|{_PERCENT}|{_FACTOR}|{_FILLER}")


def describes_place(header: str) -> bool:
    """Whether a header is clearly about where or when a sample was taken."""
    return has_word(header, f"{_HABITAT}|{AREA_WORDS}|{_PLACE_OR_TIME}")


def find_fractions(sheet: Sheet, headers: list[str]) -> Found | None:
    """The share of each sample that was imaged, from one of `headers`; None if the sheet does not give it."""
    filled = [header for header in headers if _in_digits(sheet.written(header)).str.contains(r"\d").any()]
    clear = [header for header in headers if is_fraction_header(header) and header in filled]
    clear = [header for header in clear if not _holds_dates_or_names(sheet, header)]
    unclear = [header for header in filled if header not in clear and _may_be_fraction(sheet, header)]
    if "fraction" in headers and "fraction" in clear:
        unclear += [header for header in clear if header != "fraction"]
        clear = ["fraction"]

    found = only_one(sheet, [_read_fractions(sheet, header) for header in clear], "fraction")
    if found is None:
        unclear += [header for header in headers if header not in filled and _says_subsampled(sheet, header)]
    if found is None and unclear:
        raise InputError(
            f"{sheet.name}: {listed(unclear)} may give the share of each sample that was imaged, but not clearly. "
            "Name that column 'fraction' (0 to 1), or add one; a whole sample has 1."
        )
    if found is None:
        _check_no_note_of_subsampling(sheet, headers)
    second_stages = [header for header in unclear if has_word(header, _SHARE) and has_word(header, _WORKED)]
    if found is not None and found.header != "fraction" and second_stages:
        raise InputError(
            f"{sheet.name}: both '{found.header}' and {listed(second_stages)} seem to be subsamples. "
            "Give the share of the whole sample that was imaged in a column 'fraction'."
        )
    if found is not None and unclear:
        warn(f"{sheet.name}: the fractions are from '{found.header}' alone, and {listed(unclear)} is not used.")
    return found


def _says_subsampled(sheet: Sheet, header: str) -> bool:
    """Whether a column of words, such as yes under 'subsampled', says that not all of some sample was imaged."""
    if not (is_fraction_header(header) and has_word(header, f"{_SHARE}|{_SUBSAMPLE}")):
        return False
    return not sheet.written(header).dropna().str.fullmatch(_NOT_SUBSAMPLED).all()


def _check_no_note_of_subsampling(sheet: Sheet, headers: list[str]) -> None:
    remarks = [cell for header in filter(is_remark_header, headers) for cell in sheet.written(header).dropna().unique()]
    for note in (sheet.title, *sheet.notes, *remarks):
        has_share = has_word(note, "half|quarter|third|eighth|%") or re.search(r"\b1/\d", note)
        if has_share and has_word(note, f"{_WORKED}|{_SUBSAMPLE}"):
            raise InputError(
                f"{sheet.name}: '{note}' speaks of a subsample, but no column gives its share. "
                "Add a column 'fraction' (0 to 1); a whole sample has 1."
            )


def _holds_dates_or_names(sheet: Sheet, header: str) -> bool:
    """A column such as 'sorted' may say when, or by whom."""
    if has_word(header, f"{_SHARE}|{_SUBSAMPLE}|{_PERCENT}"):
        return False
    cells = _in_digits(sheet.written(header))
    has_numbers = sheet.has_numbers(header) or cells.str.fullmatch(_RATIO).any()
    return not has_numbers or bool(cells.str.contains(r"\d{4}|[./]\d+[./]").any())


def _may_be_fraction(sheet: Sheet, header: str) -> bool:
    """Whether the header's words, or else the cells, are like those of a subsample."""
    if describes_place(header):
        return False
    if has_word(header, _WORKED) and _holds_dates_or_names(sheet, header):
        return False
    cells = _in_digits(sheet.written(header)).dropna()
    if cells.str.fullmatch(_HALVED_AS_RATIO).mean() >= 0.5:
        return True
    if not sheet.has_numbers(header):
        return False
    if has_word(header, f"{_SHARE}|{_SUBSAMPLE}|{_WORKED}|{_LEFT_OVER}|{_FACTOR}"):
        return True
    if has_word(header, _PERCENT) and has_only_words(header, f"{_PERCENT}|{_FILLER}"):
        return True
    is_halved = cells.str.fullmatch(_HALVED_AS_DECIMAL).all() or cells.str.fullmatch(_HALVED_AS_PERCENT).all()
    return bool(is_halved and cells.nunique() > 1)


def _read_fractions(sheet: Sheet, header: str) -> Found:
    """Cells such as 0.25, 25%, 1/4 and ¼. A plain 25 is a percentage, and a plain 4 a factor, if the header says so."""
    cells = _in_digits(sheet.written(header))
    ratio = cells.str.extract(f"^{_RATIO}$").astype(float)
    has_percent_sign = cells.str.endswith("%")
    numbers = sheet.parse_numbers(cells.str.removesuffix("%").str.strip().mask(ratio[0].notna()))
    marked = (ratio[0] / ratio[1]).mask(has_percent_sign, numbers / 100).mask(cells.str.fullmatch(_WHOLE), 1.0)
    marked = marked.mask(sheet.is_percentage(header), numbers)
    plain = numbers.where(marked.isna())

    unreadable = cells[cells.notna() & marked.isna() & plain.isna()]
    if len(unreadable):
        raise InputError(
            f"{sheet.name}: '{header}' should hold fractions, such as 0.25, 1/4 or 25%, but holds "
            f"{listed(unreadable.unique(), 3)}. A spreadsheet turns 1/4 into a date unless the cell is text."
        )
    if has_word(header, _PERCENT) and plain.notna().any():
        if plain.max() <= 1 and plain.min() > 0:
            raise InputError(
                f"{sheet.name}: '{header}' is headed as percentages, but none is above 1. "
                "Name that column 'fraction' (0 to 1), or write each with its sign, as in 25%."
            )
        return Found(header, marked.fillna(plain / 100), ", as percentages")
    if has_word(header, _FACTOR) and plain.min() >= 1:
        return Found(header, marked.fillna(1 / plain), ", as the factors to multiply by")
    if plain.max() > 1 and not has_word(header, "fraction"):
        raise InputError(
            f"{sheet.name}: the unit of '{header}' is not clear. Name that column 'fraction' (0 to 1), "
            "and write such as 0.25, 1/4 or 25%."
        )
    return Found(header, marked.fillna(plain), "")


def _in_digits(cells: pd.Series) -> pd.Series:
    return cells.map(_as_ratio, na_action="ignore").astype("str")


def _as_ratio(cell: str) -> str:
    """'¼' and 'a quarter' as '1/4'."""
    in_words = re.fullmatch(_SHARE_IN_WORDS, cell)
    if in_words:
        return _SHARE_WORDS[in_words[1].lower()]
    return unicodedata.normalize("NFKC", cell).replace("\N{FRACTION SLASH}", "/")
