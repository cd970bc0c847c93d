"""The sample sheet's fractions and areas: which column holds each, and what its cells mean.

As for the weights, the only clear candidate is used. One that is not clear is refused, and never passed over.
"""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.sheets import Sheet
from pybiomass.io.units import M2_PER_UNIT, area_units_in, has_only_words, has_word, words_of

# Each pattern is for one whole word of a header. After the English words come those of other European languages.
_SHARE = r"frac|fraction|proportion|prop|portion|share|part|\w*anteil|\w*osuus|andel|frak\w+|fraccion|proporcion|podil"
_SUBSAMPLE = r"sub|subsampl\w*|splits?|aliquot|teilprobe|osanayte|delpr[oø]ve|submuestra"
_WORKED = (
    r"sorted|sort|picked|counted|imaged|processed|analy[sz]ed|examined|identified|scanned|photographed|measured"
    r"|sortiert|ausgezahlt|triee?|sorteret|poimittu|procesad[ao]|analizad[ao]|zpracovany"
)
_LEFT_OVER = r"un(sorted|picked|counted|processed)|remaining|left|discarded|archived"
_PERCENT = r"%|percent|percentage|pct|perc|pc|prozent|procent|porcentaje|pourcentage"
_FACTOR = r"factor|faktor|multiplier|kerroin"
_FILLER = r"of|the|samples?|sampled|that|was|in|0|1|100|to|x|folsom|total|probe|de|la|du"
_HABITAT = (
    r"cover|canopy|shade|shading|sand|gravel|silt|clay|mud|cobbles?|boulders?|organic|forest|urban|riffle|pool|algae"
    r"|macrophytes?|vegetation|moss|oxygen|o2|saturation|slope|humidity|moisture|ethanol|etoh|ept"
    r"|size|mesh|depth|width|velocity|m|mm|µm|um|m2|m3|l"
)
_AREA = r"\w*area|\w*flache|ala|\w*areal|surface|superficie|plocha"
_SAMPLER = r"sampler|surber|hess|ekman|ponar|quadrat|corer?|grab|net|frame|kick"
_OF_SAMPLING = (
    r"sampled?|sampling|total|bottom|bed|benthic|substrate|plot|in|of|the|pinta|beprobte|de|muestr\w+|echant\w+"
)
_REPLICATES = (
    rf"(n|no|nr|number|count)( of)? ({_SAMPLER}|haul|rep|replicate|subsample|unit)s?( \w+)?"
    rf"|({_SAMPLER}|haul|rep|replicate)s( \w+)?|.*\b(pooled|composited?)\b.*"
)

# These are for cells.
_WHOLE = r"(?i)whole( sample)?|all|full|entire|total"
_RATIO = r"(\d+)\s*(?:/|of)\s*(\d+)"
_HALVED_AS_RATIO = r"1/(2|4|8|16|32|64|128)"
_HALVED_AS_DECIMAL = r"1([.,]0*)?|0?[.,](5|25|125|0625)0*"
_HALVED_AS_PERCENT = r"(100|50|25|12[.,]5|6[.,]25) ?%?"
_SIDES = r"^[\d.,]+ ?c?m? ?[x×] ?\d"  # 25 x 25 cm
_UNIT_IN_CELL = r"\s*([a-z]{1,2}[2²])$"


class Found(NamedTuple):
    header: str
    values: pd.Series
    how: str  # completes "... are '<header>'", where the values were converted


def is_fraction_header(header: object) -> bool:
    """Whether a header clearly speaks of the share of a sample that was looked at, and of nothing else."""
    of_subsampling = f"{_SHARE}|{_SUBSAMPLE}|{_WORKED}"
    is_meant = has_word(header, of_subsampling) or (has_word(header, _PERCENT) and has_word(header, "samples?|sampled"))
    return is_meant and has_only_words(header, f"{of_subsampling}|{_PERCENT}|{_FACTOR}|{_FILLER}")


def is_area_header(header: object) -> bool:
    """Whether a header clearly gives the ground that a sample covers, with its unit."""
    is_plain = has_only_words(header, f"{_AREA}|{_SAMPLER}|{_OF_SAMPLING}|size|{'|'.join(M2_PER_UNIT)}")
    units = area_units_in(str(header))
    return is_plain and len(units) == 1 and (units != {"mm2"} or has_word(header, f"{_SAMPLER}|sampled?|sampling"))


def find_fractions(sheet: Sheet, headers: list[str]) -> Found | None:
    """The share of each sample that was imaged, from one of `headers`; None if the sheet does not give it."""
    filled = [header for header in headers if sheet.written(header).str.contains(r"\d|[¼-¾⅓-⅞]").any()]
    clear = [header for header in headers if is_fraction_header(header) and header in filled]
    clear = [header for header in clear if not _holds_dates_or_names(sheet, header)]
    unclear = [header for header in filled if header not in clear and _may_be_fraction(sheet, header)]
    if "fraction" in headers and "fraction" in clear:
        unclear += [header for header in clear if header != "fraction"]
        clear = ["fraction"]

    found = _only_one(sheet, [_read_fractions(sheet, header) for header in clear], "fraction")
    if found is None and unclear:
        raise InputError(
            f"{sheet.name}: {listed(unclear)} may give the share of each sample that was imaged, but not clearly. "
            "Name that column 'fraction' (0 to 1), or add one; a whole sample has 1."
        )
    second_stages = [header for header in unclear if has_word(header, _SHARE) and has_word(header, _WORKED)]
    if found is not None and found.header != "fraction" and second_stages:
        raise InputError(
            f"{sheet.name}: both '{found.header}' and {listed(second_stages)} seem to be subsamples. "
            "Give the share of the whole sample that was imaged in a column 'fraction'."
        )
    if found is not None and unclear:
        warn(f"{sheet.name}: the fractions are from '{found.header}' alone, and {listed(unclear)} is not used.")
    return found


