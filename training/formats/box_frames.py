"""A frame whose vehicles are labelled as 3D boxes."""

from dataclasses import dataclass, field

import numpy as np

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.boxes import Vehicle
from occupancy.vision.ground import GroundCamera, Projection


@dataclass(frozen=True)
class BoxFrame:
    name: str
    jpeg: bytes
    """Or any other encoding that a frame may have."""
    camera: Projection
    vehicles: list[Vehicle]
    """Each one's score is how far its box is to be trusted."""
    ignored: list[Outline]
    """What may be vehicles but has no box."""
    bays: Array = field(default_factory=lambda: np.empty((0, 4, 2)))
    """The quads of its painted bays, where they are known."""

    @property
    def ground_camera(self) -> GroundCamera:
        assert isinstance(self.camera, GroundCamera)
        return self.camera
