"""A tree of common invertebrate taxa, from data/taxa.csv, and where a name stands in it.

The tree has only the ranks that help to find an equation. A taxon's `usual_stage` is that of its parent unless it has
one of its own: "larva" or "adult"; either after "likely", where samples often hold the other; or "any", where the young
are shaped like the adults. What has no parent, as debris has not, is outside the reach of every shipped equation.
A taxon's `other_names` mean the whole of it, and its `parts` and `genera` only some of it.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

DATA = Path(__file__).with_name("data")
ROOT = "Invertebrata"
ANY_STAGE = "any"

# Each of these holds animals of quite different shapes.
_GENERAL = (ROOT, "Arthropoda", "Insecta", "Arachnida", "Crustacea", "Malacostraca", "Annelida", "Mollusca")
_RANKS = ("species", "genus", "tribe", "subfamily", "family", "superfamily", "suborder", "order")
_NOT_EPITHETS = r"spp?|spec|cf|aff|nr|gr|group|agg|indet|gen|type|lv|ad|juv|larvae?|nymphs?|adults?|pupae?|juveniles?"
_EXCLUSION = r"\b(non|not|excl|excluding|except|without|other than)\b(?![ -]?biting)\W*\w+"
_LONGEST_NAME = 3  # words
# Endings of English forms, such as 'mayflies', 'chironomids', 'dipteran' and 'copepod', and those of the name itself.
_ENDINGS = [
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("id", "idae"),
    ("ids", "idae"),
    ("an", "a"),
    ("ans", "a"),
    ("", "a"),
    ("s", "a"),
]
_LEAST_FOR_ENDINGS = 4  # letters


@dataclass(frozen=True)
class Taxon:
    name: str
    rank: str
    parent: Taxon | None
    usual_stage: str

    @cached_property
    def lineage(self) -> tuple[Taxon, ...]:
        """Itself, and each taxon above it."""
        return (self,) if self.parent is None else (self, *self.parent.lineage)

    @property
    def is_general(self) -> bool:
        return self.name in _GENERAL

    @property
    def is_within_family(self) -> bool:
        return height_of(self.rank) <= height_of("family")

    @property
    def full_name(self) -> str:
        """With its family, if it is below one: 'Baetis (Baetidae)'."""
        families = [taxon.name for taxon in self.lineage[1:] if taxon.rank == "family"]
        return f"{self.name} ({families[0]})" if families else self.name


def height_of(rank: str) -> int:
    """A number that rises from species to order. All other ranks share the highest."""
    return _RANKS.index(rank) if rank in _RANKS else len(_RANKS)


def root() -> Taxon:
    return _taxa()[_key(ROOT)]


@lru_cache(maxsize=100_000)
def taxon_named(name: str) -> Taxon | None:
    """The taxon in a name such as 'Baetis cf. rhodani', 'baetidae larva' or 'mayflies'; None if it holds none.

    Of 'Diptera: Chironomidae' that is the lower, and of 'Baetidae/Caenidae' the taxon that has both.
    """
    words = re.findall(r"[^\W\d_]+", re.sub(_EXCLUSION, " ", name.casefold().replace("_", " ")))
    found = list(_taxa_among(words))
    lowest = {taxon for taxon in found if not any(taxon in other.lineage[1:] for other in found)}
    animals = {taxon for taxon in lowest if taxon.lineage[-1].name != "Debris"}
    lowest = animals or lowest  # a 'seed bug' is a bug
    if not lowest:
        return None
    shared = [taxon for taxon in next(iter(lowest)).lineage if all(taxon in other.lineage for other in lowest)]
    return shared[0] if shared else None


def _taxa_among(words: list[str]) -> Iterator[Taxon]:
    """From left to right, each time the name of most words, so that a 'stone fly' is no 'fly'."""
    while words:
        length = min(_LONGEST_NAME, len(words))
        while length > 1 and _known("".join(words[:length])) is None:
            length -= 1
        taxon = _known("".join(words[:length]))
        words = words[length:]
        if taxon is not None and taxon.rank == "genus":
            taxon, words = _with_epithet(taxon, words)
        if taxon is not None:
            yield taxon


def _with_epithet(genus: Taxon, words: list[str]) -> tuple[Taxon, list[str]]:
    """The species, if the next word can be its epithet; and the words that are left."""
    if not words or len(words[0]) < 3 or re.fullmatch(_NOT_EPITHETS, words[0]):
        return genus, words
    named = _taxa().get(words[0])
    if named is not None and (named in genus.lineage or named.parent == genus.parent):  # 'Baetis/Cloeon'
        return genus, words
    return Taxon(f"{genus.name} {words[0]}", "species", genus, genus.usual_stage), words[1:]


def _known(word: str) -> Taxon | None:
    if len(word) < _LEAST_FOR_ENDINGS:
        return _taxa().get(word)
    for ending, own_ending in _ENDINGS:
        if word.endswith(ending):
            taxon = _taxa().get(word.removesuffix(ending) + own_ending)
            if taxon is not None and (taxon.rank != "genus" or ending == own_ending):
                return taxon
    return None


def _key(name: str) -> str:
    return re.sub(r"[ -]", "", name.casefold())


@cache
def _taxa() -> dict[str, Taxon]:
    """Every taxon, under each of its names. A parent stands before its children in the file."""
    taxa: dict[str, Taxon] = {}
    with (DATA / "taxa.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            parent = taxa[_key(row["parent"])] if row["parent"] else None
            stage = row["usual_stage"]
            if not stage and parent is not None:
                stage = parent.usual_stage
            taxon = Taxon(row["taxon"], row["rank"], parent, stage)
            for name in filter(None, [taxon.name, *row["other_names"].split(";")]):
                taxa[_key(name)] = taxon
            for part in filter(None, row["parts"].split(";")):
                taxa[_key(part)] = Taxon(part, "group", taxon, stage)
            for genus in row["genera"].split():
                taxa[_key(genus)] = Taxon(genus, "genus", taxon, stage)
    return taxa
