"""The `sample_from` under which the animals would be found in a sample sheet."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, quietly
from pybiomass.io.sample_sources.assigning import with_samples
from pybiomass.io.sample_sources.sources import Animals, Sources
from pybiomass.io.samples import PART, whole_samples
from pybiomass.io.samples.matching import match_parts, match_samples, part_headers
from pybiomass.io.samples.names import GIVEN_NAME

_LEAST_MATCHED = 0.8  # of the animals; numbers in their names match a few samples by chance
_MOST_ANIMALS_TRIED = 2000
_MOST_VALUES = 5  # for each row of the sheet, in a column that could hold its samples

_FOLDERS = ("folder", "folder 2", "folder 3")
_FOLDERS_WITH_PARTS = ("{sample}/{part}/*", "{sample}/{part}/*/*", "{part}/{sample}/*", "{sample}_{part}/*")
_NAMES = ("{sample}_*", "{sample}_#", "{sample}_{sample}_*", "*_{sample}_*", "*_{sample}", "*_*_{sample}_*")
_NAMES_WITH_PARTS = ("{sample}_{part}_*", "{sample}_{sample}_{part}_*")
_SEPARATORS = "_- ."


def suggestion(specimens: pd.DataFrame, sheet: pd.DataFrame, frames: pd.DataFrame | None) -> str:
    """A sentence that names the best source, or nothing if none will do."""
    if "specimen" not in specimens or specimens.empty:
        return ""
    chosen = np.unique(np.linspace(0, len(specimens) - 1, _MOST_ANIMALS_TRIED).astype(int))
    table = specimens.iloc[chosen].reset_index(drop=True)
    has_samples = "sample" in table and table["sample"].notna().any()
    animals = Animals(table.drop(columns=["sample", GIVEN_NAME], errors="ignore"), frames)
    best, best_share = "", _LEAST_MATCHED
    for source in _candidates(animals.specimens, sheet):
        share = _share_matched(animals, source, sheet)
        if share > best_share and (share == 1 or not has_samples):
            best, best_share = source, share
        if best_share == 1:
            break
    if not best:
        return ""
    which = "the animals" if best_share == 1 else "most of the animals"
    return f'With sample_from="{best}", {which} would match the sample sheet.'


def _candidates(specimens: pd.DataFrame, sheet: pd.DataFrame) -> Iterator[str]:
    """The plainest come first."""
    for header, column in specimens.select_dtypes(["str", "category", "integer"]).items():
        is_ours = str(header).startswith("n_") or header in ("specimen", "export", "taxon")
        if not is_ours and 0 < column.nunique() <= _MOST_VALUES * len(sheet):
            yield str(header)
    if PART in sheet:
        yield from _FOLDERS_WITH_PARTS
    yield from ("export", "station + date", *_FOLDERS, "taxon")
    for separator in _SEPARATORS:
        if specimens["specimen"].astype("str").str.contains(separator, regex=False).any():
            for pattern in _NAMES + (_NAMES_WITH_PARTS if PART in sheet else ()):
                yield pattern.replace("_", separator)


def _share_matched(animals: Animals, source: str, sheet: pd.DataFrame) -> float:
    try:
        with quietly():
            assigned = with_samples(animals, Sources.of(source))
            table = assigned.finished(assigned.specimens)
    except InputError:  # the animals have no such column or piece
        return 0
    samples = whole_samples(sheet)
    rows = match_samples(table, samples)
    if len(samples) == len(sheet):
        return float((rows >= 0).mean())
    names = samples["sample"].reindex(rows)
    shares = [(match_parts(names, table[header], sheet) >= 0).mean() for header in part_headers(table, sheet)]
    return float(max(shares, default=0))
