"""One of the device's tables, in any of its layouts, as columns of the frames table."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from pybiomass.errors import InputError, listed, warn
from pybiomass.io.names import parse_names, specimen_of, stems
from pybiomass.io.sheets import MISSING, Sheet
from pybiomass.io.text import by_distinct, key

# Our name, then its spellings in the 2021 export, the 2024 export and AquaMonitor. Case and punctuation are ignored.
_FILE = ("Image File Name", "img")
_RUN = ("Sample Name/Number", "Name", "imaging_run")
_TEXT = {
    "specimen": ("specimen", "individual"),
    "taxon": ("Species Name", "taxon"),
    "collection_date": ("Collection Date (DD/MM/YYYY)", "Collection_Date"),
    "station": ("Sample Station",),
    "location": ("Location",),
    "determiner": ("Determiner",),
    "sex": ("Sex",),
    "notes": ("Other Notes",),
}
_NUMBERS = {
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
_STAMP = ("Date (DD/MM/YYYY HH:MM)", "imaging_time")
# The device's columns that say nothing more about the animal. Any other column is the user's own, and is carried.
_UNUSED = (  # noqa: SIM905
    "holes framerate frameratefps lightintensity aperture imagepath operatorname dateofprocessingutc systemserial "
    "boundingrectleft boundingrecttop boundingrectright boundingrectbottom boundingractwidth boundingrectheight "
    "convexhullperimeter holesperimeter equivalentellipsemajoraxis equivalentellipseminoraxis convexhullarear "
    "orientation maxferetdiameterorientation timestampfromimagesnap width height camera holesmean maxferetdiametermax "
    "maxferetdiameterstddev perimeterstddev areastddev holesstddev areaholesstddev"
).split()
_KNOWN = {key(name) for names in (_FILE, _RUN, _STAMP, _UNUSED, *_TEXT.values(), *_NUMBERS.values()) for name in names}
_UNTOUCHED_TEXT = r"24[/.-]0?6[/.-](20)?16|0?6/24/(20)?16|2016-06-24( 00:00:00)?|[A-Z][A-Za-z ]*(\.\.\.|…)"
_UNTOUCHED_PLACE = {"latitude": 56.149375, "longitude": 10.212404}
_UNDEFINED = 2147483647


def is_device_header(cells: Sequence[str]) -> bool:
    keys = {key(cell) for cell in cells}
    return bool(keys & {"area", "areamean"}) and any(key(name) in keys for name in _FILE + _RUN)


def device_rows(sheet: Sheet) -> pd.DataFrame:
    """A row for each frame, or for each capture where the table is a summary.

    Two columns serve only to find the images: `stem`, the file's name, and `folder`, where the device saved it.
    """
    if not is_device_header(list(sheet.cells.columns)):
        raise InputError(
            f"{sheet.name} is not a BIODISCOVER table: it needs the columns 'Image File Name' and 'Area', "
            f"and has {listed(sheet.cells.columns)}."
        )
    file = sheet.find(*_FILE)
    if file is None and "Area_mean" in sheet.cells:
        raise InputError(
            f"{sheet.name} is a summary from the 2024 software, whose columns are known to hold the wrong quantities. "
            "Give the run's 'Image data.csv' instead."
        )
    stem = stems(sheet.text(file)) if file else pd.Series(index=sheet.cells.index, dtype="str")
    rows = parse_names(stem).assign(
        stem=stem,
        folder=by_distinct(_text(sheet, "Image Path"), lambda path: path.str.replace("\\", "/").str.rstrip("/")),
    )
    rows["run"] = _run(sheet, rows["run"])
    if stamp := sheet.find(*_STAMP):
        if key(stamp) == "imagingtime":
            rows["time"] = rows["time"].fillna(pd.to_datetime(sheet.cells[stamp], format="ISO8601", errors="coerce"))
        elif file is None:  # this stamp lags the capture, so it never times a frame
            rows["time"] = pd.to_datetime(sheet.cells[stamp], format="%d/%m/%Y %H:%M:%S", errors="coerce")
    rows["camera"] = rows["camera"].fillna(_text(sheet, "camera"))
    for name, spellings in _TEXT.items():
        rows[name] = _text(sheet, *spellings)
    rows["specimen"] = rows["specimen"].fillna(by_distinct(rows["run"], specimen_of))
    for name, spellings in _NUMBERS.items():
        if column := sheet.find(*spellings):
            counts = file is not None and ("area" in name or "roi" in name)
            rows[name] = sheet.numbers(column, counts).replace(_UNDEFINED, float("nan"))
    _to_window(rows)
    if "latitude" in rows and "longitude" in rows:
        place = rows[["latitude", "longitude"]]
        rows[place.columns] = place.mask(((place - pd.Series(_UNTOUCHED_PLACE)).abs() < 1e-5).all(axis=1), axis=0)
    for column in sheet.cells.columns:
        if key(column) not in _KNOWN and column not in rows:
            rows[column] = sheet.typed(column)
    rows["flag_summary_only"] = file is None
    if rows["specimen"].hasnans:
        raise InputError(f"{sheet.name}: data row {rows['specimen'].isna().argmax() + 1} has no run name or file name.")
    return rows


def _text(sheet: Sheet, *spellings: str) -> pd.Series:
    """A text column without the device's placeholders; all missing if the table lacks it."""
    column = sheet.find(*spellings)
    if column is None:
        return pd.Series(index=sheet.cells.index, dtype="str")
    return by_distinct(
        sheet.text(column), lambda text: text.mask(text.isin(MISSING) | text.str.fullmatch(_UNTOUCHED_TEXT))
    )


def _run(sheet: Sheet, from_file: pd.Series) -> pd.Series:
    """The table's run names, which users correct, before those in the file names."""
    stated = _text(sheet, *_RUN)
    renamed = stated[stated.notna() & from_file.notna() & (stated != from_file)]
    if len(renamed):
        warn(
            f"{sheet.name}: the runs {listed(renamed.unique())} have other names in their file names; "
            "the table's are used."
        )
    return stated.fillna(from_file)


def _to_window(rows: pd.DataFrame) -> None:
    """The device gives the centroid in the cuvette's coordinates; the frames table, in the image's."""
    for centroid, origin in (("centroid_x_px", "roi_left_px"), ("centroid_y_px", "roi_top_px")):
        if centroid in rows and origin in rows:
            rows[centroid] -= rows[origin]
