"""The cars that scenes draw on: built bodies, and repainted ones from a glTF file if given."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput
from occupancy.vision.ground import rotated
from training.simulator.cars import Car, Mesh, random_car, random_paint

_CARS = 900
_MODELLED_SHARE = 0.65
_MIRRORS_ABOVE = 0.5


@dataclass(frozen=True)
class Fleet:
    meshes: Path | None = None
    """A scene of cars with y up, whose materials are named Body, Glass, Optics or Wheel."""
    bodies: tuple[str, ...] = ()
    """With any, only the file's bodies of these names are used, and no built ones."""
    without: tuple[str, ...] = ()

    def pick(self, rng: np.random.Generator) -> Car:
        return _car(self, int(rng.integers(_CARS)))


@lru_cache(maxsize=_CARS)
def _car(fleet: Fleet, number: int) -> Car:
    rng = np.random.default_rng([number, 2])
    if not fleet.meshes or (not fleet.bodies and rng.random() > _MODELLED_SHARE):
        return random_car(rng)
    bodies = load_bodies(fleet.meshes)
    names = [name for name in fleet.bodies or bodies if name not in fleet.without]
    body, painted = bodies[rng.choice(names)]
    stretch = rng.uniform((0.95, 0.96, 0.96), (1.1, 1.05, 1.12))
    colours = np.where(painted[:, None], random_paint(rng), body.mesh.colours)
    colours[body.mesh.gloss == 1] *= rng.uniform(0.3, 1.7)
    mesh = Mesh(body.mesh.quads * stretch, colours, body.mesh.gloss, body.mesh.layers)
    length, width, height = stretch * body.size
    return Car(mesh, (length, width, height))


@cache
def load_bodies(path: Path) -> dict[str, tuple[Car, Array]]:
    """By lower-case name: each car with its wheels, and which of its faces take paint."""
    import trimesh  # Only training from meshes needs it.

    scene, parts = trimesh.load_scene(path), []
    for node in scene.graph.nodes_geometry:
        transform, key = scene.graph[node]
        mesh = scene.geometry[key]
        x, up, z = trimesh.transform_points(mesh.vertices, transform).T
        triangles = np.column_stack([x, -z, up])[mesh.faces]
        if np.linalg.det(transform) < 0:
            triangles = triangles[:, ::-1]
        colours = np.tile((44.0, 38.0, 30.0), (len(triangles), 1))
        if texture := mesh.visual.material.baseColorTexture:
            spots = mesh.visual.uv[mesh.faces].mean(axis=1)
            colours = trimesh.visual.uv_to_color(spots, texture)[:, 2::-1].astype(float)
        parts.append((node.lower(), mesh.visual.material.name.lower(), triangles, colours))
    middles = {
        node.split()[0]: triangles.mean(axis=(0, 1))
        for node, *_, triangles, _ in parts
        if " body_body" in node
    }
    if not middles:
        raise BadInput(f"{path} has no node named like 'Sedan Body_Body'")
    owners = [
        min(middles, key=lambda name: np.linalg.norm(part[2].mean(axis=(0, 1)) - middles[name]))
        for part in parts
    ]
    return {
        name: _assembled(
            [p for p, owner in zip(parts, owners, strict=True) if owner == name and _is_car(p[1])]
        )
        for name in middles
    }


def _is_car(material: str) -> bool:
    return material.startswith(("body", "glass", "optics", "whee"))


def _assembled(parts: list[tuple[str, str, Array, Array]]) -> tuple[Car, Array]:
    triangles, colours = (np.concatenate([part[column] for part in parts]) for column in (2, 3))
    materials = np.repeat([part[1][:4] for part in parts], [len(part[2]) for part in parts])
    wheels = triangles[materials == "whee"].reshape(-1, 3)[:, :2]
    x, y = np.linalg.svd(wheels - wheels.mean(axis=0), full_matrices=False)[2][0]
    triangles[..., :2] = rotated(triangles[..., :2], -np.arctan2(y, x))
    points = triangles.reshape(-1, 3)
    lower = points[points[:, 2] < _MIRRORS_ABOVE * points[:, 2].max()]
    triangles -= (*(lower.min(axis=0) + lower.max(axis=0))[:2] / 2, 0)
    (length, width, _), height = np.ptp(lower, axis=0), points[:, 2].max()
    areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1)
    # Textures have shading baked in, so paint is known by its hue rather than its level.
    levels = np.linalg.norm(colours, axis=1) + 1
    lit = (materials == "body") & (levels > 60)
    hues = colours / levels[:, None]
    alike = (hues @ hues[lit][::20].T > 0.96) & lit[:, None]
    painted = alike[:, (areas @ alike).argmax()]
    gloss = np.select([materials == "glas", painted | (materials == "opti")], [1, 0.55], 0)
    # Most faces are specks of trim that no camera resolves, and each costs a call to draw.
    kept = areas > 0.0012
    mesh = Mesh(triangles[kept][:, [0, 1, 2, 2]], colours[kept], gloss[kept], 0 * gloss[kept])
    return Car(mesh, (length, width, height)), painted[kept]
