"""The device's tables, for simulated frames."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybiomass.synthetic.cuvette import SIDE_PX

# The 2021 header, the 2024 header, and the value where it never changes.
_COLUMNS = (
    ("Sample Name/Number", "Name", None),
    ("Species Name", "Species_Name", None),
    ("Image File Name", "Image_File_Name", None),
    ("Collection Date (DD/MM/YYYY)", "Collection_Date", "24/06/2016"),
    ("Sample Station", "Sample_Station", "Station..."),
    ("Location", "Location", "Location..."),
    ("Latitude", "Latitude", "56.149375"),
    ("Longitude", "Longitude", "10.212404"),
    ("Determiner", "Determiner", "Name..."),
    ("Sex", "Sex", "NaN"),
    ("Other Notes", "Other_Notes", "simulated"),
    ("Max Feret Diameter", "Max_Feret_Diameter", None),
    ("Perimeter", "Perimeter", None),
    ("Area", "Area", None),
    ("Holes", "Holes", 0),
    ("Area+Holes", "AreaHoles", None),
    ("Exposure Time (µs)", "Exposure_Time", 2000),
    ("Framerate (FPS)", "Framerate", 50),
    ("Light Intensity (%)", "Light_Intensity", 100),
    ("Aperture", "Aperture", 8),
    ("Image Path", "Image_Path", None),
    ("Operator Name", "Operator_Name", "simulator"),
    ("Date (DD/MM/YYYY HH:MM)", "Date_of_processing_UTC", None),
    ("ROI (left)", "ROI_left", None),
    ("ROI (top)", "ROI_top", None),
    ("ROI (right)", "ROI_right", None),
    ("ROI (bottom)", "ROI_bottom", None),
)
_ONLY_2024 = (  # noqa: SIM905
    "System_Serial Bounding_Rect_Left Bounding_Rect_Top Bounding_Rect_Right Bounding_Rect_Bottom Center_of_Mass_X "
    "Center_of_Mass_Y Bounding_Ract_Width Bounding_Rect_Height Convex_Hull_Perimeter Holes'_Perimeter "
    "Equivalent_Ellipse_Major_Axis Equivalent_Ellipse_Minor_Axis Convex_Hull_Arear Orientation "
    "Max_Feret_Diameter_Orientation Timestamp_from_Image_Snap"
).split()


class Shot(NamedTuple):
    """One frame, in the coordinates of an upright cuvette."""

    specimen: str
    taxon: str
    run: str
    folder: str
    camera: int
    time: datetime
    top: int
    centroid: tuple[float, float]
    area_px: float
    length_px: float

    def stem(self, layout: str) -> str:
        day = self.time.strftime("%Y_%m_%d" if layout == "2021" else "%Y-%m-%d")
        return f"{self.camera}_{self.run}_{day}-{self.time:%H-%M-%S}-{self.time.microsecond // 1000:03}"


def write_device_tables(root: Path, layout: str, sideways: bool, shots: list[Shot]) -> None:
    """Write the per-image tables and their summaries. Shape columns that no reader uses are left as zeros."""
    shots = sorted(shots, key=lambda shot: shot.time)
    table = pd.DataFrame([_row(shot, layout, sideways) for shot in shots])
    table = table.assign(**{old: value for old, _, value in _COLUMNS if value is not None})
    if layout == "2021":
        table = table[[old for old, _, _ in _COLUMNS]]
        dialect = {"sep": ";", "index": False, "encoding": "latin-1", "lineterminator": "\r\n"}
        table.to_csv(root / "images" / "Image data.csv", **dialect)
        _summary(table, "{} (mean)").to_csv(root / "images" / "setup data.csv", **dialect)
        return
    table = table.rename(columns={old: new for old, new, _ in _COLUMNS})
    table = table.reindex(columns=[new for _, new, _ in _COLUMNS] + _ONLY_2024, fill_value=0)
    for (folder, run), rows in table.groupby(["Image_Path", "Name"]):
        rows.to_csv(root / folder[1:] / f"{run}_Image data.csv", sep=";", index=False)
        _summary(rows, "{}_mean").to_csv(root / folder[1:] / f"{run}_setup data.csv", sep=";", index=False)


def _row(shot: Shot, layout: str, sideways: bool) -> dict[str, object]:
    left, top = (shot.top, 0) if sideways else (0, shot.top)
    x, y = shot.centroid[:: -1 if sideways else 1]
    return {
        "Sample Name/Number": shot.run,
        "Species Name": shot.taxon,
        "Image File Name": f"{shot.stem(layout)}.PNG",
        "Max Feret Diameter": round(shot.length_px),
        "Perimeter": round(2 * shot.length_px + 2 * np.sqrt(shot.area_px)),
        "Area": round(shot.area_px),
        "Area+Holes": round(shot.area_px),
        "Image Path": f"/{shot.folder}".replace("/", "\\" if layout == "2021" else "/"),
        "Date (DD/MM/YYYY HH:MM)": f"{shot.time:%d/%m/%Y %H:%M:%S}",
        "ROI (left)": left,
        "ROI (top)": top,
        "ROI (right)": left + SIDE_PX,
        "ROI (bottom)": top + SIDE_PX,
        "Center_of_Mass_X": round(x),
        "Center_of_Mass_Y": round(y),
    }


def _summary(table: pd.DataFrame, mean: str) -> pd.DataFrame:
    """A row for each run, with its mean area."""
    runs = table.groupby(table.columns[0], sort=False)
    first = runs.first().filter(regex="^Species|^Image.Path|^Date")
    return first.assign(**{mean.format("Area"): runs["Area"].mean().round().astype(int)}).reset_index()
