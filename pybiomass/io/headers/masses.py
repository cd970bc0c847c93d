"""What a header says of a mass: whose it is, and of what kind.

The patterns are searched in `as_words(header)`. After the English words come those of other European languages.
"""

from __future__ import annotations

import re
from typing import Literal

from pybiomass.io.headers.units import as_words, mass_units_in

# "own" is the animal's mass, as far as the header tells. "net" says that the container has been taken off.
type Part = Literal["own", "net", "gross", "tare", "ash"]

_MASS = r"mass|weight|reweigh|wgt|\bwts?\b|gewicht|paino|vægt|\bv[ie]kt|poids|\bpeso|\bmasa\b|hmotnost"
_DRY = (
    r"\bdr(y|ied)|\b(dwt?|dm|oven)\b|pre.?ash"
    r"|trocken|droog|\bt[gm]\b|kuiva|\bt[oø]rr?(v|\b)|\bsec(he|o|a|co)?\b|\bsuch[ae]|susin"
)
_WET = (
    r"\b(wet|fresh|blotted)|\b(damp|live|ww|wwt|wm|fw|fm)\b|(before|pre).?dry"
    r"|frisch|feucht|\bnass|\bnatgew|marka|tuore|\bva[dt](v|\b)|\bfrai[sc]|hum[ie]d[eoa]\b|\bfresc[oa]|cerstv|\bmokr"
)
_ASH_FREE = r"\bash.?free|\baf[dt][mwg]|\borganic|aschen?frei|tuhkaton|aske?fri|sans cendre|(sin|libre de) ceniza"
_ASH = r"(?<!pre.)\bash(ed|es|ing)?\b|ignit|combust|muffle|furnace|inorganic|\basche|tuhka|\baske|cendre|ceniza|popel"
_CONTAINER = (
    r"\b(tin|vial|cup|boat|weighboat|pan|foil|capsule|tube|dish|crucible|filter|container|tray|envelope|jar|bag|eppi"
    r"|eppendorf|pin|mount|tare|taa?ra|folie|schale|schalchen|tiegel|kapsel|kuppi|coupelle|capsula)s?\b"
)
_TARE = r"\b(tare|taa?ra|empty|leer\w*|tyhja|vide|vaci[oa])\b"
_GROSS = r"\b(gross|brutt?o?\w*|full|filled|loaded)\b"
_NET = rf"\b(net|nett?o\w*|diff|difference)\b|(\b(without|w/o|excl\w*|minus|less|no|ohne)\b| - )\W*(the )?{_CONTAINER}"
_WITH_CONTENTS = r"[+&]|\b(with|w/|and|plus|incl\w*|mit|avec|con|animals?|specimens?|samples?|bugs?|insects?)(\b| )"
_NOT_A_MASS = "|".join(
    (
        r"\b(date|time|type|kind|units?|id|no|nr|number|code|label|notes?|comments?|method|source|class|limit|lod)\b",
        r"\b(length|width|area|temp)\b",
        r"%|\b(sd|se|stdev|cv|error|percent|pct|ratio|log|log10|ln|loss|predicted|pred|estimated|sum of)\b",
        r"/ ?(m3|m?l|h|hr|d|day|min)\b|\bm ?-?2\b",  # a density or a rate
        r"\b(carbon|nitrogen|phosphorus|lipid|protein)\b|^[cnp] \W*(mass|weight|[mµ]g\b)|g c\b",
        r"\b(subsample|portion|aliquot|packed)\b",  # a part of the animal
        r"^(balance|precision|accuracy|resolution|check|calibration|blank)\b(?!.?correct)",
    )
)
_CONTAINER_INCLUDED = rf"\b(includes?|including|incl)\b.{{0,12}}{_CONTAINER}|(to be|not|not yet) subtracted"
_KIND_IN_TITLE = r"\b(wet|fresh|dry|ash.?free dry) (bio)?(mass|weight)|\baf[dt][mw]\b|\w+gewicht"
_UNIT_IN_TITLE = rf"({_MASS}|values|units?)\w*\W+([a-z]+\W+){{0,3}}?[mµ]?g\b"


def names_mass(header: str) -> bool:
    """Whether a header has a word for mass, or its unit. 'Dry' alone might be a creek."""
    return bool(re.search(_MASS, as_words(header)) or mass_units_in(header))


def mentions_mass(header: str) -> bool:
    """Whether a header has a word or a unit that belongs to weighing."""
    return bool(names_mass(header) or re.search(f"{_TARE}|{_GROSS}", as_words(header)) or kind_of_mass(header))


def names_container(header: str) -> bool:
    """Whether a header names a tin, a vial or the like. Its column may hold their numbers, or their masses."""
    return re.search(_CONTAINER, as_words(header)) is not None


def kind_of_mass(header: str) -> str | None:
    """The kind that a header states: "dry", "ash-free" or "wet"."""
    words = as_words(header)
    if re.search(_ASH_FREE, words):
        return "ash-free"
    if re.search(_ASH, words):
        return None
    if re.search(_WET, words):
        return "wet"
    return "dry" if re.search(_DRY, words) else None


def part_weighed(header: str) -> Part | None:
    """What was on the balance; None if the column is something else about a weighing, such as its date."""
    words = as_words(header)
    if re.search(_NOT_A_MASS, re.sub(_NET, "", words)):
        return None
    if re.search(_ASH, words) and not re.search(_ASH_FREE, words):
        return "ash"
    if re.search(_NET, words):
        return "net"
    if re.search(_GROSS, words):
        return "gross"
    if names_container(header) and re.search(_WITH_CONTENTS, words) and "empty" not in words:
        return "gross"
    if re.search(_TARE, words):
        return "tare"
    if names_container(header):
        return "gross" if kind_of_mass(header) else "tare"
    return "own"


def kind_in_title(title: str) -> str | None:
    """The one kind of mass that a title speaks of. 'Dry Creek' is none."""
    kinds = {kind_of_mass(match[0]) for match in re.finditer(_KIND_IN_TITLE, as_words(title))}
    return kinds.pop() if len(kinds) == 1 else None


def units_in_title(title: str) -> set[str]:
    """The units that a title gives to the masses, as in 'All weights in g'."""
    return {unit for match in re.finditer(_UNIT_IN_TITLE, as_words(title)) for unit in mass_units_in(match[0])}


def says_container_is_included(note: str) -> bool:
    words = as_words(note)
    return re.search(_CONTAINER_INCLUDED, words) is not None and re.search(r"\bnot includ", words) is None
