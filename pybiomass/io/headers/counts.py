"""Headers that say how many animals a row stands for, and whether a mass beside them is of one or of all."""

from __future__ import annotations

import re

from pybiomass.io.headers.marks import plain_words
from pybiomass.io.headers.units import as_words

MASS_OF = "mass_of"  # says whose the weight is, on a row of several animals

_ANIMALS = r"(ind|inds|indiv|individuals|animals|specimens|organisms|larvae|insects)"
_NUMBER_OF = r"(n|no|nr|num|number|count)( of)?"
_ABUNDANCE = r"counts?|abundance|tally|qty|quantity|anzahl|antal|kpl"
_NUMBER_OF_ANIMALS = rf"n|individuals|{_NUMBER_OF} {_ANIMALS}"
_COUNT = (
    rf"({_ABUNDANCE}|n|individuals|{_NUMBER_OF} ({_ANIMALS}|pooled|weighed)( pooled| weighed)?)( (in|per) \w+)?"
    rf"|(no|nr|num|number|{_ANIMALS}) (in|per) \w+"
)
_PER_ANIMAL = r"(\bper |/ ?)(ind|animal|specimen|capita)|\b(mean|average|avg|individual|ind)\b"
_OF_ALL = r"\b(total|all|sum|pooled|combined)\b"


def is_count_header(header: object) -> bool:
    """Whether a header speaks of a number of animals, be it that of a row, a tin or a square metre."""
    return re.fullmatch(_COUNT, plain_words(header)) is not None


def is_abundance_header(header: object) -> bool:
    """Whether a header is that of the animals that were found, as 'count' is."""
    return re.fullmatch(_ABUNDANCE, plain_words(header)) is not None


def is_number_header(header: object) -> bool:
    """Whether a header is such as 'n' or 'no_ind', which may be the animals that were found, or those in a mean."""
    return re.fullmatch(_NUMBER_OF_ANIMALS, plain_words(header)) is not None


def is_vague_count_header(header: object) -> bool:
    return plain_words(header) in ("number", "no", "nr", "num", "freq", "frequency")


def whose_mass(header: str) -> str | None:
    """Whether a header says that its mass is that of "each" animal of a row, or of "all"; None if it does not say."""
    words = as_words(header)
    if re.search(_PER_ANIMAL, words):
        return "each"
    return "all" if re.search(_OF_ALL, words) else None
