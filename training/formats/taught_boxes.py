"""The teacher's file: a JSON line of model-labelled vehicles for each frame."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from occupancy.vision.boxes import Vehicle
from occupancy.vision.errors import BadInput, describe_invalid
from occupancy.vision.ground import GroundCamera


class TaughtFrame(BaseModel):
    name: str
    """The frame's path in its data set."""
    camera: GroundCamera
    vehicles: list[Vehicle]
    """Each one's score is how far its box is to be trusted."""
    ignored: list[list[tuple[float, float]]]
    """Outlines of what may be vehicles but got no box."""


def read_taught(path: Path) -> dict[str, TaughtFrame]:
    try:
        frames = map(TaughtFrame.model_validate_json, path.read_bytes().splitlines())
        return {frame.name: frame for frame in frames}
    except ValidationError as error:
        raise BadInput(f"{path} is not a teacher's file: {describe_invalid(error)}") from None
