"""Tables of quadrats: the competition's long one, an ordinary wide one, and its submission format."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns, listed, warn
from pybiomass.io.files import PathLike, existing
from pybiomass.io.names import stems
from pybiomass.io.sheets import Sheet, read_sheet, write_table
from pybiomass.io.text import key
from pybiomass.pasture.targets import Targets

_PATH = ("path", "image_path", "file", "photo", "image")
_ROUNDING = 0.02  # of a sum; and at least 0.05 in its unit
FLAGS = {
    "flag_missing_image": "have no image file",
    "flag_repeated": "are listed more than once, and are used once",
    "flag_bad_mass": "have a negative component, or different values in repeated rows, and are not fitted to",
    "flag_sum_mismatch": "have components that do not add up to the stated sum; the components are used",
}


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
        column for each component. Paths in a file are relative to it.
    components
        The columns that add up to the total. By default, those that end in a unit of mass, such as green_g, less a
        total and GDM.
    decimal, worksheet
        As for `read_table`.

    Returns
    -------
    A data frame with a row for each `image`, and the table's other columns. Missing images, repeated rows and
    components that do not add up are flagged, and named in a warning.
    """
    headers = set(map(key, _PATH))
    sheet = read_sheet(source, lambda cells: bool(headers & set(map(key, cells))), decimal=decimal, worksheet=worksheet)
    root = Path() if isinstance(source, pd.DataFrame) else existing(source).parent
    rows, masses = _rows(sheet, components)
    for column in rows.columns.intersection(["path", "mask_path", "depth_path"]):
        rows[column] = rows[column].map(lambda path: str(root / path.replace("\\", "/")), na_action="ignore")
    if np.isinf(rows[masses].to_numpy(float)).any():
        raise InputError(f"{sheet.name} holds an infinite mass.")
    if rows.empty or rows["path"].hasnans:
        raise InputError(f"{sheet.name} has no rows, or a row with no image.")
    groups = rows.groupby("path", sort=False)
    table = groups.first().reset_index()
    if "image" not in table:
        names = stems(table["path"].astype("str"))
        table.insert(0, "image", names.mask(names.duplicated(keep=False), table["path"]))
    table["flag_missing_image"] = [not Path(path).is_file() for path in table["path"]]
    table["flag_repeated"] = (groups[masses].count() > 1).any(axis=1).to_numpy() if masses else False
    table["flag_bad_mass"] = ((groups[masses].nunique() > 1) | (groups[masses].min() < 0)).any(axis=1).to_numpy()
    table["flag_sum_mismatch"] = _mismatched(table, Targets.of(table, components)) if masses else False
    for name, meaning in FLAGS.items():
        if table[name].any():
            warn(f"The images {listed(table['image'][table[name]])} {meaning}.")
    return table


def _rows(sheet: Sheet, components: Sequence[str] | None) -> tuple[pd.DataFrame, list[str]]:
    """The sheet with a column for each target, and the names of those columns. An image may have several rows."""
    path, name, value = sheet.require(*_PATH), sheet.find("target_name", "component"), sheet.find("target", "value")
    skipped = (path, name, value, sheet.find("sample_id")) if name else (path,)
    rows = pd.DataFrame({"path": sheet.text(path)} | {c: sheet.typed(c) for c in sheet.cells if c not in skipped})
    if name:
        names, values = sheet.text(name), sheet.numbers(value) if value else pd.Series(np.nan, rows.index)
        masses = list(names.dropna().unique())
        return rows.assign(**{each: values.where(names == each) for each in masses}), masses
    try:
        masses = list(rows.columns.intersection(Targets.of(rows, components).names))
    except InputError:
        if components:
            raise
        return rows, []  # photographs to estimate
    return rows.assign(**{each: sheet.numbers(each) for each in masses}), masses


def _mismatched(table: pd.DataFrame, targets: Targets) -> np.ndarray:
    added, stated = targets.with_sums(targets.values(table)), table.reindex(columns=targets.names).to_numpy(float)
    return (abs(added - stated) > np.maximum(_ROUNDING * added, 0.05)).any(axis=1)


def write_submission(predictions: pd.DataFrame, path: PathLike) -> None:
    """Write predictions in the competition's format: `sample_id` and `target`.

    Parameters
    ----------
    predictions
        A table from a pasture model's `predict`.
    path
        The CSV file.
    """
    check_columns(predictions, ["image", "component", "pred_mean"], "`predictions`")
    if (lacking := predictions["pred_mean"].isna()).any():
        raise InputError(f"The images {listed(predictions['image'][lacking].unique())} have no estimate.")
    names = predictions["image"].astype("str") + "__" + predictions["component"].astype("str")
    write_table(pd.DataFrame({"sample_id": names, "target": predictions["pred_mean"]}), path)
