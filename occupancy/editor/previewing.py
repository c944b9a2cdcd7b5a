"""What the lot's model and the checks make of outlines that are not saved yet."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from occupancy.editor.merging import Corners
from occupancy.models import ViewCalibration, Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.readers import reader_for
from occupancy.plan import SIZE_BEFORE_ANY_FRAME, settled_camera
from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.layout import MAX_SLOTS
from occupancy.vision.legibility import slot_warnings
from occupancy.vision.masks import MAX_MASKS
from occupancy.vision.outline_repair import checked_zone, crosses_itself, repaired_slot
from occupancy.vision.outlines import Outlines

Findings = list[dict[str, Any]]


class Sketch(BaseModel):
    slots: list[Corners] = Field(default=[], max_length=MAX_SLOTS)
    zones: list[Corners] = Field(default=[], max_length=MAX_SLOTS)
    masks: list[Corners] = Field(default=[], max_length=MAX_MASKS)


def preview(viewpoint: Viewpoint, sketch: Sketch) -> dict[str, Findings]:
    slots, sound = _checked(sketch.slots, repaired_slot)
    masks, sound_masks = _checked(sketch.masks, checked_zone)
    outlines, received = Outlines(list(sound.values())), frame_cache.latest(viewpoint.pk)
    stored = ViewCalibration.objects.filter(pk=viewpoint.pk).values_list("result", flat=True)
    size = (received.frame.width, received.frame.height) if received else SIZE_BEFORE_ANY_FRAME
    warnings = slot_warnings(
        outlines, size, list(sound_masks.values()), settled_camera(stored.first())
    )
    reading = received and reader_for(viewpoint.camera.lot).read(received.frame, outlines).known()
    for number, index in enumerate(sound):
        slots[index]["p_occupied"] = reading[number] if reading else None
        slots[index]["warning"] = warnings.get(number)
        if crosses_itself(np.array(sketch.slots[index])):
            slots[index]["warning"] = "The outline crosses itself; saving untangles it"
    return {"slots": slots, "zones": _checked(sketch.zones, checked_zone)[0], "masks": masks}


def _checked(
    polygons: list[Corners], check: Callable[[Corners], Outline]
) -> tuple[Findings, dict[int, Outline]]:
    findings: Findings = [dict.fromkeys(("p_occupied", "warning", "fault")) for _ in polygons]
    sound = {}
    for index, polygon in enumerate(polygons):
        try:
            sound[index] = check(polygon)
        except BadInput as error:
            findings[index]["fault"] = str(error).capitalize()
    return findings, sound
