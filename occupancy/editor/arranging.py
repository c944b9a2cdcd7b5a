"""Changes to a level's plan by hand: slots, cameras, and the picture under them."""

import secrets
from typing import Annotated, Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from pydantic import BaseModel, Field

from occupancy import editing
from occupancy.editor.merging import Key, Merge, OnConflict
from occupancy.models import Level, Slot, ViewCalibration, Viewpoint
from occupancy.plan import MAX_PLAN_M, LotPlan
from occupancy.vehicles import pacing
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.outlines import MAX_CORNERS

Metres = Annotated[float, Field(ge=-MAX_PLAN_M, le=MAX_PLAN_M)]
Extent = Annotated[float, Field(ge=1, le=MAX_PLAN_M)]
Spot = Annotated[list[Metres], Field(min_length=2, max_length=2)]
PlanOutline = Annotated[list[Spot], Field(min_length=3, max_length=MAX_CORNERS, fail_fast=True)]

_FIRST_UNDERLAY_WIDTH_M = 60


class MovedSlot(BaseModel):
    key: Key
    before: PlanOutline | None = Field(description="As the map gave it.")
    outline: PlanOutline


class MovedCamera(BaseModel):
    viewpoint: Key
    x: Metres
    y: Metres
    heading_deg: float = Field(ge=-360, le=360)


class Arrangement(BaseModel):
    slots: list[MovedSlot] = Field(default=[], fail_fast=True)
    cameras: list[MovedCamera] = Field(default=[], fail_fast=True)
    underlay_box: tuple[Metres, Metres, Extent, Extent] | None = None
    on_conflict: OnConflict = "refuse"


def arrange_level(level: Level, arrangement: Arrangement) -> None:
    """Moving anything fixes the level's other slots where they are, or they would follow it."""
    merge = Merge(arrangement.on_conflict)
    with editing.editing(level.lot_id) as lot:
        plan, slots = LotPlan(lot), Slot.objects.in_use().filter(level=level).in_bulk()
        outlines: dict[int, Any] = {}
        if arrangement.slots or arrangement.cameras:
            unfixed = (slots.keys() & plan.outlines) - plan.placed
            outlines = {key: plan.drawn(key) for key in unfixed}
        for moved in arrangement.slots:
            if slot := slots.get(moved.key):
                theirs = plan.drawn(slot.pk) if slot.plan_outline else moved.before
                what = f"the place of {slot.name}"
                outlines[slot.pk] = merge.value(what, moved.before, moved.outline, theirs)
        merge.check()
        for key, outline in outlines.items():
            slots[key].plan_outline = outline
        editing.update_slots([slots[key] for key in outlines], "plan_outline")
        for camera in {each.viewpoint: each for each in arrangement.cameras}.values():
            if not Viewpoint.objects.filter(pk=camera.viewpoint, camera__lot=lot).exists():
                raise BadInput(f"the lot has no viewpoint {camera.viewpoint}")
            place = camera.model_dump(exclude={"viewpoint"})
            ViewCalibration.objects.update_or_create({"place": place}, pk=camera.viewpoint)
        if arrangement.underlay_box:
            Level.objects.filter(pk=level.pk).update(underlay_box=arrangement.underlay_box)
        _resurvey(level)


def forget_arrangement(level: Level) -> None:
    with editing.editing(level.lot_id):
        level.slots.update(plan_outline=None)
        ViewCalibration.objects.filter(viewpoint__slot_views__slot__level=level).update(place=None)
        _resurvey(level)


def set_underlay(level: Level, data: bytes | None) -> None:
    """A new picture takes the old one's corner and width."""
    key, box = "", None
    if data is not None:
        picture = inspect_frame(data)
        picture.decode(max_shrink=8)
        left, top, width, _ = level.underlay_box or (0, 0, _FIRST_UNDERLAY_WIDTH_M, 0)
        box = left, top, width, round(width * picture.height / picture.width, 3)
        name = f"{secrets.token_hex(8)}.{picture.media_type.removeprefix('image/')}"
        key = default_storage.save(f"{level.lot.storage_folder}/plans/{name}", ContentFile(data))
    with editing.editing(level.lot_id):
        level.refresh_from_db()
        Level.objects.filter(pk=level.pk).update(underlay_key=key, underlay_box=box)
    if level.underlay_key:
        default_storage.delete(level.underlay_key)


def _resurvey(level: Level) -> None:
    """Footprints are stored with their places on the plan."""
    seeing = Viewpoint.objects.filter(slot_views__slot__level=level)
    for key in set(seeing.values_list("pk", flat=True)):
        pacing.reconsider(key)
