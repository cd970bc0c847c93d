"""Headers that give an animal's size, and the unit of a length."""

from __future__ import annotations

import re

from pybiomass.io.headers.units import as_words, has_only_words, has_scale_factor, has_word, words_of

LENGTH = "length_mm"  # our name for the length of the body
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "µm": 1e-3, "um": 1e-3}

# After the English words come those of other European languages.
_LENGTH_WORDS = r"(body|total|korper|krop+s?)?(length|lange|l[aæe]ngde?)|len|bl|tl|pituus|longueur|lunghezza|delka"
_OF_WHOLE_BODY = r"body|total|mean|animal|individual|ind|class|in|of|the|corps|du|corporal|tela"
_UNIT_WORDS = {r"millimet(er|re)s?": "mm", r"centimet(er|re)s?": "cm", r"micromet(er|re)s?|microns?|um": "µm"}

# Words in the name of a measure of size, by its number of dimensions.
_MEASURES = {
    3: r"volume|\b[mc]m3\b",
    2: r"area|\b[mc]m2\b",
    1: rf"length|width|feret|diameter|perimeter|\b[mcµ]m\b|\b({_LENGTH_WORDS})\b",
}
_NOT_OF_THE_ANIMAL = (
    r"\b(batch|sample|mesh|sieve|fraction|image|speed|per|m2?|km2?|ha|depth|rain\w*|precipitation"
    r"|stream|river|reach|channel|lake|site|plot|quadrat|surber|substrate|grain|day|se|sd|(mm|cm) s)\b"
    r"|^(width|height) px$|^(flag|pred) "
)


def dimensions_of(header: str) -> int | None:
    """1 for a length, 2 for an area and 3 for a volume; None if the header does not tell."""
    return next((count for count, words in _MEASURES.items() if re.search(words, as_words(header))), None)


def is_size_header(header: object) -> bool:
    words = " ".join(words_of(header))
    is_measure = dimensions_of(words) is not None or "size" in words.split()
    return is_measure and not re.search(_NOT_OF_THE_ANIMAL, words)


def is_body_length_header(header: str) -> bool:
    """As 'Length (mm)' and 'BL' are, and 'wing length' is not."""
    is_plain = has_only_words(header, "|".join([_LENGTH_WORDS, _OF_WHOLE_BODY, *MM_PER_UNIT, *_UNIT_WORDS]))
    return is_plain and has_word(header, _LENGTH_WORDS) and not has_scale_factor(header)


def length_units_in(header: str) -> set[str]:
    """Those of `MM_PER_UNIT` that a header, or a cell, mentions."""
    words = " ".join(words_of(header))
    for spellings, symbol in _UNIT_WORDS.items():
        words = re.sub(rf"\b({spellings})\b", symbol, words)
    return set(words.split()) & set(MM_PER_UNIT)
