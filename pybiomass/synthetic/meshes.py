"""Mesh files, as parts with their colours."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pybiomass.errors import InputError, listed, warn
from pybiomass.extras import optional

if TYPE_CHECKING:
    from trimesh import Trimesh

MESH_SUFFIXES = frozenset({".obj", ".ply", ".stl", ".glb"})
_BONE = (200, 190, 170)  # for a mesh that has no colour of its own
# What trimesh supplies where a file gives no colour, or no texture.
_PLACEHOLDER_GREY = (102, 102, 102)
_PLACEHOLDER_TEXTURE_PX = 2


class Colouring(NamedTuple):
    colours: np.ndarray  # uint8 RGB: a row for each vertex, or the texture's image if there is `uv`
    uv: np.ndarray | None = None  # each vertex's place in the texture


class Part(NamedTuple):
    vertices: np.ndarray  # relative to the mesh's centre
    faces: np.ndarray
    colouring: Colouring


class Mesh(NamedTuple):
    parts: list[Part]
    radius: float  # of the sphere about its centre that holds it
    volume: float  # missing unless it is closed


def find_meshes(root: Path) -> dict[str, Path]:
    """Each mesh file, named by its path below `root`. The suffix is left off, unless two would then share a name."""
    if root.is_file():
        candidates = {PurePosixPath(root.name): root}
    else:
        candidates = {PurePosixPath(file.relative_to(root).as_posix()): file for file in sorted(root.rglob("*"))}
    files = {path: file for path, file in candidates.items() if _is_mesh_file(file)}
    if not files:
        raise InputError(f"'{root}' holds no meshes ({listed(sorted(MESH_SUFFIXES))}).")
    n_with_stem = Counter(path.with_suffix("") for path in files)
    named = {}
    for path, file in files.items():
        stem = path.with_suffix("")
        named[str(stem if n_with_stem[stem] == 1 else path)] = file
    return named


def _is_mesh_file(file: Path) -> bool:
    return file.suffix.lower() in MESH_SUFFIXES and not file.name.startswith(".")


def usable_meshes(files: dict[str, Path]) -> Iterator[tuple[str, Mesh]]:
    """Each name with its mesh, read one at a time. Broken ones are skipped with a warning, unless all are broken."""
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


def read_mesh(path: Path) -> Mesh:
    """The mesh in a file, moved so that the centre of its bounding box is at the origin."""
    trimesh = optional("trimesh", "render")
    logging.getLogger("trimesh").setLevel(logging.ERROR)
    try:
        geometries = trimesh.load_scene(path).dump()
        pieces = [piece for piece in geometries if len(getattr(piece, "faces", ()))]  # not lines or point clouds
        whole = _joined(pieces, trimesh)
        centre = whole.bounds.mean(axis=0)
        parts = [Part(piece.vertices - centre, piece.faces, _colouring(piece)) for piece in pieces]
    except Exception as error:  # each format's parser raises its own kinds
        raise InputError(f"'{path}' cannot be used as a mesh: {error}") from error
    radius = np.linalg.norm(whole.vertices - centre, axis=1).max()
    is_closed = whole.is_watertight and whole.is_winding_consistent
    return Mesh(parts, radius, volume=abs(whole.volume) if is_closed else np.nan)


def _joined(pieces: list[Trimesh], trimesh: ModuleType) -> Trimesh:
    """The pieces as one surface, without their colours."""
    if not pieces:
        raise ValueError("it has no faces")
    bare_pieces = [trimesh.Trimesh(piece.vertices, piece.faces, process=False) for piece in pieces]
    whole = trimesh.util.concatenate(bare_pieces)
    whole.merge_vertices()  # a texture's seams split them, which would leave a closed surface open
    if not 0 < whole.area < np.inf:
        raise ValueError("it has no surface")
    return whole


def _colouring(piece: Trimesh) -> Colouring:
    visual: Any = piece.visual  # its class depends on its kind
    if visual.kind in ("vertex", "face"):
        rgba = np.asarray(visual.vertex_colors)
        return Colouring(rgba[:, :3])
    if visual.kind != "texture":
        return _one_colour(piece, _BONE)
    material = visual.material
    if hasattr(material, "to_simple"):  # a GLB file's physically based material
        material = material.to_simple()
    has_texture = material.image is not None and max(material.image.size) > _PLACEHOLDER_TEXTURE_PX
    if has_texture and visual.uv is not None:
        return Colouring(np.asarray(material.image.convert("RGB")), np.asarray(visual.uv))
    colour = tuple(material.diffuse[:3])
    return _one_colour(piece, _BONE if colour == _PLACEHOLDER_GREY else colour)


def _one_colour(piece: Trimesh, colour: ArrayLike) -> Colouring:
    return Colouring(np.tile(np.array(colour, np.uint8), (len(piece.vertices), 1)))
