"""Which animal a name on the weights sheet means, where several exports use the same names.

An animal whose name recurs in another export is called "<export>/<name>", such as "may/a1".
"""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.sheets import Sheet
from pybiomass.io.weights.matching import match_names


def only_export_as_named(sheet: Sheet, specimens: pd.Series, path: str) -> pd.Series | None:
    """What a sheet for several exports calls the one at `path`, for each specimen; None if it names no other."""
    header = sheet.find("export")
    names = [] if header is None else sheet.text(header).dropna().unique().tolist()
    if len(names) < 2:
        return None
    folders = f"/{path}/".replace("\\", "/").casefold()
    own = [name for name in names if f"/{name}/".replace("\\", "/").casefold() in folders]
    if len({name.casefold() for name in own}) != 1:
        raise InputError(
            f"{sheet.name} has weights for the exports {listed(names)}, and it is not clear which of them is '{path}'. "
            "Call each by the name of its folder."
        )
    return pd.Series(own[0], specimens.index, dtype="str")


def names_in_exports(specimens: pd.Series, exports: pd.Series) -> pd.Series:
    """Every name that a sheet may use: each specimen's, and that without its export."""
    own_names = [name.removeprefix(f"{export}/") for name, export in zip(specimens, exports, strict=True)]
    return pd.Series([*specimens, *own_names], dtype="str").drop_duplicates()


def match_in_exports(
    names: pd.Series, stated_exports: pd.Series, specimens: pd.Series, exports: pd.Series, sheet_name: str
) -> pd.Series:
    """Each of `names` as one of `specimens`, or missing. `exports` holds the export of each of those.

    `stated_exports` is what the sheet says of each name, and is missing where it says nothing.
    """
    export_of_row = match_names(stated_exports.str.replace("\\", "/"), exports)
    unknown = stated_exports[stated_exports.notna() & export_of_row.isna()]
    if export_of_row.isna().all() and len(unknown):
        raise InputError(
            f"{sheet_name} names the exports {listed(unknown.unique())}, "
            f"but the animals are from {listed(exports.dropna().unique())}."
        )

    matches = {}
    for export, of_export in specimens.groupby(exports.to_numpy(), dropna=False):
        may_be_here = stated_exports.isna() | (export_of_row == export)
        matches[export] = _match_in_export(names, of_export, str(export)).where(may_be_here)
    by_export = pd.DataFrame(matches)

    could_be_either = by_export.count(axis=1) > 1
    if could_be_either.any():
        example = by_export[could_be_either].iloc[0].dropna()
        raise InputError(
            f"{sheet_name}: the names {listed(names[could_be_either].unique())} are used in several exports, so the "
            f"first could be any of {listed(example)}. Write the names in that way, or add a column 'export' that "
            f"holds {listed(example.index)}."
        )
    return by_export.bfill(axis=1).iloc[:, 0].astype("str")


def _match_in_export(names: pd.Series, specimens: pd.Series, export: str) -> pd.Series:
    """A name may be written with its export or without."""
    own_names = specimens.str.removeprefix(f"{export}/")
    specimen_of = pd.Series(specimens.array, index=own_names.array)
    specimen_of = specimen_of[~specimen_of.index.duplicated()]
    without_export = match_names(names, own_names)
    with_export = match_names(names.str.replace("\\", "/"), f"{export}/" + own_names).str.removeprefix(f"{export}/")
    return without_export.fillna(with_export).map(specimen_of).astype("str")
