"""One of the device's tables, in any of its layouts, as columns of the frames table.

There are three layouts: the 2021 export, the 2024 export and AquaMonitor's. A per-image table has a row for each frame,
with its file's name. A summary has a row for each capture, and no file names.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.exports.names import parse_names, specimen_of, stems
from pybiomass.io.exports.spelling import composed_names
from pybiomass.io.images import IMAGE_SUFFIXES
from pybiomass.io.sheets import MISSING, Sheet
from pybiomass.io.text import has_any_header, key, map_distinct, missing_text
from pybiomass.io.text_bytes import may_contain

# The headers of each column in the three layouts. Case and punctuation are ignored, so that 'Species Name' stands for
# the 2024 export's 'Species_Name' too.
_FILE_HEADERS = ("Image File Name", "img")
_RUN_HEADERS = ("Sample Name/Number", "Name", "imaging_run")
_AQUAMONITOR_TIME = "imaging_time"
_TIME_HEADERS = ("Date (DD/MM/YYYY HH:MM)", _AQUAMONITOR_TIME)
# Our name for each column, and its headers.
_TEXT_COLUMNS = {
    "specimen": ("specimen", "individual"),
    "taxon": ("Species Name", "taxon"),
    "collection_date": ("Collection Date (DD/MM/YYYY)", "Collection_Date"),
    "station": ("Sample Station",),
    "location": ("Location",),
    "determiner": ("Determiner",),
    "sex": ("Sex",),
    "notes": ("Other Notes",),
}
_NUMBER_COLUMNS = {
    "area_px": ("Area", "Area (mean)"),
    "filled_area_px": ("Area+Holes", "Area+Holes (mean)"),
    "perimeter_px": ("Perimeter", "Perimeter (mean)"),
    "feret_px": ("Max Feret Diameter", "Max Feret Diameter (mean)"),
    "roi_left_px": ("ROI (left)",),
    "roi_top_px": ("ROI (top)",),
    "roi_right_px": ("ROI (right)",),
    "roi_bottom_px": ("ROI (bottom)",),
    "centroid_x_px": ("Center_of_Mass_X",),
    "centroid_y_px": ("Center_of_Mass_Y",),
    "latitude": ("Latitude",),
    "longitude": ("Longitude",),
    "exposure_us": ("Exposure Time (µs)", "Exposure_Time"),
}
# In a per-image table these are whole numbers of pixels.
_PIXEL_COUNTS = ("area_px", "filled_area_px", "roi_left_px", "roi_top_px", "roi_right_px", "roi_bottom_px")
# The device's columns that say nothing more about the animal. Any other column is the user's own, and is carried along.
_OTHER_DEVICE_HEADERS = (
    "Aperture",
    "Area (std dev)",
    "Area+Holes (std dev)",
    "Bounding_Ract_Width",  # the device's spelling
    "Bounding_Rect_Bottom",
    "Bounding_Rect_Height",
    "Bounding_Rect_Left",
    "Bounding_Rect_Right",
    "Bounding_Rect_Top",
    "camera",
    "Convex_Hull_Arear",  # the device's spelling
    "Convex_Hull_Perimeter",
    "Date_of_processing_UTC",
    "Equivalent_Ellipse_Major_Axis",
    "Equivalent_Ellipse_Minor_Axis",
    "Framerate",
    "Framerate (FPS)",
    "height",
    "Holes",
    "Holes (mean)",
    "Holes (std dev)",
    "Holes'_Perimeter",
    "Image Path",
    "Light Intensity (%)",
    "Max Feret Diameter (max)",
    "Max Feret Diameter (std dev)",
    "Max_Feret_Diameter_Orientation",
    "Operator Name",
    "Orientation",
    "Perimeter (std dev)",
    "System_Serial",
    "Timestamp_from_Image_Snap",
    "width",
)
_DEVICE_KEYS = {
    key(header)
    for header in chain(
        _FILE_HEADERS,
        _RUN_HEADERS,
        _TIME_HEADERS,
        _OTHER_DEVICE_HEADERS,
        *_TEXT_COLUMNS.values(),
        *_NUMBER_COLUMNS.values(),
    )
}

# What the device writes where the operator typed nothing.
_DEFAULT_DATE = r"24[/.-]0?6[/.-](20)?16|0?6/24/(20)?16|2016-06-24( 00:00:00)?"  # 24 June 2016, however it was resaved
_PROMPT = r"[A-Z][A-Za-z ]*(\.\.\.|…)"  # such as 'Station...'
_PLACEHOLDER = re.compile(f"{_DEFAULT_DATE}|{_PROMPT}")
_DEFAULT_PLACE = {"latitude": 56.149375, "longitude": 10.212404}
_PLACE_TOLERANCE_DEG = 1e-5
_UNDEFINED_NUMBER = 2**31 - 1
_RUN_NAME = r".+_\d+"


def is_device_header(cells: Sequence[str]) -> bool:
    """Whether a row names an area, and a file or a run."""
    has_area = has_any_header(cells, _NUMBER_COLUMNS["area_px"])
    return has_area and has_any_header(cells, _FILE_HEADERS + _RUN_HEADERS)


def is_device_table(sheet: Sheet) -> bool:
    return is_device_header(list(sheet.cells.columns))


def is_per_image_table(sheet: Sheet) -> bool:
    return is_device_table(sheet) and sheet.find(*_FILE_HEADERS) is not None


def device_rows(sheet: Sheet) -> pd.DataFrame:
    """A row for each frame, or for each capture where the table is a summary.

    Three columns serve only to find the images: `stem`, the file's name; `is_timed_by_name`, whether that gave the
    time; and `folder`, where the device saved it.
    """
    _check_layout(sheet)
    is_summary = not is_per_image_table(sheet)
    with ThreadPoolExecutor(1) as pool:  # Arrow releases the interpreter's lock, so both kinds are read at once
        described = pool.submit(_described_columns, sheet, is_summary)
        rows = _file_columns(sheet)
        is_stray = _stray_lines(sheet, rows, is_summary)
        if is_stray.any():
            sheet = _without_lines(sheet, is_stray)
            rows = rows[~is_stray].reset_index(drop=True)
            described = pool.submit(_described_columns, sheet, is_summary)
        rows["run"] = _run_names(sheet, rows["run"])
        rows["is_timed_by_name"] = rows["time"].notna()
        rows["time"] = _times(sheet, rows["time"], is_summary)
        rows["camera"] = rows["camera"].fillna(_text(sheet, "camera"))
        of_run = map_distinct(rows["run"], specimen_of)
        rows = rows.assign(**described.result())
    rows["specimen"] = rows["specimen"].fillna(of_run) if rows["specimen"].count() else of_run
    _move_centroids_into_window(rows)
    _clear_default_place(rows)
    _carry_users_columns(sheet, rows)
    rows["flag_summary_only"] = is_summary
    if rows["specimen"].hasnans:
        row_number = rows["specimen"].isna().argmax() + 1
        raise InputError(f"{sheet.name}: data row {row_number} has no run name or file name.")
    return rows


def _described_columns(sheet: Sheet, is_summary: bool) -> dict[str, pd.Series]:
    """Those that do not depend on the file names."""
    texts = {name: _text(sheet, *headers) for name, headers in _TEXT_COLUMNS.items()}
    return texts | _number_columns(sheet, is_summary)


def _without_lines(sheet: Sheet, is_stray: pd.Series) -> Sheet:
    first_cells = sheet.cells[is_stray].astype("str").bfill(axis=1).iloc[:, 0]
    warn(f"{sheet.name}: the lines that start {listed(first_cells, 3)} describe no frame, and are left out.")
    return replace(sheet, cells=sheet.cells[~is_stray].reset_index(drop=True))


def _check_layout(sheet: Sheet) -> None:
    if not is_device_table(sheet):
        raise InputError(
            f"{sheet.name} is not a BIODISCOVER table: it needs the columns 'Image File Name' and 'Area', "
            f"and has {listed(sheet.cells.columns)}."
        )
    if "Area_mean" in sheet.cells and not is_per_image_table(sheet):
        raise InputError(
            f"{sheet.name} is a summary from the 2024 software, whose columns are known to hold the wrong quantities. "
            "Give the run's 'Image data.csv' instead."
        )


def _stray_lines(sheet: Sheet, files: pd.DataFrame, is_summary: bool) -> pd.Series:
    """The rows that are no frames: a note, a sum, or a line that was cut off. `files` is from `_file_columns`."""
    is_stray = files["run"].isna()  # so far, every row whose file the device did not name
    if not is_stray.any():
        return is_stray
    area_header = sheet.require(*_NUMBER_COLUMNS["area_px"])
    has_area = sheet.cells[area_header].astype("str").str.match(r"-?[.,]?\d")
    if is_summary:
        return ~has_area & ~_text(sheet, *_RUN_HEADERS).str.fullmatch(_RUN_NAME)
    has_image = _text(sheet, *_FILE_HEADERS).str.lower().str.endswith(tuple(IMAGE_SUFFIXES))
    has_file = files["stem"].notna()
    run = _text(sheet, *_RUN_HEADERS)
    is_of_run = run.str.fullmatch(_RUN_NAME) | run.isin(run[has_file].dropna()) | ~has_file.any()
    return is_stray & ~has_image & ~(has_area & (has_file | is_of_run))


def _file_columns(sheet: Sheet) -> pd.DataFrame:
    """Each file's `stem` and `folder`, and the `camera`, `run` and `time` that its name gives."""
    header = sheet.find(*_FILE_HEADERS)
    stem = stems(sheet.text(header)) if header else missing_text(sheet.cells.index)
    return parse_names(stem).assign(stem=stem, folder=_text(sheet, "Image Path"))


