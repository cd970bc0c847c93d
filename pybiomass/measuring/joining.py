"""The users' sheets, joined to a table of animals: their samples, and their weights."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from pybiomass.io.files import PathLike
from pybiomass.io.sample_sources import Animals, Sources, with_samples
from pybiomass.io.sheets import Sheet
from pybiomass.io.weights import SheetOptions, Weights, read_weights
from pybiomass.measuring.carried import with_weights
from pybiomass.measuring.conversion import Conversion


class WeightsToJoin(NamedTuple):
    sheets: Sequence[PathLike | pd.DataFrame | Sheet]  # none, if nothing is weighed
    options: SheetOptions
    conversion: Conversion
    left_out: Collection[str]  # animals that get no weight


class Joined(NamedTuple):
    specimens: pd.DataFrame
    weights: Weights | None  # None with no weights sheet


def with_sheets(animals: Animals, sources: Sources | None, to_join: WeightsToJoin) -> Joined:
    """The weights sheet only fills the gaps that the `sources` leave in the samples."""
    assigned = None if sources is None else with_samples(animals, sources)
    specimens = animals.specimens if assigned is None else assigned.specimens
    weights = None
    if to_join.sheets:
        weights = read_weights(
            to_join.sheets, specimens["specimen"], animals.exports, to_join.options, to_join.left_out
        )
        specimens = to_join.conversion.applied(with_weights(specimens, weights))
    return Joined(specimens if assigned is None else assigned.finished(specimens, to_join.left_out), weights)
