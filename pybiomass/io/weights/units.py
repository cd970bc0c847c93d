"""Units of mass, and finding them among the words of a header."""

from __future__ import annotations

import re

MG_PER_UNIT = {"mg": 1.0, "µg": 1e-3, "ug": 1e-3, "g": 1e3}
_UNIT_WORDS = {"milligram": "mg", "microgram": "µg", "mcg": "µg", "gram": "g"}
# Between the words of camelCase, before µg, and at an underscore or at the dot that R puts for a space.
_WORD_BREAK = r"(?<=[a-z]{2})(?=[A-Z])|(?=[µμ]g)|[_.]"


def with_micro_sign(text: str) -> str:
    """The Greek letter mu looks like the micro sign, and is typed for it."""
    return text.replace("\N{GREEK SMALL LETTER MU}", "\N{MICRO SIGN}")


def as_words(header: str) -> str:
    """A header as lower-case words, with units as symbols: 'dryMass_micrograms' is 'dry mass µg'."""
    words = with_micro_sign(re.sub(_WORD_BREAK, " ", header).lower())
    for word, symbol in _UNIT_WORDS.items():
        words = re.sub(rf"\b{word}(me)?s?\b", symbol, words)
    return words


def units_in(header: str) -> set[str]:
    """Those of "mg", "µg" and "g" that a header, or a cell, mentions."""
    units = [word for word in re.findall(r"\w+", as_words(header)) if word in MG_PER_UNIT]
    return {"µg" if unit == "ug" else unit for unit in units}
