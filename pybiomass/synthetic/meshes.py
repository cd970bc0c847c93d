"""Mesh files, as parts with their colours."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pybiomass.errors import InputError, optional

MESH_SUFFIXES = frozenset({".obj", ".ply", ".stl", ".glb"})
BONE = (200, 190, 170)  # for a mesh that has no colour of its own


class Part(NamedTuple):
    vertices: np.ndarray  # about the mesh's centre
    faces: np.ndarray
    colours: np.ndarray  # uint8 RGB: of each vertex, or with `uv` an image
    uv: np.ndarray | None


class Mesh(NamedTuple):
    parts: list[Part]
    radius: float  # of the sphere about its centre that holds it
    volume: float  # missing unless it is closed


def read_mesh(path: Path) -> Mesh:
    trimesh = optional("trimesh", "render")
    logging.getLogger("trimesh").setLevel(logging.ERROR)
    try:
        pieces = [piece for piece in trimesh.load_scene(path).dump() if len(getattr(piece, "faces", ()))]
        if not pieces:
            raise ValueError("it has no faces")
        whole = trimesh.util.concatenate([trimesh.Trimesh(p.vertices, p.faces, process=False) for p in pieces])
        whole.merge_vertices()  # a texture's seams split them
        if not 0 < whole.area < np.inf:
            raise ValueError("it has no surface")
        centre = whole.bounds.mean(axis=0)
        parts = [Part(piece.vertices - centre, piece.faces, *_colours(piece)) for piece in pieces]
    except Exception as error:  # each format's parser has its own kinds
        raise InputError(f"'{path}' cannot be used as a mesh: {error}") from error
    closed = whole.is_watertight and whole.is_winding_consistent
    return Mesh(parts, np.linalg.norm(whole.vertices - centre, axis=1).max(), abs(whole.volume) if closed else np.nan)


def _colours(piece: Any) -> tuple[np.ndarray, np.ndarray | None]:
    visual, colour = piece.visual, BONE
    if visual.kind in ("vertex", "face"):
        return np.asarray(visual.vertex_colors)[:, :3], None
    if visual.kind == "texture":
        material = visual.material.to_simple() if hasattr(visual.material, "to_simple") else visual.material
        if material.image is not None and visual.uv is not None and max(material.image.size) > 2:  # not a stand-in
            return np.asarray(material.image.convert("RGB")), np.asarray(visual.uv)
        colour = BONE if tuple(material.diffuse[:3]) == (102, 102, 102) else material.diffuse[:3]  # trimesh's default
    return np.tile(np.array(colour, np.uint8), (len(piece.vertices), 1)), None
