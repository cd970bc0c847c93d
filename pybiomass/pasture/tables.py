"""Tables of quadrats: the CSIRO Image2Biomass competition's long one, an ordinary wide one, and a submission."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.exports.names import stems
from pybiomass.io.files import PathLike, existing
from pybiomass.io.sheets import Sheet, read_sheet, write_table
from pybiomass.io.text import key
from pybiomass.pasture.targets import Targets, default_components

# What each flag says of the images that have it.
FLAGS = {
    "flag_missing_image": "have no image file",
    "flag_repeated": "are listed more than once, and are used once",
    "flag_bad_mass": "have a negative component, or different values in repeated rows, and are not fitted to",
    "flag_sum_mismatch": "have components that do not add up to the stated sum; the components are used",
}

_PATH_HEADERS = ("path", "image_path", "file", "photo", "image")
_FILE_COLUMNS = ["path", "mask_path", "depth_path"]

# Rounding may put a stated sum this far from its components' sum: a share of it, or an amount in its own unit.
_RELATIVE_TOLERANCE = 0.02
_ABSOLUTE_TOLERANCE = 0.05


class _Rows(NamedTuple):
    """A sheet's rows, with `path` and a column for each mass. An image may have several rows."""

    table: pd.DataFrame
    mass_columns: list[str]


