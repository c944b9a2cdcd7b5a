"""The API's addresses, below /api/v1/."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from occupancy.api import (
    alerts,
    calibration,
    cameras,
    editor,
    lots,
    people,
    push,
    slots,
    vehicles,
)

IN_LOT = r"manage/lots/(?P<slug>[-\w]+)"

router = SimpleRouter()
router.register("manage/lots", lots.Lots)
router.register(f"{IN_LOT}/levels", lots.Levels)
router.register(f"{IN_LOT}/members", lots.Members)
router.register(f"{IN_LOT}/slots", slots.Slots)
router.register(f"{IN_LOT}/cameras", cameras.Cameras)
router.register(f"{IN_LOT}/viewpoints", cameras.Viewpoints)
router.register(f"{IN_LOT}/viewpoints", calibration.Calibrations, "calibration")
router.register(f"{IN_LOT}/viewpoints", editor.Drawings, "drawing")
router.register(f"{IN_LOT}/levels", editor.Plans, "plan")
router.register(f"{IN_LOT}/alerts", alerts.Alerts)
router.register("manage/lots", vehicles.Vehicles, "vehicles")
router.register("manage/users", people.Users)
router.register("manage/tokens", people.ApiTokens)

urlpatterns = [
    path("frames/", push.PushFrame.as_view()),
    path("manage/password/", people.Password.as_view()),
    *router.urls,
]