def as_posix_folder(path: object) -> str:
    """A cell of the column `folder`, with forward slashes."""
    return str(path).replace("\\", "/").rstrip("/")


def _text(sheet: Sheet, *headers: str) -> pd.Series:
    """A text column without the device's placeholders; all missing if the table lacks it."""
    header = sheet.find(*headers)
    if header is None:
        return missing_text(sheet.cells.index)
    return map_distinct(sheet.text(header), _without_placeholders)


def _without_placeholders(text: pd.Series) -> pd.Series:
    is_placeholder = [cell in MISSING or bool(_PLACEHOLDER.fullmatch(cell)) for cell in text.tolist()]
    if all(is_placeholder):
        return missing_text(text.index)
    return composed_names(text.mask(is_placeholder) if any(is_placeholder) else text)


def _run_names(sheet: Sheet, in_file_names: pd.Series) -> pd.Series:
    """The table's run names come before those in the file names, because the table is what users correct."""
    in_table = _text(sheet, *_RUN_HEADERS)
    renamed = in_table[in_table.notna() & in_file_names.notna() & (in_table != in_file_names)]
    if len(renamed):
        warn(
            f"{sheet.name}: the runs {listed(renamed.unique())} have other names in their file names; "
            "the table's are used."
        )
    return in_table.fillna(in_file_names)


