"""A folder of meshes, rendered as a frames table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from pybiomass.errors import InputError, check_between, check_choice, check_not_given, warn, whole_number
from pybiomass.io.exports.frames import standardize
from pybiomass.io.files import PathLike, existing
from pybiomass.io.outputs.staging import new_folder
from pybiomass.io.sheets import write_table
from pybiomass.parallel import progress_bar
from pybiomass.stats.forecast import named_generator
from pybiomass.synthetic.meshes import Mesh, find_meshes, usable_meshes
from pybiomass.synthetic.studio import STANDARD_VIEWS, Studio, directions

_MARGIN = 1.1  # the image is this much wider than a mesh that fills it
_MIN_SIDE_PX = 16
_MAX_SIDE_PX = 2048
_MAX_BRIGHTNESS = 10
_LAMP_DIRECTION = np.array([-0.3, 0.4, 0.866])  # from behind the camera, a little above it and to its left


@dataclass(frozen=True)
class _Settings:
    """How every mesh is shown, apart from its scale."""

    angles: np.ndarray  # a yaw and a pitch for each view
    side: int
    brightness: float | None  # None for another in each view
    colour: np.ndarray | None  # of the background; None for another in each view
    seed: int

    def lamp(self, rng: np.random.Generator) -> np.ndarray:
        """Where the light is (right, up, towards the camera). The vector's length is its brightness."""
        if self.brightness is not None:
            return self.brightness * _LAMP_DIRECTION
        right, up = rng.uniform(-1, 1, 2)
        direction = np.array([right, up, 1])
        brightness = rng.uniform(0.5, 1.5)
        return brightness * direction / np.linalg.norm(direction)

    def background(self, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(256, size=3) if self.colour is None else self.colour


class _Frame(NamedTuple):
    """A row of the frames table."""

    specimen: str
    taxon: str | None
    path: str
    area_px: float
    yaw_deg: float
    pitch_deg: float
    volume: float
    px_per_unit: float
    flag_edge: bool


def render(
    meshes: PathLike,
    folder: PathLike,
    views: int = STANDARD_VIEWS,
    *,
    side: int = 224,
    scale: str = "standard",
    px_per_unit: float | None = None,
    light: float | str = 1.0,
    background: str = "black",
    seed: int = 0,
) -> pd.DataFrame:
    """Render meshes from all sides, as images to train on.

    It needs the "render" extra.

    Parameters
    ----------
    meshes
        A mesh, or a folder of them: OBJ (with its textures), PLY, STL or GLB. A subfolder's name is the taxon. A mesh
        that is broken or empty is named in a warning, and skipped.
    folder
        A new or empty folder, for the images and frames.csv; or one that is just as the same call left it.
    views
        The number of views of each mesh. 92 gives the angles of Blair, Khidas and Marshall's "Leveraging synthetic
        data produced from museum specimens to train adaptable species classification models". Any other number is
        spread evenly over the sphere.
    side
        The side of the square images, from 16 to 2,048 pixels.
    scale
        "standard" makes each mesh fill its image. "true" keeps one scale for all, which a mass model needs.
    px_per_unit
        The pixels to one of the meshes' units. It applies only where `scale` is "true", and by default the largest
        mesh then fills its image.
    light
        The light's brightness, between 0 and 10, or "varied" for another brightness and direction in each view.
    background
        A colour, such as "black" or "#234567", or "varied" for another in each view.
    seed
        The same seed gives the same images.

    Returns
    -------
    A frames table, also written as frames.csv, with a row for each view. Each mesh is a `specimen`, with its `taxon`
    and its `volume`, in the mesh's own units, or missing if it is not closed. Each view has its `path`, `yaw_deg`,
    `pitch_deg` and `px_per_unit`, and `area_px`, the area of its silhouette. `flag_edge` marks the views of a mesh that
    is too large for the image.

    Notes
    -----
    At the standard scale a large animal looks no larger than a small one, so the images say nothing of its mass. The
    true scale is true only if all of the meshes are in one unit, which mesh files do not record.

    Surfaces are matt and cast no shadows, so a network that has seen only these images may fail on photographs. Check
    it on some, and see `adapt`.

    Examples
    --------
    >>> import trimesh
    >>> _ = trimesh.creation.box(extents=[2, 2, 2]).export("cube.stl")
    >>> frames = pb.render("cube.stl", "views", views=1, side=64, scale="true", px_per_unit=10)
    >>> frames[["specimen", "area_px", "volume"]]
      specimen  area_px  volume
    0     cube    400.0     8.0
    """
    settings = _Settings(
        angles=directions(whole_number("views", views, 1)),
        side=_checked_side(side),
        brightness=_checked_brightness(light),
        colour=_checked_colour(background),
        seed=whole_number("seed", seed, 0),
    )
    _check_scale(scale, px_per_unit)
    files = find_meshes(existing(meshes, "meshes"))
    if scale == "true" and px_per_unit is None:
        radii = {name: mesh.radius for name, mesh in usable_meshes(files)}
        files = {name: files[name] for name in radii}  # so that a broken one is not warned of twice
        px_per_unit = settings.side / (2 * _MARGIN * max(radii.values()))

    with new_folder(folder, (list(files), settings, px_per_unit), last="frames.csv") as new:
        frames = _render_all(files, new.scratch, settings, px_per_unit)
        write_table(frames, new.scratch / "frames.csv")
    return frames.assign(path=[str(new.target / path) for path in frames["path"]])


def _checked_side(side: int) -> int:
    side = whole_number("side", side, _MIN_SIDE_PX)
    if side > _MAX_SIDE_PX:
        raise InputError(f"`side` must be at most {_MAX_SIDE_PX}, not {side}.")
    return side


def _checked_brightness(light: float | str) -> float | None:
    if light == "varied":
        return None
    check_between("light", light, 0, _MAX_BRIGHTNESS)
    return float(light)


def _checked_colour(background: str) -> np.ndarray | None:
    if background == "varied":
        return None
    try:
        return np.array(ImageColor.getcolor(str(background), "RGB"))
    except ValueError as error:
        raise InputError(f"`background` must be a colour or 'varied', not {background!r}.") from error


def _check_scale(scale: str, px_per_unit: float | None) -> None:
    check_choice("scale", scale, ["standard", "true"])
    if scale != "true":
        check_not_given('unless `scale` is "true"', px_per_unit=px_per_unit is not None)
    if px_per_unit is not None:
        check_between("px_per_unit", px_per_unit, 0)


def _render_all(files: dict[str, Path], folder: Path, settings: _Settings, px_per_unit: float | None) -> pd.DataFrame:
    """Save every view in `folder`, and return the frames table, with paths relative to it."""
    rows = []
    with progress_bar("Rendering", len(files) * len(settings.angles), "views") as bar:
        for name, mesh in usable_meshes(files):
            for row in _render_mesh(name, mesh, folder, settings, px_per_unit):
                rows.append(row)
                bar.update()
    frames = standardize(pd.DataFrame(rows), [])
    # A mesh's area changes greatly with the direction of view, and no view is a faulty frame for that.
    return frames.assign(area_source="rendered", notes="simulated", flag_area_outlier=False)


def _render_mesh(
    name: str, mesh: Mesh, folder: Path, settings: _Settings, px_per_unit: float | None
) -> Iterator[_Frame]:
    """Save each view of one mesh. Without `px_per_unit`, the mesh fills the image."""
    half_width = _MARGIN * mesh.radius if px_per_unit is None else settings.side / (2 * px_per_unit)
    is_too_large = mesh.radius > half_width
    if is_too_large:
        warn(f"'{name}' does not fit into {settings.side} pixels at this scale, and is cut off in some views.")
    studio = Studio(mesh, half_width, settings.side)
    rng = named_generator(settings.seed, name)
    (folder / name).mkdir(parents=True, exist_ok=True)
    for number, (yaw, pitch) in enumerate(settings.angles, start=1):
        view = studio.view(yaw, pitch, settings.lamp(rng), settings.background(rng), settings.seed)
        path = f"{name}/{number:04}.png"
        Image.fromarray(view.image).save(folder / path, compress_level=1)
        yield _Frame(
            specimen=name,
            taxon=PurePosixPath(name).parent.name or None,
            path=path,
            area_px=view.area_px,
            yaw_deg=yaw,
            pitch_deg=pitch,
            volume=mesh.volume,
            px_per_unit=settings.side / (2 * half_width),
            flag_edge=is_too_large,
        )
