"""Columns that describe a sample, such as its site, which may be in the sample sheet or in the specimens alone."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.factors import without_levels
from pybiomass.io.text import as_text, key, with_names
from pybiomass.io.weights import match_names
from pybiomass.mass.taxa import TAXON_NAMES
from pybiomass.sampling.cells import By, key_names, sheet_rows


def with_sites(specimens: pd.DataFrame, sheet: pd.DataFrame | None) -> pd.DataFrame:
    """The specimens with their samples' `site`, unless they have their own. The default model has an effect for it."""
    if sheet is None or "sample" not in specimens or "site" in map(key, specimens.columns):
        return specimens
    sheet = without_levels(with_names(sheet, ["site"]))
    if "site" not in sheet:
        return specimens
    samples = match_names(as_text(specimens["sample"]), sheet["sample"])
    return specimens.assign(site=samples.map(sheet.set_index("sample")["site"]).array)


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
    rows = sheet_rows(specimens, sheet)
    for name in candidates:
        by_sample = specimens[name].groupby(rows)
        if specimens[name].nunique() < 2 or by_sample.nunique().max() > 1:
            continue
        sheet[name] = by_sample.first()
        unknown = sheet["sample"][sheet[name].isna()]
        if len(unknown):
            raise InputError(
                f"No animal gives the '{name}' of the samples {listed(unknown)}. Add it to the sample sheet."
            )
        warn(f"'{name}' never varies within a sample, so it is taken to describe the samples, as a site does.")
    return sheet
