"""The device's tables, for simulated frames."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.synthetic.cuvette import SIDE_PX
from pybiomass.synthetic.device import Device, Frame


class _Column(NamedTuple):
    header_2021: str
    header_2024: str
    constant: str | int | None = None  # its value, if that is the same in every row


_COLUMNS = (
    _Column("Sample Name/Number", "Name"),
    _Column("Species Name", "Species_Name"),
    _Column("Image File Name", "Image_File_Name"),
    _Column("Collection Date (DD/MM/YYYY)", "Collection_Date", "24/06/2016"),
    _Column("Sample Station", "Sample_Station", "Station..."),
    _Column("Location", "Location", "Location..."),
    _Column("Latitude", "Latitude", "56.149375"),
    _Column("Longitude", "Longitude", "10.212404"),
    _Column("Determiner", "Determiner", "Name..."),
    _Column("Sex", "Sex", "NaN"),
    _Column("Other Notes", "Other_Notes", "simulated"),
    _Column("Max Feret Diameter", "Max_Feret_Diameter"),
    _Column("Perimeter", "Perimeter"),
    _Column("Area", "Area"),
    _Column("Holes", "Holes", 0),
    _Column("Area+Holes", "AreaHoles"),
    _Column("Exposure Time (µs)", "Exposure_Time", 2000),
    _Column("Framerate (FPS)", "Framerate", 50),
    _Column("Light Intensity (%)", "Light_Intensity", 100),
    _Column("Aperture", "Aperture", 8),
    _Column("Image Path", "Image_Path"),
    _Column("Operator Name", "Operator_Name", "simulator"),
    _Column("Date (DD/MM/YYYY HH:MM)", "Date_of_processing_UTC"),
    _Column("ROI (left)", "ROI_left"),
    _Column("ROI (top)", "ROI_top"),
    _Column("ROI (right)", "ROI_right"),
    _Column("ROI (bottom)", "ROI_bottom"),
)
# In the device's own spelling. No reader uses these, apart from the centre of mass, so the rest are left as zeros.
_ONLY_IN_2024 = (
    "System_Serial",
    "Bounding_Rect_Left",
    "Bounding_Rect_Top",
    "Bounding_Rect_Right",
    "Bounding_Rect_Bottom",
    "Center_of_Mass_X",
    "Center_of_Mass_Y",
    "Bounding_Ract_Width",
    "Bounding_Rect_Height",
    "Convex_Hull_Perimeter",
    "Holes'_Perimeter",
    "Equivalent_Ellipse_Major_Axis",
    "Equivalent_Ellipse_Minor_Axis",
    "Convex_Hull_Arear",
    "Orientation",
    "Max_Feret_Diameter_Orientation",
    "Timestamp_from_Image_Snap",
)
_SUMMARY_TEXT_HEADERS = "^Species|^Image.Path|^Date"


def write_device_tables(device: Device, frames: list[Frame]) -> None:
    """Write the per-image tables and their summaries, in the device's layout."""
    in_order = sorted(frames, key=lambda frame: frame.time)
    table = pd.DataFrame([_row(device, frame) for frame in in_order])
    for column in _COLUMNS:
        if column.constant is not None:
            table[column.header_2021] = column.constant
    if device.layout == "2021":
        _write_2021(table, device.root)
    else:
        _write_2024(table, device.root)


def _row(device: Device, frame: Frame) -> dict[str, object]:
    """The cells that change from frame to frame, under their 2021 headers where they have one."""
    if device.sideways:
        left, top = frame.top, 0
        y, x = frame.centroid
    else:
        left, top = 0, frame.top
        x, y = frame.centroid
    separator = "\\" if device.layout == "2021" else "/"
    return {
        "Sample Name/Number": frame.run.name,
        "Species Name": frame.run.taxon,
        "Image File Name": f"{device.file_stem(frame)}.PNG",
        "Max Feret Diameter": round(frame.length_px),
        "Perimeter": round(2 * frame.length_px + 2 * np.sqrt(frame.area_px)),
        "Area": round(frame.area_px),
        "Area+Holes": round(frame.area_px),
        "Image Path": f"/{frame.run.folder}".replace("/", separator),
        "Date (DD/MM/YYYY HH:MM)": f"{frame.time:%d/%m/%Y %H:%M:%S}",
        "ROI (left)": left,
        "ROI (top)": top,
        "ROI (right)": left + SIDE_PX,
        "ROI (bottom)": top + SIDE_PX,
        "Center_of_Mass_X": round(x),
        "Center_of_Mass_Y": round(y),
    }


def _write_2021(table: pd.DataFrame, root: Path) -> None:
    """One pair of tables for the whole export."""
    per_image = table[[column.header_2021 for column in _COLUMNS]]
    summary = _summary(per_image, run_header="Sample Name/Number", mean_area_header="Area (mean)")
    for name, rows in (("Image data.csv", per_image), ("setup data.csv", summary)):
        rows.to_csv(root / "images" / name, sep=";", index=False, encoding="latin-1", lineterminator="\r\n")


def _write_2024(table: pd.DataFrame, root: Path) -> None:
    """A pair of tables in each run's folder."""
    new_headers = {column.header_2021: column.header_2024 for column in _COLUMNS}
    table = table.rename(columns=new_headers).reindex(columns=[*new_headers.values(), *_ONLY_IN_2024], fill_value=0)
    for (image_path, run), per_image in table.groupby(["Image_Path", "Name"]):
        folder = root / image_path.removeprefix("/")
        summary = _summary(per_image, run_header="Name", mean_area_header="Area_mean")
        per_image.to_csv(folder / f"{run}_Image data.csv", sep=";", index=False)
        summary.to_csv(folder / f"{run}_setup data.csv", sep=";", index=False)


def _summary(per_image: pd.DataFrame, run_header: str, mean_area_header: str) -> pd.DataFrame:
    """A row for each run, with its taxon, folder, date and mean area."""
    runs = per_image.groupby(run_header, sort=False)
    summary = runs.first().filter(regex=_SUMMARY_TEXT_HEADERS)
    summary[mean_area_header] = runs["Area"].mean().round().astype(int)
    return summary.reset_index()