def read_pasture(
    source: PathLike | pd.DataFrame,
    components: Sequence[str] | None = None,
    *,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> pd.DataFrame:
    """Read a table of quadrat photographs and their dry matter.

    Parameters
    ----------
    source
        A file or data frame. It is long, with `image_path`, `target_name` and `target`; or wide, with `path` and a
        column for each component. Photographs that are only to be estimated need no masses. Paths in a file are
        relative to it.
    components
        The columns that add up to the total. By default, those that end in a unit of mass, such as green_g, less a
        total and GDM (green plus clover).
    decimal
        The decimal mark, "." or ",". It is needed only where a column's numbers could be read both ways.
    worksheet
        The worksheet to read. It is needed only where a workbook holds several tables.

    Returns
    -------
    A data frame with a row for each `image`: its `path`, a column for each mass, the table's other columns, and
    `flag_missing_image`, `flag_repeated`, `flag_bad_mass` and `flag_sum_mismatch`. Flagged images are named in a
    warning.
    """
    sheet = read_sheet(source, _is_header, decimal=decimal, worksheet=worksheet)
    rows, mass_columns = _read_rows(sheet, components)
    folder = Path() if isinstance(source, pd.DataFrame) else existing(source).parent
    rows = _with_paths_from(folder, rows)
    if np.isinf(rows[mass_columns].to_numpy(float)).any():
        raise InputError(f"{sheet.name} holds an infinite mass.")
    if rows.empty or rows["path"].hasnans:
        raise InputError(f"{sheet.name} has no rows, or a row with no image.")

    quadrats = _one_row_per_image(rows, mass_columns)
    quadrats["flag_sum_mismatch"] = _sum_mismatch(quadrats, components) if mass_columns else False
    for name, meaning in FLAGS.items():
        flagged = quadrats["image"][quadrats[name]]
        if len(flagged):
            warn(f"The images {listed(flagged)} {meaning}.")
    return quadrats


def _is_header(cells: Iterable[object]) -> bool:
    path_headers = {key(header) for header in _PATH_HEADERS}
    return any(key(cell) in path_headers for cell in cells)


def _read_rows(sheet: Sheet, components: Sequence[str] | None) -> _Rows:
    path_column = sheet.require(*_PATH_HEADERS)
    name_column = sheet.find("target_name", "component")
    if name_column is None:
        return _wide_rows(sheet, path_column, components)
    return _long_rows(sheet, path_column, name_column)


def _wide_rows(sheet: Sheet, path_column: str, components: Sequence[str] | None) -> _Rows:
    table = _typed_columns(sheet, path_column, skipped=[])
    if not components and not default_components(table):  # photographs that are only to be estimated
        return _Rows(table, mass_columns=[])
    targets = Targets.of(table, components)
    masses = {name: sheet.numbers(name) for name in table.columns.intersection(targets.names)}
    return _Rows(table.assign(**masses), list(masses))


def _long_rows(sheet: Sheet, path_column: str, name_column: str) -> _Rows:
    """Each row's mass goes into the column that the row names, and its other mass columns are missing."""
    value_column = sheet.find("target", "value")
    table = _typed_columns(sheet, path_column, skipped=[name_column, value_column, sheet.find("sample_id")])
    names = sheet.text(name_column)
    values = sheet.numbers(value_column) if value_column else pd.Series(np.nan, table.index)
    masses = {name: values.where(names == name) for name in names.dropna().unique()}
    return _Rows(table.assign(**masses), list(masses))


def _typed_columns(sheet: Sheet, path_column: str, skipped: list[str | None]) -> pd.DataFrame:
    """`path`, and the sheet's other columns."""
    columns = {"path": sheet.text(path_column)}
    for name in sheet.cells:
        if name != path_column and name not in skipped:
            columns[name] = sheet.text(name) if name == "image" else sheet.typed(name)
    return pd.DataFrame(columns)


def _with_paths_from(folder: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """`rows`, with its relative paths taken from `folder`."""

    def resolve(path: str) -> str:
        return str(folder / path.replace("\\", "/"))

    columns = rows.columns.intersection(_FILE_COLUMNS)
    return rows.assign(**{name: rows[name].map(resolve, na_action="ignore") for name in columns})


def _one_row_per_image(rows: pd.DataFrame, mass_columns: list[str]) -> pd.DataFrame:
    """Each image's first value in each column, and the flags that come of merging its rows."""
    by_image = rows.groupby("path", sort=False)
    quadrats = by_image.first().reset_index()
    if "image" not in quadrats:
        quadrats.insert(0, "image", _image_names(quadrats["path"]))

    masses = by_image[mass_columns]
    repeated = masses.count() > 1
    conflicting = masses.nunique() > 1
    negative = masses.min() < 0
    return quadrats.assign(
        flag_missing_image=[not Path(path).is_file() for path in quadrats["path"]],
        flag_repeated=repeated.any(axis=1).to_numpy(),
        flag_bad_mass=(conflicting | negative).any(axis=1).to_numpy(),
    )


def _image_names(paths: pd.Series) -> pd.Series:
    """Each file's name without its ending; or its whole path, where files in two folders share a name."""
    names = stems(paths.astype("str"))
    return names.mask(names.duplicated(keep=False), paths)


def _sum_mismatch(quadrats: pd.DataFrame, components: Sequence[str] | None) -> np.ndarray:
    """Whether a sum that the table states differs from that of its components, by more than rounding."""
    targets = Targets.of(quadrats, components)
    added = targets.with_sums(targets.observed(quadrats))
    stated = quadrats.reindex(columns=targets.names).to_numpy(float)
    tolerance = np.maximum(_RELATIVE_TOLERANCE * added, _ABSOLUTE_TOLERANCE)
    return (abs(added - stated) > tolerance).any(axis=1)


def write_submission(predictions: pd.DataFrame, path: PathLike) -> None:
    """Write predictions in the format of the CSIRO Image2Biomass competition: `sample_id` and `target`.

    Parameters
    ----------
    predictions
        A table from a pasture model's `predict`, with `image`, `component` and `pred_mean`. Every row needs an
        estimate.
    path
        The CSV file.
    """
    check_columns(predictions, ["image", "component", "pred_mean"], "`predictions`")
    no_estimate = predictions["pred_mean"].isna()
    if no_estimate.any():
        raise InputError(f"The images {listed(predictions['image'][no_estimate].unique())} have no estimate.")
    sample_id = predictions["image"].astype("str") + "__" + predictions["component"].astype("str")
    write_table(pd.DataFrame({"sample_id": sample_id, "target": predictions["pred_mean"]}), path)
