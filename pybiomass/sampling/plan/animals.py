"""The animals that a plan chooses from, in an order that does not depend on that of the user's rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, notices
from pybiomass.io.samples import read_samples
from pybiomass.io.text import as_text
from pybiomass.mass.counts import counted, warn_of_unused_counts
from pybiomass.mass.default_predictors import UNIDENTIFIED
from pybiomass.mass.roles import Roles
from pybiomass.mass.scales import with_millimetres
from pybiomass.mass.sizes import only_size
from pybiomass.mass.specimen_table import (
    check_no_summary_rows,
    warn_of_excluded,
    warn_of_spellings,
    with_our_names,
    with_response_in_its_unit,
)
from pybiomass.mass.taxa import TaxonArgument, choose_taxon
from pybiomass.measuring.flags import flag
from pybiomass.sampling.cells import Cells
from pybiomass.sampling.places import with_sites
from pybiomass.sampling.sums import Samples
from pybiomass.sampling.warnings import warn_of_unused_fractions
from pybiomass.stats.columns import numbers
from pybiomass.stats.weighings import Weighings

# The size may be wrong. The flags of speed are not among these: short runs are the dense animals, and a fit without
# them would be biased.
AVOIDED_FLAGS = (
    "flag_edge",
    "flag_multiple",
    "flag_touching",
    "flag_resized",
    "flag_cameras_disagree",
    "flag_drops_disagree",
)


@dataclass(frozen=True, eq=False)
class Animals:
    """Those that have a size. Each array has an entry for each row of `table`."""

    table: pd.DataFrame
    samples: Samples
    size_column: str
    taxon_column: str | None
    size: np.ndarray
    taxon: np.ndarray  # a code, for one of `taxon_names`
    taxon_names: pd.Index
    n_animals: np.ndarray  # in each row
    stands_for: np.ndarray  # how many times its mass counts in the total
    weighings: Weighings
    is_flagged: np.ndarray
    n_without_size: int  # unweighed animals that are not in `table`

    @classmethod
    def of(cls, specimens: pd.DataFrame, size: str | None, taxon: TaxonArgument, samples: Samples) -> Animals:
        table = _checked_table(specimens, size, has_sample_sheet=samples is not None)
        with notices(pass_on=False):  # the plan's own notice says what it went by
            size = only_size(table) if size is None else size
            table = with_millimetres(table, [size])
            table, n_animals, _ = counted(table, Roles())
        taxon_column = choose_taxon(table, taxon).column
        warn_of_spellings(table, taxon_column)
        sheet = None if samples is None else read_samples(samples)
        table = with_sites(table, sheet)

        has_size = (numbers(table, size) > 0) & (n_animals > 0)
        if not has_size.any():
            raise InputError(f"No animal has a size above zero in '{size}'.")
        n_without_size = int(n_animals[~has_size & ~Roles().weighings(table).weighed].sum())
        table = table[has_size].sort_values("specimen", key=as_text)
        n_animals = n_animals[table.index]
        table = table.reset_index(drop=True)

        taxa = pd.Series(UNIDENTIFIED, table.index) if taxon_column is None else as_text(table[taxon_column])
        codes, taxon_names = pd.factorize(taxa.fillna(UNIDENTIFIED), sort=True)
        fraction = Cells.of(table, n_animals, None, sheet).fraction
        return cls(
            table=table,
            samples=samples,
            size_column=size,
            taxon_column=taxon_column,
            size=numbers(table, size),
            taxon=codes,
            taxon_names=taxon_names,
            n_animals=n_animals,
            stands_for=n_animals / (1.0 if fraction is None else fraction),
            weighings=Roles().weighings(table),
            is_flagged=np.any([flag(table, name) for name in AVOIDED_FLAGS], axis=0),
            n_without_size=n_without_size,
        )

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def is_available(self) -> np.ndarray:
        """Not yet on the balance, and not flagged; unless every animal of its taxon is, and there is no choice."""
        was_tried = self.weighings.weighed | flag(self.table, "flag_bad_mass").to_numpy()
        has_sound_animal = np.isin(self.taxon, self.taxon[~self.is_flagged])
        return ~was_tried & ~(self.is_flagged & has_sound_animal)

    @cached_property
    def n_weighings(self) -> int:
        """That have been made. A batch is one."""
        weighings = self.weighings
        return int((weighings.weighed & ~weighings.batched).sum() + len(np.unique(weighings.batch[weighings.batched])))


def _checked_table(specimens: pd.DataFrame, size: str | None, has_sample_sheet: bool) -> pd.DataFrame:
    check_columns(specimens, [], "`specimens`")
    if size is not None and not isinstance(size, str):
        raise InputError(f"`size` must be the name of one column, not {size!r}.")
    check_no_summary_rows(specimens)
    table = with_response_in_its_unit(with_our_names(specimens, [size]), "mass_mg").reset_index(drop=True)
    check_columns(table, ["specimen"] if size is None else ["specimen", size], "`specimens`")
    if table.empty:
        raise InputError("`specimens` has no rows.")
    names = as_text(table["specimen"])
    if names.hasnans:
        raise InputError(f"A plan names the animals to weigh, and {names.isna().sum()} rows have no `specimen`.")
    if not names.is_unique:
        repeated = listed(names[names.duplicated()].unique())
        raise InputError(f"A plan needs one row for each animal, and the specimens {repeated} have several.")
    warn_of_excluded(table, "planned for")
    warn_of_unused_counts(table, Roles())
    if not has_sample_sheet:
        warn_of_unused_fractions(table)
    return table
