"""Views of one mesh, ray-traced by Mitsuba. The camera is orthographic, so a size does not depend on distance."""

from __future__ import annotations

from typing import Any

import numpy as np

from pybiomass.errors import optional
from pybiomass.synthetic.meshes import Mesh, Part

PAPER_VIEWS = 92
_SAMPLES, _GAMMA = 4, 2.2  # rays for each pixel
_AMBIENT = 0.25


def directions(count: int) -> np.ndarray:
    """(count, 2) yaws and pitches in degrees: the paper's 92, or an even spiral over the sphere."""
    if count == PAPER_VIEWS:
        rings = [(yaw, pitch) for pitch in range(-60, 61, 30) for yaw in range(0, 360, 20)]
        return np.array([(0, -90), *rings, (0, 90)], float)
    steps = np.arange(count)
    return np.column_stack([steps * 180 * (3 - 5**0.5) % 360, np.degrees(np.arcsin((2 * steps + 1) / count - 1))])


class Studio:
    """`half_width` is what half of the image spans, in the mesh's units."""

    def __init__(self, mesh: Mesh, half_width: float, side: int) -> None:
        self.mi = mi = optional("mitsuba", "render")
        mi.set_variant("scalar_rgb")
        mi.set_log_level(mi.LogLevel.Error)
        self.side, self.distance = side, 2 * max(mesh.radius / half_width, 1)
        shapes = {f"part{n}": self._shape(part, half_width) for n, part in enumerate(mesh.parts)}
        self.scene = mi.load_dict({"type": "scene", **shapes})
        self.integrator = mi.load_dict({"type": "aov", "aovs": "colour:albedo,normal:sh_normal"})

    def _shape(self, part: Part, half_width: float) -> Any:
        mi, linear = self.mi, ((part.colours / 255) ** _GAMMA).astype(np.float32)
        texture = {"type": "mesh_attribute", "name": "vertex_color"}
        if part.uv is not None:
            texture = {"type": "bitmap", "data": mi.TensorXf(linear), "raw": True}  # type: ignore[dict-item]
        properties = mi.Properties()
        properties["bsdf"] = mi.load_dict({"type": "twosided", "inner": {"type": "diffuse", "reflectance": texture}})
        counts = len(part.vertices), len(part.faces)
        shape = mi.Mesh("part", *counts, props=properties, has_vertex_texcoords=part.uv is not None)
        values = mi.traverse(shape)
        values["vertex_positions"] = (part.vertices / half_width).astype(np.float32).ravel()
        values["faces"] = part.faces.astype(np.uint32).ravel()
        if part.uv is None:
            shape.add_attribute("vertex_color", 3, linear.ravel().tolist())
        else:
            values["vertex_texcoords"] = (part.uv * [1, -1] + [0, 1]).astype(np.float32).ravel()
        values.update()
        return shape

    def view(
        self, yaw: float, pitch: float, lamp: np.ndarray, background: np.ndarray, seed: int
    ) -> tuple[np.ndarray, float]:
        """A uint8 image, and the silhouette's area in it.

        `lamp` points to the light (right, up, towards the camera), and its length is the brightness.
        """
        mi, (a, b) = self.mi, np.radians([yaw, pitch])
        towards = np.array([np.sin(a) * np.cos(b), np.sin(b), np.cos(a) * np.cos(b)])
        up = np.array([-np.sin(a) * np.sin(b), np.cos(b), -np.cos(a) * np.sin(b)])
        place = mi.ScalarTransform4f().look_at((self.distance * towards).tolist(), [0, 0, 0], up.tolist())
        # Each pixel is the mean of several rays, drawn as a finer image so that each ray is lit by its own normal.
        fine = round(_SAMPLES**0.5)
        film = {"type": "hdrfilm", "width": fine * self.side, "height": fine * self.side, "rfilter": {"type": "box"}}
        camera = mi.load_dict({"type": "orthographic", "to_world": place, "film": film})
        rays = np.array(mi.render(self.scene, sensor=camera, integrator=self.integrator, spp=1, seed=seed))[..., -6:]
        colour, normal = rays[..., :3], rays[..., 3:]
        hit = normal.any(axis=2, keepdims=True)
        lit = (normal @ (lamp @ [np.cross(up, towards), up, towards]) * np.sign(normal @ towards)).clip(0)[..., None]
        image = np.where(hit, 255 * (colour * (_AMBIENT + (1 - _AMBIENT) * lit)).clip(0, 1) ** (1 / _GAMMA), background)
        pixels = image.reshape(self.side, fine, self.side, fine, 3).mean(axis=(1, 3))
        return pixels.round().astype(np.uint8), hit.sum() / fine**2
