"""Where a vehicle stands among the slots, so that it is known again after the camera has moved."""

from datetime import datetime
from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel

from occupancy.vehicles.calibrating import Ground
from occupancy.vision.ground import lengths

_LANDMARKS = 8


class Bearings(BaseModel):
    referenced_at: datetime | None
    frame_size: tuple[int, int]
    landmarks: dict[int, tuple[float, float]]
    """The centres of the nearest outlines in pixels, by slot key."""

    @classmethod
    def of(cls, footprint: list[list[float]], ground: Ground) -> Self:
        centres, middle = ground.centres_px, np.mean(footprint, axis=0) * ground.frame_size
        nearest = np.argsort(lengths(centres - middle), kind="stable")[:_LANDMARKS].tolist()
        return cls(
            referenced_at=ground.viewpoint.referenced_at,
            frame_size=ground.frame_size,
            landmarks={ground.slots[index]: centres[index].round(1).tolist() for index in nearest},
        )

    def carried(self, corners: list[list[float]], ground: Ground) -> list[list[float]]:
        """Moves 0-1 corners as the outlines have moved, by a realignment or by hand."""
        centres = dict(zip(ground.slots, ground.centres_px, strict=True))
        if not (keys := [key for key in self.landmarks if key in centres]):
            return corners
        before, now = (
            np.array([self.landmarks[k] for k in keys]),
            np.array([centres[k] for k in keys]),
        )
        matrix = cv2.estimateAffinePartial2D(before, now, method=cv2.LMEDS)[0] if keys[1:] else None
        if matrix is None:
            matrix = np.column_stack([np.eye(2), (now - before).mean(axis=0)])
        moved = (np.array(corners) * self.frame_size) @ matrix[:, :2].T + matrix[:, 2]
        return (moved / ground.frame_size).round(5).tolist()
