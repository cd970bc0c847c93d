"""Views of one mesh, ray-traced by Mitsuba. The camera is orthographic, so a size does not depend on distance.

Mitsuba finds only the colour and the normal of the surface that each ray meets. The shading is ours: matt, with one
lamp, some ambient light and no shadows.
"""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from pybiomass.extras import optional
from pybiomass.synthetic.meshes import Mesh, Part

# The number of views in Blair, Khidas and Marshall's "Leveraging synthetic data produced from museum specimens to
# train adaptable species classification models".
STANDARD_VIEWS = 92
_SUPERSAMPLING = 2  # rays along each side of a pixel
_GAMMA = 2.2
_AMBIENT_SHARE = 0.25


def directions(count: int) -> np.ndarray:
    """(count, 2) yaws and pitches in degrees.

    The standard 92 are both poles, and every 20° of yaw at five pitches. Any other number lies on a Fibonacci spiral,
    which covers the sphere evenly.
    """
    if count == STANDARD_VIEWS:
        rings = [(yaw, pitch) for pitch in (-60, -30, 0, 30, 60) for yaw in range(0, 360, 20)]
        return np.array([(0, -90), *rings, (0, 90)], float)
    steps = np.arange(count)
    yaws = steps * 180 * (3 - 5**0.5) % 360  # each step turns by the golden angle
    heights = (2 * steps + 1) / count - 1
    return np.column_stack([yaws, np.degrees(np.arcsin(heights))])


class View(NamedTuple):
    image: np.ndarray  # (side, side, 3) uint8
    area_px: float  # of the silhouette


class _CameraAxes(NamedTuple):
    """Unit vectors, in the mesh's coordinates."""

    right: np.ndarray
    up: np.ndarray
    towards_camera: np.ndarray


class Studio:
    """A mesh, ready to be viewed from any side. `half_width` is what half of the image spans, in the mesh's units."""

    def __init__(self, mesh: Mesh, half_width: float, side: int) -> None:
        mitsuba = optional("mitsuba", "render")
        mitsuba.set_variant("scalar_rgb")
        mitsuba.set_log_level(mitsuba.LogLevel.Error)
        self._mitsuba = mitsuba
        self._side = side
        # Mitsuba's camera spans -1 to 1, so the mesh is scaled by `half_width`. The camera stands well outside it.
        self._distance = 2 * max(mesh.radius / half_width, 1)
        shapes = {f"part{number}": self._shape(part, half_width) for number, part in enumerate(mesh.parts)}
        self._scene = mitsuba.load_dict({"type": "scene", **shapes})
        self._integrator = mitsuba.load_dict({"type": "aov", "aovs": "colour:albedo,normal:sh_normal"})

    def _shape(self, part: Part, half_width: float) -> Any:
        """One part as a Mitsuba mesh."""
        colours, uv = part.colouring
        linear_colours = ((colours / 255) ** _GAMMA).astype(np.float32)
        x, y, z = (part.vertices / half_width).T
        vertices = {"x": x, "y": y, "z": z}
        reflectance: dict[str, object]
        if uv is None:
            vertices |= dict(zip("rgb", linear_colours.T, strict=True))
            reflectance = {"type": "mesh_attribute", "name": "vertex_color"}
        else:
            u, v = uv.T
            vertices |= {"u": u, "v": 1 - v}  # mesh files measure v from the bottom of the texture
            reflectance = {"type": "bitmap", "data": self._mitsuba.TensorXf(linear_colours), "raw": True}
        matt = {"type": "twosided", "inner": {"type": "diffuse", "reflectance": reflectance}}
        # Through a file, since the ways to build a mesh in memory differ between Mitsuba's releases.
        with TemporaryDirectory() as folder:
            file = Path(folder) / "part.ply"
            file.write_bytes(_as_ply(vertices, part.faces))
            return self._mitsuba.load_dict({"type": "ply", "filename": str(file), "face_normals": True, "bsdf": matt})

    def view(self, yaw_deg: float, pitch_deg: float, lamp: np.ndarray, background: np.ndarray, seed: int) -> View:
        """The mesh from one direction, in front of the RGB colour `background`.

        `lamp` points to the light (right, up, towards the camera), and its length is the brightness.
        """
        axes = _camera_axes(yaw_deg, pitch_deg)
        colour, normal = self._trace(axes, seed)
        hits_mesh = normal.any(axis=2, keepdims=True)
        rays = np.where(hits_mesh, _shaded(colour, normal, axes, lamp), background)
        rays_by_pixel = rays.reshape(self._side, _SUPERSAMPLING, self._side, _SUPERSAMPLING, 3)
        image = rays_by_pixel.mean(axis=(1, 3)).round().astype(np.uint8)
        return View(image, area_px=hits_mesh.sum() / _SUPERSAMPLING**2)

    def _trace(self, axes: _CameraAxes, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The linear colour and the normal that each ray meets; zeros where it misses.

        The rays form a finer image, rather than being averaged by Mitsuba, so that each is lit by its own normal.
        """
        position = self._distance * axes.towards_camera
        placement = self._mitsuba.ScalarTransform4f().look_at(position.tolist(), [0, 0, 0], axes.up.tolist())
        n_rays = _SUPERSAMPLING * self._side
        film = {"type": "hdrfilm", "width": n_rays, "height": n_rays, "rfilter": {"type": "box"}}
        camera = self._mitsuba.load_dict({"type": "orthographic", "to_world": placement, "film": film})
        traced = self._mitsuba.render(self._scene, sensor=camera, integrator=self._integrator, spp=1, seed=seed)
        channels = np.array(traced)  # those that the integrator was asked for come last
        return channels[..., -6:-3], channels[..., -3:]


def _camera_axes(yaw_deg: float, pitch_deg: float) -> _CameraAxes:
    """The mesh's y axis is up, and at a yaw and pitch of 0 the camera is on its z axis."""
    yaw, pitch = np.radians([yaw_deg, pitch_deg])
    towards_camera = np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
    up = np.array([-np.sin(yaw) * np.sin(pitch), np.cos(pitch), -np.cos(yaw) * np.sin(pitch)])
    return _CameraAxes(np.cross(up, towards_camera), up, towards_camera)


def _shaded(colour: np.ndarray, normal: np.ndarray, axes: _CameraAxes, lamp: np.ndarray) -> np.ndarray:
    """Levels from 0 to 255 by Lambert's cosine law. Whichever side of a surface faces the camera is the one lit."""
    towards_lamp = lamp @ np.array(axes)
    facing = np.sign(normal @ axes.towards_camera)
    lamplight = (normal @ towards_lamp * facing).clip(0)[..., None]
    light = _AMBIENT_SHARE + (1 - _AMBIENT_SHARE) * lamplight
    return 255 * (colour * light).clip(0, 1) ** (1 / _GAMMA)


def _as_ply(vertices: dict[str, np.ndarray], faces: np.ndarray) -> bytes:
    """A binary PLY file of triangles, whose vertices have these properties."""
    values = np.column_stack(list(vertices.values())).astype("<f4")
    triangles = np.empty(len(faces), [("n_corners", "u1"), ("corners", "<i4", 3)])
    triangles["n_corners"] = 3
    triangles["corners"] = faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(values)}",
        *(f"property float {name}" for name in vertices),
        f"element face {len(triangles)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    return "\n".join(header).encode() + values.tobytes() + triangles.tobytes()
