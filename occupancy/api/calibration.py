"""A viewpoint's calibration: how it stands, and what an admin can add to settle it."""

from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.live_map import CornersField
from occupancy.api.scoped import LotAdminViewSet, parsed
from occupancy.models import ViewCalibration, Viewpoint
from occupancy.pipeline.states import locked_lot
from occupancy.plan import MAX_PLAN_M
from occupancy.vehicles import pacing
from occupancy.vehicles.calibrating import Ground
from occupancy.vision.calibration import Calibration, Hints, ground_grid
from occupancy.vision.errors import BadInput

_STATUSES = ("settled", "in_doubt", "working", "no_frame")


@extend_schema_field(Hints.model_json_schema())
class HintsField(serializers.JSONField):
    pass


class CalibrationSerializer(serializers.Serializer[Any]):
    hints = HintsField()
    progress = serializers.ChoiceField(_STATUSES, help_text="Only `settled` judges vehicles.")
    doubt = serializers.CharField(allow_null=True, help_text="What to add, while `in_doubt`.")
    camera_height_m = serializers.FloatField(allow_null=True)
    error_px = serializers.FloatField(allow_null=True)
    vehicles = serializers.IntegerField(default=0, help_text="How many it was refined with.")
    grid = serializers.ListField(
        child=CornersField(), default=[], help_text="Lines on the ground, in 0-1 coordinates."
    )
    box = CornersField(allow_null=True, help_text="A car-sized box: four corners, then its top's.")


@extend_schema(tags=["alerts"])
class Calibrations(LotAdminViewSet):
    queryset = Viewpoint.objects.defer("readings")
    serializer_class = CalibrationSerializer
    lot_path = "camera__lot"

    @action(detail=True)
    def calibration(self, request: Request, **kwargs: str) -> Response:
        """Worked out in the background whenever outlines, hints or the frame's size change."""
        ground = Ground.of(self.get_object())
        described = {"progress": "working" if ground.viewpoint.frame_width else "no_frame"}
        if calibration := ground.calibration:
            described = _described(calibration, ground)
        return Response(self.get_serializer(described | {"hints": ground.hints.model_dump()}).data)

    @extend_schema(request={"application/json": Hints.model_json_schema()})
    @calibration.mapping.put
    def replace_hints(self, request: Request, **kwargs: str) -> Response:
        """Replaces the hints. All but `points` are fields of the viewpoint's layout, too."""
        hints = parsed(Hints, request.data)
        for in_image, on_plan in np.array(hints.points):
            if (np.abs(in_image - 0.5) > 0.5).any() or (np.abs(on_plan) > MAX_PLAN_M).any():
                raise BadInput("points: each pairs a spot in the frame, 0 to 1, with plan metres")
        with locked_lot(self.lot.pk):
            viewpoint = self.get_object()
            given = hints.model_dump(mode="json", exclude_defaults=True)
            matched = {"points": given.pop("points")} if hints.points else {}
            zones = {
                name: v for name, v in viewpoint.ground.items() if name not in Hints.model_fields
            }
            viewpoint.ground = zones | given
            viewpoint.save(update_fields=["ground"])
            ViewCalibration.objects.update_or_create({"hints": matched}, viewpoint=viewpoint)
            pacing.reconsider(viewpoint.pk)
        return self.calibration(request)


def _described(calibration: Calibration, ground: Ground) -> dict[str, Any]:
    described = {"progress": "in_doubt" if calibration.doubt else "settled", **dict(calibration)}
    if not (camera := calibration.camera):
        return described
    lines, box = ground_grid(camera, ground.outlines)
    return described | {
        "camera_height_m": round(camera.height_m, 2),
        "grid": [np.round(line, 4).tolist() for line in lines],
        "box": np.round(box, 4).tolist(),
    }
