"""Renders a lot and its cars: shadows, shaded faces from far to near, then light and weather."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image, Outline
from training.simulator.camera import NEAR_M, SceneCamera
from training.simulator.cars import Colour, Mesh, PlacedCar
from training.simulator.ground import SUBPIXEL_BITS, Surface, blend, fill, paint_ground
from training.simulator.plan import Bay, Plan, place, rectangle
from training.simulator.props import Prop

_OVERSAMPLE = 2
_SHADOW_SCALE = 0.5
_SKY = np.array([236.0, 214.0, 192.0])


@dataclass(frozen=True)
class Light:
    sun_azimuth_deg: float = 215
    sun_elevation_deg: float = 48
    sunshine: float = 0.42
    """The share of the light that is direct: 0 under cloud."""
    reflections: float = 1.0
    lamps: tuple[tuple[float, float], ...] = ()
    """Where lamps pool their light. With any, it is night."""
    lamp_colour: Colour = (0.6, 0.85, 1.1)
    fog: float = 0.0
    glare_at: tuple[float, float] | None = None

    @property
    def sun(self) -> Array:
        azimuth, elevation = np.radians([self.sun_azimuth_deg, self.sun_elevation_deg])
        level = np.cos(elevation)
        return np.array([np.sin(azimuth) * level, np.cos(azimuth) * level, np.sin(elevation)])


@dataclass(frozen=True)
class Scene:
    """Everything about a camera's view that stays the same from frame to frame."""

    plan: Plan
    camera: SceneCamera
    surface: Surface
    light: Light
    props: tuple[Prop, ...] = ()
    seed: int = 0
    photo: Image | None = field(default=None, compare=False)
    """A real frame from `camera`, in place of painted ground."""

    def outline(self, bay: Bay) -> Outline | None:
        """The bay in 0-1 image coordinates, or None unless the camera sees most of it."""
        pixels, depths = self.camera.project(bay.corners)
        outline = pixels / (self.camera.width, self.camera.height)
        inside = np.abs(outline.mean(axis=0) - 0.5).max() < 0.485
        whole = depths.min() > NEAR_M and np.abs(outline - 0.5).max() < 0.6
        return outline.clip(0, 1) if inside and whole else None

    def render(self, cars: Sequence[PlacedCar], noise_seed: int = 0) -> Image:
        cars = [car for car in cars if self.may_see(car)]
        solids = [(car.centre, car.quads, car.car.mesh) for car in cars]
        canvas = self._shadowed_ground(cars, [quads for _, quads, _ in solids])
        solids += [(prop.centre, prop.mesh.quads, prop.mesh) for prop in self.props]
        solids.sort(key=lambda solid: -self.range_m(solid[0]))
        for _, quads, mesh in solids:
            self._paint_solid(canvas, quads, mesh)
        size = self.camera.width, self.camera.height
        frame = self._weathered(cv2.resize(canvas, size, interpolation=cv2.INTER_AREA))
        offset = np.random.default_rng(noise_seed).integers(32, size=2)
        noise = self._sensor_noise[offset[0] :, offset[1] :][: size[1], : size[0]]
        return cv2.add(cv2.GaussianBlur(frame, (3, 3), 0.5), noise, dtype=cv2.CV_8U)

    def may_see(self, car: PlacedCar) -> bool:
        """Whether it, or its shadow, can be in the frame."""
        pixels, depths = self.camera.project(place(rectangle(11, 9), car.centre, car.heading))
        size = self.camera.width, self.camera.height
        beside = (pixels.max(axis=0) < 0).any() or (pixels.min(axis=0) > size).any()
        return bool(depths.max() > NEAR_M and not beside)

    def range_m(self, point: tuple[float, float]) -> float:
        return float(
            np.hypot(point[0] - self.camera.position[0], point[1] - self.camera.position[1])
        )

    @cached_property
    def _canvas_camera(self) -> SceneCamera:
        return self.camera.scaled(_OVERSAMPLE)

    @cached_property
    def _ground(self) -> Image:
        if self.photo is not None:
            size = self._canvas_camera.width, self._canvas_camera.height
            return cv2.resize(self.photo, size, interpolation=cv2.INTER_CUBIC)
        return paint_ground(self.plan, self.surface, self._canvas_camera, self.seed)

    @cached_property
    def _sensor_noise(self) -> Array:
        shape = self.camera.height + 32, self.camera.width + 32, 3
        return np.random.default_rng(self.seed).integers(-2, 3, shape, np.int8)

    @cached_property
    def _prop_shadows(self) -> Image:
        camera = self.camera.scaled(_SHADOW_SCALE)
        sunlit = np.full((camera.height, camera.width), 255, np.uint8)
        for prop in self.props:
            pixels, depths = camera.project(self._cast(prop.mesh.quads))
            for face in pixels[depths.min(axis=1) > NEAR_M]:
                fill(sunlit, face, (self._shadow_level,))
        return sunlit

    @property
    def _shadow_level(self) -> float:
        return 255 * (1 - self.light.sunshine)

    def _cast(self, points: Array) -> Array:
        """Where the sun throws points onto the ground."""
        sun = self.light.sun
        return points[..., :2] - points[..., 2:] * sun[:2] / sun[2]

    def _shadowed_ground(self, cars: Sequence[PlacedCar], bodies: Sequence[Array]) -> Image:
        camera = self.camera.scaled(_SHADOW_SCALE)
        sunlit = self._prop_shadows.copy()
        skylit = np.full_like(sunlit, 255)
        for car, quads in zip(cars, bodies, strict=True):
            cast, depths = camera.project(self._cast(quads.reshape(-1, 3)))
            if depths.min() > NEAR_M:
                fill(sunlit, cv2.convexHull(cast.astype(np.float32))[:, 0], (self._shadow_level,))
                fill(skylit, camera.project(car.footprint)[0], (70,))
        light = cv2.multiply(
            cv2.GaussianBlur(sunlit, (3, 3), 0.6),
            cv2.GaussianBlur(skylit, (0, 0), 1.3),
            scale=1 / 255,
        )
        light = cv2.resize(cv2.merge([light] * 3), self._ground.shape[1::-1])
        return cv2.multiply(self._ground, light, scale=1 / 255)

    def _paint_solid(self, canvas: Image, quads: Array, mesh: Mesh) -> None:
        pixels, depths = self._canvas_camera.project(quads)
        low, high = pixels.min(axis=(0, 1)), pixels.max(axis=(0, 1))
        if depths.min() < NEAR_M or (high < 0).any() or (low > canvas.shape[1::-1]).any():
            return
        normals = _unit(np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]))
        to_camera = _unit(self.camera.position - quads.mean(axis=1))
        facing = (normals * to_camera).sum(axis=1)
        order = np.lexsort((-depths.mean(axis=1), mesh.layers))
        order = order[facing[order] > 0]
        colours = self._shade(mesh, normals, to_camera, facing)[order].tolist()
        corners = ((pixels[order] - 0.5) * (1 << SUBPIXEL_BITS)).astype(np.int32)
        for face, colour in zip(corners, colours, strict=True):
            cv2.fillConvexPoly(canvas, face, colour, cv2.LINE_8, SUBPIXEL_BITS)

    def _shade(self, mesh: Mesh, normals: Array, to_camera: Array, facing: Array) -> Array:
        light, sun = self.light, self.light.sun
        from_sky = (1 - light.sunshine) * (0.72 + 0.28 * normals[:, 2])
        from_sun = light.sunshine * np.clip(normals @ sun / max(sun[2], 0.6), 0, None)
        mirrored = 2 * facing[:, None] * normals - to_camera
        fresnel = 0.1 + 0.6 * (1 - facing.clip(0, 1)) ** 3
        sky = light.reflections * mesh.gloss * fresnel * np.clip(0.4 + 2 * mirrored[:, 2], 0.15, 1)
        glint = 300 * light.sunshine * mesh.gloss * np.clip(mirrored @ sun, 0, 1) ** 40
        lit = mesh.colours * ((from_sky + from_sun) * (1 - sky))[:, None]
        return np.clip(lit + sky[:, None] * _SKY + glint[:, None], 0, 255)

    def _weathered(self, frame: Image) -> Image:
        light, size = self.light, frame.shape[1::-1]
        across, down = np.meshgrid(np.linspace(0, 1, 64), np.linspace(0, 1, 36))
        if light.lamps:
            ground, _ = self.camera.ground_seen((64, 36))
            squared_m = ((ground[:, :, None] - np.array(light.lamps)) ** 2).sum(axis=-1)
            pools = ((1 + squared_m / 60) ** -1.5).sum(axis=-1, keepdims=True)
            gain = (0.14 + pools.clip(0, 1.2) * light.lamp_colour).astype(np.float32)
            frame = cv2.multiply(frame, cv2.resize(gain, size), dtype=cv2.CV_8U)
        if light.fog:
            frame = blend(frame, (205, 203, 200), cv2.resize(light.fog * (1 - 0.6 * down), size))
        if light.glare_at:
            squared = (across - light.glare_at[0]) ** 2 + (down - light.glare_at[1]) ** 2
            frame = blend(frame, (235, 248, 255), cv2.resize(0.8 / (1 + 18 * squared), size))
        return frame


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
