"""The words of a header, and the units among them."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

MG_PER_UNIT = {"mg": 1.0, "µg": 1e-3, "ug": 1e-3, "g": 1e3}
M2_PER_UNIT = {"m2": 1.0, "dm2": 1e-2, "cm2": 1e-4, "mm2": 1e-6, "ft2": 0.09290304, "in2": 0.00064516}

_UNIT_WORDS = {
    r"milligram(me?)?s?": "mg",
    r"microgram(me?)?s?|mcg|ug": "µg",
    r"gram(me?)?s?": "g",
    r"sq(uare)? ?(m|met(er|re)s?)": "m2",
    r"sq(uare)? ?cm": "cm2",
    r"sq(uare)? ?(ft|feet|foot)": "ft2",
}
_WORD_BREAKS = (
    r"(?<=[A-Za-z][a-z])(?=[A-Z])",  # dryMassInMg
    r"(?<=[A-Z]{2})(?=[mu]?g\b)",  # DWmg
    r"(?:(?<=mass)|(?<=weight))(?=[mu]?g\b)",  # massmg
    r"(?=[µμ]g)",
    r"_|(?<!\d)\.|\.(?!\d)",  # R puts a dot for a space
)
_MICRO_SIGN_IN_R = r"<?U[+.]0(0B5|3BC)[>.]"  # as R writes it where the locale lacks it
_LOST_MICRO_SIGN = "[?\N{REPLACEMENT CHARACTER}½]g\\b"
_PRECISION = r"(±|\+/?-|\bto( the)?( nearest)?)\s*[\d.,]+\s*[mµ]?g\b"  # 'to 0.01 mg' is not the column's unit
_SCALE_FACTOR = r"[x×*/]\s*10|\b10\s*(\^|\*\*|[-−]\d)|\b1e-?\d|[(\[]\s*(10+|0[.,]0*1)\s*[mµ]?g\b"
_OTHER_UNITS = r"[kncd]g|[cmµn]?m\d?|m?l|px2?|px/s|s|h|%|°?c|ind|n"
_IN_A_UNIT_ROW = rf"units?:?|-|text|id|(in )?({'|'.join([*MG_PER_UNIT, *M2_PER_UNIT])}|{_OTHER_UNITS})( d[mw])?"


def with_micro_sign(text: str) -> str:
    """The Greek letter mu looks like the micro sign, and is typed for it."""
    return text.replace("\N{GREEK SMALL LETTER MU}", "\N{MICRO SIGN}")


@lru_cache(maxsize=4096)
def as_words(header: str) -> str:
    """A header as lower-case words with no accents, and units as symbols: 'dryMass_micrograms' is 'dry mass µg'."""
    words = re.sub(_MICRO_SIGN_IN_R, "µ", header)
    words = re.sub(_LOST_MICRO_SIGN, "", words)
    words = re.sub("|".join(_WORD_BREAKS), " ", words)
    letters = unicodedata.normalize("NFKD", words.casefold())
    words = with_micro_sign("".join(letter for letter in letters if not unicodedata.combining(letter)))
    words = " ".join(words.replace("^2", "2").split())
    for spellings, symbol in _UNIT_WORDS.items():
        words = re.sub(rf"\b({spellings})\b", symbol, words)
    return words


def words_of(header: object) -> list[str]:
    """The separate words of `as_words`. A per cent sign is one."""
    return re.findall(r"[^\W_]+|%", as_words(str(header)))


def has_word(header: object, pattern: str) -> bool:
    """Whether any whole word of a header matches `pattern`."""
    return any(re.fullmatch(pattern, word) for word in words_of(header))


def has_only_words(header: object, pattern: str) -> bool:
    return all(re.fullmatch(pattern, word) for word in words_of(header))


def mass_units_in(header: str) -> set[str]:
    """Those of "mg", "µg" and "g" that a header, or a cell, mentions."""
    words = re.sub(_PRECISION, "", as_words(header))
    return set(re.findall(r"\w+", words)) & set(MG_PER_UNIT)


def area_units_in(header: str) -> set[str]:
    """Those of `M2_PER_UNIT` that a header, or a cell, mentions."""
    return set(re.findall(r"\w+", as_words(header))) & set(M2_PER_UNIT)


def has_scale_factor(header: str) -> bool:
    """Whether the numbers are a multiple of the unit, as under 'mass (mg x 10)'."""
    return re.search(_SCALE_FACTOR, as_words(header)) is not None


def is_unit(cell: str) -> bool:
    """Whether a cell could stand in a row of units under the header, as '(mg)' and '-' do."""
    return re.fullmatch(_IN_A_UNIT_ROW, as_words(cell).strip("()[] ")) is not None
