"""Columns that describe a sample, such as its site, which may be in the sample sheet or in the specimens alone."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.factors import without_levels
from pybiomass.io.samples import whole_samples
from pybiomass.io.samples.matching import match_samples
from pybiomass.io.text import key, with_names
from pybiomass.mass.taxa import TAXON_NAMES
from pybiomass.sampling.cells import By, key_names
from pybiomass.sampling.matching import sheet_rows


def with_sites(specimens: pd.DataFrame, sheet: pd.DataFrame | None) -> pd.DataFrame:
    """The specimens with their samples' `site`, unless they have their own. The default model has an effect for it."""
    if sheet is None or "sample" not in specimens or "site" in map(key, specimens.columns):
        return specimens
    sheet = whole_samples(without_levels(with_names(sheet, ["site"])))
    if "site" not in sheet:
        return specimens
    return specimens.assign(site=sheet["site"].reindex(match_samples(specimens, sheet)).array)


def with_keys(sheet: pd.DataFrame, specimens: pd.DataFrame, by: By, taxon: str | None) -> pd.DataFrame:
    """The sample sheet, with any `by` column that describes the samples but is in `specimens` alone.

    Left there, a site would be treated as a taxon is, and the other sites' samples would count as its zeros.
    """
    names = key_names(by)
    sheet = with_names(sheet, names)
    candidates = [name for name in names if name not in sheet and name != taxon]
    candidates = [name for name in candidates if name in specimens and key(name) not in TAXON_NAMES]
    if not candidates:
        return sheet
    check_columns(specimens, candidates, "`specimens`")
    sheet = sheet.reset_index(drop=True)
    samples = whole_samples(sheet)["sample"].to_numpy()[sheet_rows(specimens, sheet).sample]
    for name in candidates:
        by_sample = specimens[name].groupby(samples)
        if specimens[name].nunique() < 2 or by_sample.nunique().max() > 1:
            continue
        sheet[name] = by_sample.first().reindex(sheet["sample"].to_numpy()).array
        unknown = sheet["sample"][sheet[name].isna()].unique()
        if len(unknown):
            raise InputError(
                f"No animal gives the '{name}' of the samples {listed(unknown)}. Add it to the sample sheet."
            )
        warn(f"'{name}' never varies within a sample, so it is taken to describe the samples, as a site does.")
    return sheet