def _holds_dates_or_names(sheet: Sheet, header: str) -> bool:
    """A column such as 'sorted' may say when, or by whom."""
    if has_word(header, f"{_SHARE}|{_SUBSAMPLE}|{_PERCENT}"):
        return False
    return not sheet.has_numbers(header) or bool(sheet.written(header).str.contains(r"\d{4}|[./]\d+[./]").any())


def _may_be_fraction(sheet: Sheet, header: str) -> bool:
    """Whether the header's words, or else the cells, are like those of a subsample."""
    if has_word(header, f"{_HABITAT}|{_AREA}|date|day"):
        return False
    if has_word(header, _WORKED) and _holds_dates_or_names(sheet, header):
        return False
    cells = sheet.written(header).dropna()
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
    cells = sheet.written(header).map(_with_plain_slash, na_action="ignore").astype("str")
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


def _with_plain_slash(cell: str) -> str:
    """'¼' as '1/4'."""
    return unicodedata.normalize("NFKC", cell).replace("\N{FRACTION SLASH}", "/")


def find_areas(sheet: Sheet, headers: list[str]) -> Found | None:
    """The ground that each sample covers, in m², from one of `headers`; None if the sheet does not give it."""
    numeric = [header for header in headers if sheet.has_numbers(header)]
    with_sides = [header for header in headers if sheet.written(header).str.contains(_SIDES).any()]
    meant = [header for header in numeric + with_sides if has_word(header, _AREA) or area_units_in(header)]
    clear = [header for header in meant if is_area_header(f"{header} {_unit_beside(sheet, header) or ''}")]
    totals = [header for header in clear if header == "area_m2" or has_word(header, "total")]
    found = _only_one(sheet, [_read_areas(sheet, header) for header in totals or clear], "area_m2")

    unclear = [header for header in meant if header not in clear and has_word(header, _AREA)]
    if found is None:
        for header in unclear:
            if not has_word(header, "catchment|watershed|drainage|basin|lake|pond|ha|km2"):
                raise InputError(f"{sheet.name}: the unit of '{header}' is not clear. Name that column 'area_m2'.")
        return None

    if not has_word(found.header, "total"):
        _check_no_pooled_samplers(sheet, numeric, found.header)
    return found


def _check_no_pooled_samplers(sheet: Sheet, headers: list[str], area_header: str) -> None:
    """Where three Surber samples were pooled, the area may be that of one or of all three."""
    for header in headers:
        is_count = re.fullmatch(_REPLICATES, " ".join(words_of(header.replace("#", " no "))))
        if is_count and (sheet.parse_numbers(sheet.cells[header]) > 1).any():
            doubt = f"{sheet.name}: '{header}' counts the parts of each sample, and '{area_header}' may be one part's."
            if area_header != "area_m2":
                raise InputError(f"{doubt} Give the whole sample's area in a column 'area_m2'.")
            warn(f"{doubt} It is taken to be the whole sample's area.")


def _unit_beside(sheet: Sheet, header: str) -> str | None:
    """Any one of the units that the cells of a column, or a column of units, give where its header has none."""
    if area_units_in(header):
        return None
    units = _units_of_cells(sheet, header).dropna()
    return units.iloc[0] if len(units) else None


def _units_of_cells(sheet: Sheet, header: str) -> pd.Series:
    units = sheet.written(header).str.extract(_UNIT_IN_CELL, expand=False)
    unit_header = sheet.find("area unit", "area units", "unit", "units")
    if unit_header is not None:
        units = units.fillna(sheet.written(unit_header))
    return units.map(lambda cell: next(iter(area_units_in(cell)), None), na_action="ignore").astype("str")


def _read_areas(sheet: Sheet, header: str) -> Found:
    units = _units_of_cells(sheet, header)
    for unit in area_units_in(header):
        units = units.fillna(unit)
    cells = sheet.written(header)
    numbers = sheet.parse_numbers(cells.str.replace(_UNIT_IN_CELL, "", regex=True))
    sheet.refuse_as_numbers(cells[cells.notna() & numbers.isna()])
    if (units.isna() & numbers.notna()).any():
        raise InputError(f"{sheet.name}: the unit of '{header}' is not clear. Name that column 'area_m2'.")
    m2 = numbers * units.map(M2_PER_UNIT).astype(float)
    if (units == "m2").all():
        return Found(header, m2, "")
    return Found(header, m2.round(12), f", converted from {' and '.join(units.dropna().unique())}")


def _only_one(sheet: Sheet, candidates: list[Found], name: str) -> Found | None:
    """Columns that say the same, such as a fraction and its percentage, are one candidate."""
    for candidate in candidates:
        sheet.check_not_repeated(candidate.header)
        if not np.allclose(candidate.values, candidates[0].values, rtol=0.01, equal_nan=True):
            raise InputError(
                f"{sheet.name}: any of {listed(each.header for each in candidates)} could be meant, and they differ. "
                f"Give the one to use, for the whole sample, the name '{name}'."
            )
    return candidates[0] if candidates else None