def _times(sheet: Sheet, in_file_names: pd.Series, is_summary: bool) -> pd.Series:
    """The times in the file names, which are exact to the millisecond, or else those in the table."""
    header = sheet.find(*_TIME_HEADERS)
    if header is None:
        return in_file_names
    if key(header) == key(_AQUAMONITOR_TIME):
        return in_file_names.fillna(pd.to_datetime(sheet.cells[header], format="ISO8601", errors="coerce"))
    if is_summary:
        return pd.to_datetime(sheet.cells[header], format="%d/%m/%Y %H:%M:%S", errors="coerce")
    return in_file_names  # the device's own stamp lags the capture, so it never times a frame


def _number_columns(sheet: Sheet, is_summary: bool) -> dict[str, pd.Series]:
    """Those of `_NUMBER_COLUMNS` that the table has."""
    columns = {}
    for name, headers in _NUMBER_COLUMNS.items():
        header = sheet.find(*headers)
        if header is not None:
            if name == "exposure_us":
                sheet = _with_plain_thousands(sheet, header)
            numbers = sheet.numbers(header, counts=name in _PIXEL_COUNTS and not is_summary)
            is_undefined = numbers.to_numpy() == _UNDEFINED_NUMBER
            columns[name] = numbers.mask(is_undefined) if is_undefined.any() else numbers
    return columns


def _with_plain_thousands(sheet: Sheet, header: str) -> Sheet:
    """No camera exposes for under 10 µs, so the mark in 2,000 or 2.000 is no decimal mark."""
    written = sheet.cells[header]
    if not isinstance(written.dtype, pd.StringDtype) or not may_contain(written, ".,"):
        return sheet
    plain = written.str.replace(r"^([1-9])[.,](\d{3})$", r"\1\2", regex=True)
    return sheet.with_column(header, plain, in_place_of=[header])


def _move_centroids_into_window(rows: pd.DataFrame) -> None:
    """The device gives the centroid in the cuvette's coordinates. The frames table gives it in the image's."""
    for centroid, origin in (("centroid_x_px", "roi_left_px"), ("centroid_y_px", "roi_top_px")):
        if centroid in rows and origin in rows:
            rows[centroid] -= rows[origin]


def _clear_default_place(rows: pd.DataFrame) -> None:
    if "latitude" not in rows or "longitude" not in rows:
        return
    is_default = np.ones(len(rows), bool)
    for name, default in _DEFAULT_PLACE.items():
        is_default &= np.abs(rows[name].to_numpy() - default) < _PLACE_TOLERANCE_DEG
    for name in _DEFAULT_PLACE:
        rows[name] = np.where(is_default, np.nan, rows[name])


def _carry_users_columns(sheet: Sheet, rows: pd.DataFrame) -> None:
    for header in sheet.cells.columns:
        if key(header) not in _DEVICE_KEYS and header not in rows:
            rows[header] = sheet.typed(header)
