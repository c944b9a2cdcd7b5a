"""Keeps each lot's plan from survey to survey, since working it out takes longer than judging."""

from django.db.models import TextField
from django.db.models.functions import Cast

from occupancy.models import Lot, Slot, Viewpoint
from occupancy.pipeline.remembering import Remembered
from occupancy.plan import LotPlan
from occupancy.vehicles.calibrating import digest

_plans = Remembered[LotPlan]()


def plan_for_locating(lot: Lot) -> LotPlan:
    return _plans.get(lot.pk, _version(lot), lambda: _built(lot))


def _built(lot: Lot) -> LotPlan:
    plan = LotPlan(lot)
    plan.views.clear()  # Most of its memory, and not needed to locate.
    return plan


def _version(lot: Lot) -> str:
    """Of all that the plan is made from. JSON is fetched as text, which spares parsing it."""
    calibration = (Cast(f"calibration__{f}", TextField()) for f in ("result", "hints", "place"))
    viewpoints = Viewpoint.objects.filter(camera__lot=lot).values_list(
        "pk", "revision", "camera__configured_at", "frame_width", "frame_height", *calibration
    )
    slots = Slot.objects.in_use().filter(lot=lot)
    places = slots.values_list("pk", "level", Cast("plan_outline", TextField()))
    return digest(list(viewpoints.order_by("pk")), list(places.order_by("pk")))
