"""The warning that a photograph which was measured as one animal holds many."""

from __future__ import annotations

import pandas as pd

from pybiomass.errors import listed, warn
from pybiomass.io.images import read_image
from pybiomass.jobs import for_each
from pybiomass.measuring.flags import CAMERA_PIXELS, tight_crops
from pybiomass.measuring.origin import PHOTOGRAPHS
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.measuring.trays.numbering import numbered

_MANY = 3
_LEAST_SIDE_PX = 400  # a smaller image is a crop, whose other objects are its neighbours' edges
_DISH_SHARE = 0.15  # of the image; so large an object may be the dish itself
_MOST_SEARCHED = 4
_FREE_SHARE = 0.75  # of a tray's animals are clear of its wall; the marks on a beetle's back are not
_COMPARABLE_SHARE = 0.01  # of the largest animal's area


def warn_of_trays(frames: pd.DataFrame, measured: pd.DataFrame, workers: int | None) -> None:
    """`measured` comes from `measure_files`, and has a row for each of `frames`.

    A dish is one object to that, whatever it holds. So a few of the likeliest photographs are searched as trays.
    """
    sides = measured[["width_px", "height_px"]]
    is_photograph = (frames["image_source"] == PHOTOGRAPHS) & (sides.max(axis=1) >= _LEAST_SIDE_PX)
    is_photograph &= ~tight_crops(frames, measured) | (sides.prod(axis=1) >= CAMERA_PIXELS)
    is_small = measured["area_px"] < _DISH_SHARE * sides.prod(axis=1)
    is_doubtful = ~is_small | (measured["n_objects"] > 1) | frames["flag_multiple"] | frames["flag_edge"]
    doubtful = measured[is_photograph & is_doubtful].sort_values(["n_objects", "area_px"], ascending=False)
    paths = frames["path"][doubtful.index].drop_duplicates().head(_MOST_SEARCHED)
    if paths.empty:
        return
    with single_threaded_opencv():
        counts = for_each(
            _count_batch,
            paths.tolist(),
            paths_of=lambda path: (path,),
            settings="animals on a tray",
            label="Looking for trays",
            batch=1,
            workers=workers,
        )
    trays = [path for path, count in zip(paths, counts, strict=True) if int(count or 0) >= _MANY]
    if trays:
        warn(
            f"There seem to be several animals in {listed(trays, 2)}, and perhaps in other photographs, but each image "
            'was measured as one animal. To measure every animal on a tray, give specimen_from="object".'
        )


def _count_batch(paths: list[str]) -> list[bytes | None]:
    return [_count(path) for path in paths]


def _count(path: str) -> bytes | None:
    image = read_image(path)
    if image is None:
        return None
    animals = numbered(image, (), None).animals.values()
    areas = [animal.area for animal in animals if animal.edge_px == 0]
    if len(areas) < _FREE_SHARE * len(animals):
        return b"0"
    return str(sum(area >= _COMPARABLE_SHARE * max(areas) for area in areas)).encode()
