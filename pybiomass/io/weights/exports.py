"""Which animal a name on the weights sheet means, where several exports use the same names.

An animal whose name recurs in another export is called "<export>/<name>", such as "may/a1".
"""

from __future__ import annotations

import re

import pandas as pd

from pybiomass.errors import InputError, inform, listed
from pybiomass.io.files import PathLike, as_path
from pybiomass.io.matching import match_names
from pybiomass.io.sheets import Sheet

_MOST_LEVELS = 2  # of the folders above a sheet, that may say which export it is for


def only_export_as_named(sheet: Sheet, specimens: pd.Series, path: str) -> pd.Series | None:
    """What a sheet calls the export at `path`, for each specimen; None if it names none."""
    header = sheet.find("export")
    names = [] if header is None else sheet.text(header).dropna().unique().tolist()
    if not names:
        return None
    own = [name for name in names if _is_in_path(name, path)]
    if len({name.casefold() for name in own}) != 1:
        raise InputError(
            f"{sheet.name} is for the exports {listed(names)}, and it is not clear which of them, if any, is '{path}'. "
            "Call each by the name of its folder."
        )
    return pd.Series(own[0], specimens.index, dtype="str")


def _is_in_path(folders: str, path: str) -> bool:
    return f"/{folders}/".replace("\\", "/").casefold() in f"/{path}/".replace("\\", "/").casefold()


def export_of_file(path: PathLike, exports: pd.Series) -> str | None:
    """The one export that a sheet lies in, or is named after, as may/weights.csv and weights_may.csv are."""
    file = as_path(path).absolute()
    labels = exports.dropna().unique().tolist()
    named_after = [label for label in labels if _is_in_path(_as_folders(label), _as_folders(file.stem))]
    lies_in = [label for label in labels if _is_in_path(label, "/".join(file.parent.parts[-_MOST_LEVELS:]))]
    found = {*named_after, *lies_in}
    return found.pop() if len(found) == 1 else None


def _as_folders(words: str) -> str:
    return re.sub(r"[\W_]+", "/", words)


def names_in_exports(specimens: pd.Series, exports: pd.Series) -> pd.Series:
    """Every name that a sheet may use: each specimen's, and that without its export."""
    own_names = [name.removeprefix(f"{export}/") for name, export in zip(specimens, exports, strict=True)]
    return pd.Series([*specimens, *own_names], dtype="str").drop_duplicates()


def match_in_exports(
    names: pd.Series,
    stated_exports: pd.Series,
    specimens: pd.Series,
    exports: pd.Series,
    sheet_name: str,
    home: str | None = None,
) -> pd.Series:
    """Each of `names` as one of `specimens`, or missing. `exports` holds the export of each of those.

    `stated_exports` is what the sheet says of each name, and is missing where it says nothing. A name that could
    be in several exports is taken to be in the sheet's `home` export, if it has one.
    """
    export_of_row = _export_meant(stated_exports, exports)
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
    if could_be_either.any() and home is not None and by_export[home][could_be_either].notna().all():
        inform(f"{sheet_name}: names that several exports use are taken to be those of '{home}', by the file's path.")
        by_export.loc[could_be_either, by_export.columns != home] = None
    elif could_be_either.any():
        example = by_export[could_be_either].iloc[0].dropna()
        raise InputError(
            f"{sheet_name}: the names {listed(names[could_be_either].unique())} are used in several exports, so the "
            f"first could be any of {listed(example)}. Write the names in that way, or add a column 'export' that "
            f"holds {listed(example.index)}."
        )
    return by_export.bfill(axis=1).iloc[:, 0].astype("str")


def _export_meant(stated: pd.Series, exports: pd.Series) -> pd.Series:
    """Each stated export as one of the labels. It may be longer than the label, as '2023/export' is than '2023'."""
    labels = exports.dropna().unique().tolist()
    longer = {}
    for name in stated.dropna().unique():
        within = [label for label in labels if _is_in_path(label, name)]
        if len(within) == 1:
            longer[name] = within[0]
    return match_names(stated.str.replace("\\", "/"), exports).fillna(stated.map(longer).astype("str"))


def _match_in_export(names: pd.Series, specimens: pd.Series, export: str) -> pd.Series:
    """A name may be written with its export or without."""
    own_names = specimens.str.removeprefix(f"{export}/")
    specimen_of = pd.Series(specimens.array, index=own_names.array)
    specimen_of = specimen_of[~specimen_of.index.duplicated()]
    without_export = match_names(names, own_names)
    with_export = match_names(names.str.replace("\\", "/"), f"{export}/" + own_names).str.removeprefix(f"{export}/")
    return without_export.fillna(with_export).map(specimen_of).astype("str")
