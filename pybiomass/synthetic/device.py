"""The simulated device: how it is set up, what it records of a frame, and how it saves images."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from pybiomass.synthetic.cuvette import Camera
from pybiomass.synthetic.sprites import Point

_BLUE = 2
_MASK_THRESHOLD = 20  # how far the blue channel must differ from the background


class Run(NamedTuple):
    """One drop of an animal."""

    specimen: str
    taxon: str
    name: str
    folder: str  # relative to the export
    start_s: float  # since the device was switched on


class Frame(NamedTuple):
    """What the device records of one frame, in the coordinates of an upright cuvette."""

    run: Run
    camera: int
    time: datetime
    top: int  # of the window
    centroid: Point
    area_px: float
    length_px: float


@dataclass(frozen=True)
class Device:
    root: Path  # the export's folder
    layout: str  # "2021" or "2024"
    sideways: bool
    frame_gap_s: float
    cameras: dict[int, Camera]  # by number; there are none if only the tables are written

    def specimen_folder(self, taxon: str, specimen: str) -> str:
        """Where a specimen's runs are saved, relative to the export."""
        images = "images/Pending" if self.layout == "2024" else "images"
        return f"{images}/Expo_2000_Ap_8/{taxon}/{specimen}"

    def file_stem(self, frame: Frame) -> str:
        day = frame.time.strftime("%Y_%m_%d" if self.layout == "2021" else "%Y-%m-%d")
        millisecond = frame.time.microsecond // 1000
        return f"{frame.camera}_{frame.run.name}_{day}-{frame.time:%H-%M-%S}-{millisecond:03}"

    def save_calibration(self, specimen_folder: str) -> None:
        """Each camera's picture of the empty cuvette."""
        folder = self.root / specimen_folder / "Calibration"
        folder.mkdir(parents=True)
        for number, camera in self.cameras.items():
            (folder / f"Cam{number}_Crop.PNG").write_bytes(self._as_png(camera.background(top=0)))

    def save_frame(self, frame: Frame, image: np.ndarray, cut_short: bool = False) -> None:
        """A frame's image, or the first half of its file. The 2024 software saves its own mask of the animal too."""
        folder = self.root / frame.run.folder
        stem = self.file_stem(frame)
        png = self._as_png(image)
        if cut_short:
            png = png[: len(png) // 2]
        (folder / f"{stem}.PNG").write_bytes(png)
        if self.layout == "2024":
            (folder / f"{stem}_Binary.PNG").write_bytes(self._as_png(self._mask(frame, image)))

    def _mask(self, frame: Frame, image: np.ndarray) -> np.ndarray:
        difference = cv2.absdiff(image, self.cameras[frame.camera].background(frame.top))
        return cv2.compare(cv2.extractChannel(difference, _BLUE), _MASK_THRESHOLD, cv2.CMP_GT)

    def _as_png(self, image: np.ndarray) -> bytes:
        if self.sideways:
            image = cv2.transpose(image)
        if image.ndim == 3:
            image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)  # OpenCV's order
        _, png = cv2.imencode(".png", image)
        return png.tobytes()
