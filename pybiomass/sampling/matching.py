"""Which row of the sample sheet each animal is from: its sample and, where that has several, its part."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.sample_sources import HOW_TO_GIVE_SAMPLES, suggestion
from pybiomass.io.samples.matching import match_parts, match_samples, part_headers
from pybiomass.io.samples.names import GIVEN_NAME
from pybiomass.io.samples.parts import PART, is_part_header, whole_samples
from pybiomass.io.text import as_text
from pybiomass.stats.columns import row_names


class SheetRows(NamedTuple):
    sample: np.ndarray  # each animal's row of `whole_samples`
    part: np.ndarray  # and its row of the sheet itself


def sheet_rows(specimens: pd.DataFrame, sheet: pd.DataFrame, frames: pd.DataFrame | None = None) -> SheetRows:
    """It is an error if an animal has no row. The message then suggests a source, perhaps among the `frames`' paths."""

    def refusal(fault: str) -> InputError:
        return InputError(f"{fault} {suggestion(specimens, sheet, frames)}".strip())

    if "sample" not in specimens or (len(specimens) and as_text(specimens["sample"]).isna().all()):
        raise refusal(f"A sample sheet needs each animal's `sample`, and none has one. {HOW_TO_GIVE_SAMPLES}")
    check_columns(specimens, ["sample"], "With a sample sheet, `specimens`")
    names = as_text(specimens["sample"])
    if names.hasnans:
        noun, lacking = row_names(specimens, names.isna().to_numpy())
        raise InputError(f"A sample sheet needs each animal's `sample`, which is missing for {noun} {listed(lacking)}.")

    samples = whole_samples(sheet)
    sample = match_samples(specimens, samples)
    if (sample < 0).any():
        unknown = listed(names[sample < 0].unique())
        fault = f"The sample sheet lacks the samples {unknown}. It has {listed(samples['sample'], 4)}."
        if GIVEN_NAME in specimens and specimens[GIVEN_NAME][sample < 0].notna().any():
            fault += " Where samples share a name, give each a row, with a column 'site', 'date' or 'export'."
        raise refusal(fault)
    if len(samples) == len(sheet) and not (PART in sheet and PART in specimens):
        _warn_of_unused_parts(specimens, sheet, sample)
        return SheetRows(sample, sample)

    header, part = _part_rows(specimens, sheet, samples["sample"].iloc[sample])
    if (part < 0).any():
        raise refusal(_lacking_parts(specimens, sheet, header, part < 0))
    return SheetRows(sample, part)


def _part_rows(specimens: pd.DataFrame, sheet: pd.DataFrame, samples: pd.Series) -> tuple[str | None, np.ndarray]:
    """The specimens' column of parts, if they have one, and each animal's row of the sheet, or -1."""
    rows = {header: match_parts(samples, specimens[header], sheet) for header in part_headers(specimens, sheet)}
    if not rows:
        is_whole = ~sheet["sample"].duplicated(keep=False)
        unnamed = pd.Series(None, samples.index, dtype="str")
        return None, np.where(samples.isin(sheet["sample"][is_whole]), match_parts(samples, unnamed, sheet), -1)
    best = max(rows, key=lambda header: (rows[header] >= 0).sum())
    rivals = [header for header, found in rows.items() if (found >= 0).all() and (found != rows[best]).any()]
    if rivals:
        raise InputError(
            f"Any of {listed([best, *rivals])} could say which part of its sample an animal is from, and they differ. "
            f"Give the one to use the name '{PART}'."
        )
    return best, rows[best]


def _lacking_parts(specimens: pd.DataFrame, sheet: pd.DataFrame, header: str | None, lacking: np.ndarray) -> str:
    noun, names = row_names(specimens, lacking)
    if header is None:
        return (
            f"The sample sheet divides samples into the parts {listed(sheet[PART].dropna().unique())}, and nothing "
            f"says which the {noun} {listed(names)} are from. Give the animals a column '{PART}', or give "
            "`sample_from` a pattern with {part} in it."
        )
    animals = specimens[lacking]
    pairs = as_text(animals["sample"]) + ": " + as_text(animals[header]).fillna("(blank)")
    lacked = listed(pairs.unique())
    return f"By '{header}', the {noun} {listed(names)} are from parts that the sample sheet lacks: {lacked}."


def _warn_of_unused_parts(specimens: pd.DataFrame, sheet: pd.DataFrame, sample: np.ndarray) -> None:
    is_subsampled = sheet["fraction"].to_numpy()[sample] < 1
    for header, column in specimens.items():
        if not is_part_header(header) or pd.api.types.is_float_dtype(column):
            continue
        if (column[is_subsampled].groupby(sample[is_subsampled]).nunique() > 1).any():
            warn(
                f"'{header}' differs within a sample, but all of a sample's animals are scaled up by its one fraction. "
                "If its parts have their own fractions, give each a row of the sample sheet."
            )
