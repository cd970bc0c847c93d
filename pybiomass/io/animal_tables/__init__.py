"""Tables of animals that were measured by hand, as with a ruler: a row for each animal or tally, and no images."""

from pybiomass.io.animal_tables.reading import AnimalTables, holds_animals, read_animal_tables

__all__ = ["AnimalTables", "holds_animals", "read_animal_tables"]
