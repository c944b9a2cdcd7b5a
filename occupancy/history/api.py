"""A lot's history, for all its members."""

from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.scoped import LotScopedViewSet, validated
from occupancy.api.wire import QuickJsonRenderer
from occupancy.history import reports
from occupancy.history import serializers as shapes
from occupancy.history.clock import midnight_s
from occupancy.history.exporting import report_csv
from occupancy.history.reading import Stretch
from occupancy.history.replay import replay
from occupancy.models import DayRollup

_WITHOUT_STEP = {"heat-map": reports.heat_map, "dwell": reports.dwell, "slots": reports.slots}


class History(LotScopedViewSet):
    queryset = DayRollup.objects.all()
    renderer_classes = (QuickJsonRenderer,)

    @extend_schema(parameters=[shapes.CurveQuery], responses=shapes.OccupancyReportSerializer)
    @action(detail=False)
    def occupancy(self, request: Request, slug: str) -> Response:
        """Occupancy over time. Figures are null in an outage."""
        return Response(self._report("occupancy", self._asked(shapes.CurveQuery)))

    @extend_schema(parameters=[shapes.PeriodQuery], responses=shapes.HeatMapReportSerializer)
    @action(detail=False, url_path="heat-map")
    def heat_map(self, request: Request, slug: str) -> Response:
        """Occupancy by weekday and hour on the lot's clock."""
        return Response(self._report("heat-map", self._asked(shapes.PeriodQuery)))

    @extend_schema(parameters=[shapes.PeriodQuery], responses=shapes.DwellReportSerializer)
    @action(detail=False)
    def dwell(self, request: Request, slug: str) -> Response:
        """Parking sessions by their length."""
        return Response(self._report("dwell", self._asked(shapes.PeriodQuery)))

    @extend_schema(parameters=[shapes.PeriodQuery], responses=shapes.SlotsReportSerializer)
    @action(detail=False)
    def slots(self, request: Request, slug: str) -> Response:
        """The use of each slot that existed in the period, and of each kind."""
        return Response(self._report("slots", self._asked(shapes.PeriodQuery)))

    @extend_schema(parameters=[shapes.ExportQuery], responses={(200, "text/csv"): str})
    @action(detail=False)
    def export(self, request: Request, slug: str) -> HttpResponse:
        """A report's rows as CSV."""
        asked = self._asked(shapes.ExportQuery)
        report = asked["report"]
        name = f"{slug}-{report}-{asked['first_day']}-to-{asked['last_day']}.csv"
        return HttpResponse(
            report_csv(report, self._report(report, asked)["rows"]),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )

    @extend_schema(parameters=[shapes.ReplayQuery], responses=shapes.ReplaySerializer)
    @action(detail=False)
    def replay(self, request: Request, slug: str) -> Response:
        """One day's state changes. A slot is `absent` before its first and once archived."""
        day = self._asked(shapes.ReplayQuery).get("day") or timezone.localdate(None, self.lot.zone)
        return Response(replay(self.lot, day, timezone.now()))

    def _asked(self, query: Any) -> dict[str, Any]:
        today = timezone.localdate(None, self.lot.zone)
        return validated(query, self.request.query_params, today=today)

    def _report(self, name: str, asked: dict[str, Any]) -> dict[str, Any]:
        lot, first, last = self.lot, asked["first_day"], asked["last_day"]
        start_s, end_s = (midnight_s(day, lot.zone) for day in (first, last + timedelta(days=1)))
        stretch = Stretch(lot, start_s, end_s, timezone.now())
        body = (
            reports.occupancy(stretch, asked["step"])
            if name == "occupancy"
            else _WITHOUT_STEP[name](stretch)
        )
        return {"time_zone": lot.time_zone, "first_day": first, "last_day": last} | body
