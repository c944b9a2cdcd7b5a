"""Reads 3D boxes in KITTI's layout, and in DAIR-V2X's for roadside cameras."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.boxes import Vehicle
from occupancy.vision.errors import BadInput, about
from occupancy.vision.frames import FRAME_SUFFIXES, EncodedFrame, open_frame
from occupancy.vision.ground import Projection
from occupancy.vision.outlines import box_outline
from training.formats.box_frames import BoxFrame

_VEHICLES, _IGNORED = ("car", "van"), ("truck", "bus", "tram", "misc", "dontcare")
_KITTI_CAMERA_M = 1.65
_LARGEST = 1e12
# From x right, y ahead and z up to KITTI's x right, y down and z ahead.
_KITTI_AXES = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])

Row = tuple[str, Outline, Array, float, tuple[float, float, float]]
"""Its type, 2D box in pixels, the middle of its base with z up, heading, and size."""


class MatrixCamera(Projection, frozen=True):
    matrix: list[list[float]]
    """3x4, from metres over the ground to 0-1 image coordinates."""

    def to_image(self, points: Array) -> Array:
        matrix = np.array(self.matrix)
        seen = points @ matrix[:, : points.shape[-1]].T + matrix[:, 3]
        return seen[..., :2] / np.maximum(seen[..., 2:], 1e-3)

    def to_ground(self, image_points: Array, min_dip: float = 0.0) -> Array:
        back = np.linalg.inv(np.array(self.matrix)[:, [0, 1, 3]])
        ground = image_points @ back[:, :2].T + back[:, 2]
        return ground[..., :2] / np.where(ground[..., 2:] > 0, ground[..., 2:], np.nan)


def read_boxes(folder: Path) -> list[BoxFrame]:
    """Boxes are stood on the plane that fits each frame's labels best."""
    kitti = (folder / "label_2").is_dir()
    if not kitti and not (folder / "label" / "camera").is_dir():
        raise BadInput(f"{folder} has neither KITTI's label_2/ nor DAIR-V2X's label/camera/")
    frames = []
    for path in sorted((folder / ("image_2" if kitti else "image")).iterdir()):
        if path.suffix.lower() in FRAME_SUFFIXES:
            with about(f"{folder}, frame {path.stem}"):
                try:
                    matrix, rows = (_kitti if kitti else _dair)(folder, path.stem)
                    frames.append(_frame(path.name, open_frame(path), matrix, list(rows)))
                except (LookupError, ValueError, TypeError, AttributeError, OverflowError) as error:
                    raise BadInput(f"its labels or calibration cannot be read: {error}") from None
    return frames


def _kitti(folder: Path, stem: str) -> tuple[Array, Iterator[Row]]:
    def lines(kind: str) -> list[list[str]]:
        text = (folder / kind / f"{stem}.txt").read_text("utf-8-sig")
        return [fields for line in text.splitlines() if (fields := line.split())]

    def rows() -> Iterator[Row]:
        for kind, *numbers in lines("label_2"):
            *box, height, width, length, x, down, ahead, turn = map(float, numbers[3:14])
            yield (
                kind,
                box_outline(*box),
                np.array([x, ahead, -down]),
                -turn,
                (length, width, height),
            )

    matrices = {name: numbers for name, *numbers in lines("calib")}
    return np.array(matrices["P2:"], float).reshape(3, 4) @ _KITTI_AXES, rows()


def _dair(folder: Path, stem: str) -> tuple[Array, Iterator[Row]]:
    lens, pose, labels = (
        json.loads((folder / kind / f"{stem}.json").read_bytes())
        for kind in ("calib/camera_intrinsic", "calib/virtuallidar_to_camera", "label/camera")
    )

    def rows() -> Iterator[Row]:
        for label in labels:
            length, width, height = (float(label["3d_dimensions"][key]) for key in "lwh")
            base = np.array([float(label["3d_location"][key]) for key in "xyz"]) - (
                0,
                0,
                height / 2,
            )
            box = box_outline(
                *(float(label["2d_box"][k]) for k in ("xmin", "ymin", "xmax", "ymax"))
            )
            yield label["type"], box, base, float(label["rotation"]), (length, width, height)

    placing = np.hstack([np.array(pose[key], float) for key in ("rotation", "translation")])
    return np.array(lens["cam_K"], float).reshape(3, 3) @ placing, rows()


def _frame(name: str, frame: EncodedFrame, matrix: Array, rows: list[Row]) -> BoxFrame:
    numbers = np.concatenate(
        [np.ravel(part) for row in rows for part in row[1:]] + [matrix.ravel()]
    )
    if not (np.abs(numbers) < _LARGEST).all():
        raise BadInput("a number is too large, or not a number")
    cars = [row for row in rows if row[0].lower() in _VEHICLES and min(row[4]) > 0]
    bases = np.array([row[2] for row in cars]).reshape(-1, 3)
    ground = np.eye(4)
    ground[2, 3] = -_KITTI_CAMERA_M
    if cars:
        # The two extra rows keep a few cars in a line from tilting the plane sideways.
        middle = bases.mean(axis=0)
        around = np.vstack([bases - middle, 3 * np.eye(2, 3)])
        ground[2, :2] = slope = np.linalg.lstsq(around[:, :2], around[:, 2])[0]
        ground[2, 3] = middle[2] - slope @ middle[:2]
    size = frame.width, frame.height
    scaled = matrix @ ground / np.array([[*size, 1]]).T
    camera = MatrixCamera(aspect=frame.height / frame.width, matrix=scaled.tolist())
    vehicles = [Vehicle((b[0], b[1]), math.remainder(h, math.tau), s) for _, _, b, h, s in cars]
    ignored = [row[1] / size for row in rows if row[0].lower() in _IGNORED]
    return BoxFrame(name, frame.data, camera, vehicles, ignored)
