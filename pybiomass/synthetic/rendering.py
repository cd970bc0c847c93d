"""A folder of meshes, rendered as a frames table."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from pybiomass.errors import InputError, check_between, check_choice, listed, warn, whole_number
from pybiomass.io.export import standardize
from pybiomass.io.files import PathLike, existing, new_folder
from pybiomass.io.sheets import write_table
from pybiomass.parallel import progress_bar
from pybiomass.stats.forecast import named_generator
from pybiomass.synthetic.meshes import MESH_SUFFIXES, Mesh, read_mesh
from pybiomass.synthetic.studio import PAPER_VIEWS, Studio, directions

MARGIN = 1.1
_LAMP = np.array([-0.3, 0.4, 0.866])


def render(
    meshes: PathLike,
    folder: PathLike,
    views: int = PAPER_VIEWS,
    *,
    side: int = 224,
    scale: str = "standard",
    px_per_unit: float | None = None,
    light: float | str = 1.0,
    background: str = "black",
    seed: int = 0,
) -> pd.DataFrame:
    """Render meshes from all sides, as images to train on. It needs the `render` extra.

    Parameters
    ----------
    meshes
        A mesh, or a folder of them: OBJ (with its textures), PLY, STL or GLB. A subfolder's name is the taxon. A mesh
        that is broken or empty is named in a warning, and skipped.
    folder
        A new or empty folder, for the images and frames.csv.
    views
        The number of views. 92 gives the paper's angles, and any other number is spread evenly.
    side
        The images' side, in pixels.
    scale
        "standard" makes each mesh fill the image. "true" keeps one scale for all, which a mass model needs.
    px_per_unit
        For "true", the pixels to one of the meshes' units. By default the largest mesh fills the image.
    light
        The light's brightness, or "varied" for another brightness and direction in each view.
    background
        A colour, such as "black" or "#234567", or "varied".
    seed
        The same seed gives the same images.

    Returns
    -------
    A frames table in which each mesh is a specimen. `area_px` is the exact silhouette, and `volume` is in the mesh's
    own units, or missing if it is not closed.
    """
    angles = directions(whole_number("views", views, 1))
    side, seed = whole_number("side", side, 16), whole_number("seed", seed, 0)
    check_between("side", side, 0, 2049)
    check_choice("scale", scale, ["standard", "true"] if px_per_unit is None else ["true"])
    check_between("px_per_unit", 1 if px_per_unit is None else px_per_unit, 0)
    check_between("light", 1 if light == "varied" else light, 0, 10)
    try:
        colour = None if background == "varied" else np.array(ImageColor.getcolor(str(background), "RGB"))
    except ValueError as error:
        raise InputError(f"`background` must be a colour or 'varied', not {background!r}.") from error
    files, rows = _files(existing(meshes, "meshes")), []
    if scale == "true" and px_per_unit is None:
        radii = {name: mesh.radius for name, mesh in _sound(files)}
        files, px_per_unit = {name: files[name] for name in radii}, side / (2 * MARGIN * max(radii.values()))
    with new_folder(folder) as (scratch, root), progress_bar("Rendering", len(files) * len(angles), "views") as bar:
        for name, mesh in _sound(files):
            half = MARGIN * mesh.radius if px_per_unit is None else side / (2 * px_per_unit)
            if mesh.radius > half:
                warn(f"'{name}' does not fit into {side} pixels at this scale, and is cut off in some views.")
            studio, rng = Studio(mesh, half, side), named_generator(seed, name)
            (scratch / name).mkdir(parents=True, exist_ok=True)
            for number, (yaw, pitch) in enumerate(angles):
                lamp = _any_lamp(rng) if isinstance(light, str) else light * _LAMP
                image, area = studio.view(
                    yaw, pitch, lamp, rng.integers(256, size=3) if colour is None else colour, seed
                )
                Image.fromarray(image).save(scratch / (path := f"{name}/{number + 1:04}.png"), compress_level=1)
                taxon = Path(name).parent.name or None
                rows.append((name, taxon, path, area, yaw, pitch, mesh.volume, side / (2 * half), mesh.radius > half))
                bar.update()
        columns = ["specimen", "taxon", "path", "area_px", "yaw_deg", "pitch_deg", "volume", "px_per_unit", "flag_edge"]
        frames = standardize(pd.DataFrame(rows, columns=columns), [])
        frames = frames.assign(area_source="rendered", notes="simulated", flag_area_outlier=False)
        write_table(frames, scratch / "frames.csv")
    return frames.assign(path=[str(root / path) for path in frames["path"]])


def _any_lamp(rng: np.random.Generator) -> np.ndarray:
    direction = np.append(rng.uniform(-1, 1, 2), 1)
    return rng.uniform(0.5, 1.5) * direction / np.linalg.norm(direction)


def _files(root: Path) -> dict[str, Path]:
    """Each mesh file, by its path below `root` less its suffix. The suffix stays where two would share a name."""
    found = [root] if root.is_file() else sorted(root.rglob("*"))
    found = [file for file in found if file.suffix.lower() in MESH_SUFFIXES and not file.name.startswith(".")]
    if not found:
        raise InputError(f"'{root}' holds no meshes ({listed(sorted(MESH_SUFFIXES))}).")
    names = pd.Series([file.name if file == root else file.relative_to(root).as_posix() for file in found])
    stems = names.str.slice(0, -4)
    return dict(zip(stems.mask(stems.duplicated(keep=False), names), found, strict=True))


def _sound(files: dict[str, Path]) -> Iterator[tuple[str, Mesh]]:
    """The meshes that can be used, one at a time."""
    problems = []
    for name, file in files.items():
        try:
            mesh = read_mesh(file)
        except InputError as error:
            problems.append(error)
            warn(f"{error}. It is skipped.")
        else:
            yield name, mesh
    if len(problems) == len(files):
        raise InputError(f"No mesh could be rendered. {problems[0]}.")
