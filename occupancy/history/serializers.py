"""What the history's addresses take and give. Answers are built as plain rows, for speed."""

from datetime import date, timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from occupancy.history import reports
from occupancy.history.following import STATE_NAMES
from occupancy.models import SlotKind

MAX_DAYS = 732
_DEFAULT_DAYS = 7
_YEARS = range(2000, 2200)


class DayField(serializers.DateField):
    def to_internal_value(self, value: Any) -> date:
        if (day := super().to_internal_value(value)).year not in _YEARS:
            raise serializers.ValidationError(f"Give a year from {_YEARS[0]} to {_YEARS[-1]}.")
        return day


class PeriodQuery(serializers.Serializer[Any]):
    first_day = DayField(required=False, help_text="In the lot's zone; six days before the last.")
    last_day = DayField(required=False, help_text="Included; today by default.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        last = attrs.setdefault("last_day", self.context["today"])
        first = attrs.setdefault("first_day", last - timedelta(days=_DEFAULT_DAYS - 1))
        if first > last:
            raise serializers.ValidationError("The first day is after the last.")
        if (days := (last - first).days + 1) > MAX_DAYS:
            raise serializers.ValidationError(f"A report covers at most {MAX_DAYS} days.")
        step = attrs.setdefault("step", "quarter" if days <= 3 else "hour" if days <= 35 else "day")
        reports.check_step(days, step)
        return attrs


class CurveQuery(PeriodQuery):
    step = serializers.ChoiceField(
        list(reports.QUARTERS_IN), required=False, help_text="By default it suits the period."
    )


class ExportQuery(CurveQuery):
    report = serializers.ChoiceField(["occupancy", "heat-map", "dwell", "slots"])


class ReplayQuery(serializers.Serializer[Any]):
    day = DayField(required=False, help_text="In the lot's zone; today by default.")


def _figure(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


class UseSerializer(serializers.Serializer[Any]):
    occupancy_percent = _figure("Of the time in which slots were free or occupied.")
    total_sessions = serializers.IntegerField(allow_null=True, help_text="Counted as they end.")
    turnover = _figure("Sessions for each hour in which a slot was free or occupied.")
    average_dwell_time = _figure("In minutes.")
    coverage_percent = _figure("Of the time in which slots were open, how much was not unknown.")
    closed_percent = _figure("Of the time in which slots existed.")


class UseAtTimeSerializer(UseSerializer):
    start = serializers.DateTimeField()
    peak_percent = _figure("The highest occupancy at any full quarter hour.")


class UseInWeekSerializer(UseSerializer):
    weekday = serializers.CharField()
    hour = serializers.IntegerField()


class UseOfSlotSerializer(UseSerializer):
    key = serializers.IntegerField()
    id = serializers.CharField()
    kind = serializers.ChoiceField(SlotKind.choices)
    level_name = serializers.CharField()
    is_archived = serializers.BooleanField()


class DwellBinSerializer(serializers.Serializer[Any]):
    from_minutes = serializers.IntegerField()
    to_minutes = serializers.IntegerField(allow_null=True)
    total_sessions = serializers.IntegerField(allow_null=True)


class _HistoryReport(serializers.Serializer[Any]):
    time_zone = serializers.CharField()
    first_day = serializers.DateField()
    last_day = serializers.DateField()
    total = UseSerializer()


class OccupancyReportSerializer(_HistoryReport):
    step = serializers.ChoiceField(list(reports.QUARTERS_IN))
    rows = UseAtTimeSerializer(many=True)


class HeatMapReportSerializer(_HistoryReport):
    rows = UseInWeekSerializer(many=True)


class DwellReportSerializer(_HistoryReport):
    rows = DwellBinSerializer(many=True)


class SlotsReportSerializer(_HistoryReport):
    by_kind = serializers.DictField(child=UseSerializer())
    rows = UseOfSlotSerializer(many=True)


_STATE = {"type": "string", "description": f"One of {', '.join(STATE_NAMES)}."}
_CHANGE = {
    "type": "array",
    "items": {"oneOf": [{"type": "integer"}, _STATE]},
    "minItems": 3,
    "maxItems": 3,
}


@extend_schema_field({"type": "array", "items": _CHANGE})
class ChangesField(serializers.JSONField):
    pass


class ReplaySerializer(serializers.Serializer[Any]):
    time_zone = serializers.CharField()
    earliest = serializers.DateTimeField(allow_null=True, help_text="How far back replay reaches.")
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    states = serializers.DictField(
        child=serializers.CharField(), help_text="At the start, by slot key."
    )
    changes = ChangesField(help_text="Each is seconds after the start, a slot's key and a state.")
