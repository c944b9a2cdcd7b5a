"""Accuracy audits. They are served here to be scored as models are."""

from collections import Counter, defaultdict
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import exceptions, mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.errors import Conflict
from occupancy.api.scoped import JPEG, KeyedSerializer, LotScopedViewSet, image_response, validated
from occupancy.desk import audits
from occupancy.models import Audit, AuditSample, Role
from training.labels.checking import ANSWERS
from training.learning.scores import wilson_interval

MAX_SIZE = 1000
_MAX_UNDER_WAY = 3
_SAMPLE = r"samples/(?P<sample>\d{1,18})"


class ShareSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    of = serializers.IntegerField()
    share = serializers.FloatField(allow_null=True)
    interval = serializers.ListField(child=serializers.FloatField(), help_text="Wilson, 95%.")


class FindingsSerializer(serializers.Serializer[Any]):
    drawn = serializers.IntegerField()
    awaited = serializers.IntegerField(help_text="Their moments are still to come.")
    no_reading = serializers.IntegerField(help_text="The slot was unknown or closed.")
    to_review = serializers.IntegerField()
    erased = serializers.IntegerField(help_text="Their pictures went before they were reviewed.")
    cannot_tell = serializers.IntegerField()
    accuracy = ShareSerializer()
    false_free = ShareSerializer(help_text="Of the occupied slots, those shown as free.")
    false_occupied = ShareSerializer(help_text="Of the free slots, those shown as occupied.")
    wrong_when_free = ShareSerializer(help_text="Of the slots shown as free, the occupied.")


class AuditSerializer(KeyedSerializer):
    author = serializers.CharField(source="author.username", allow_null=True)
    findings = serializers.SerializerMethodField()

    class Meta:
        model = Audit
        fields = ("key", "author", "starts_at", "ends_at", "findings")

    @extend_schema_field(FindingsSerializer)
    def get_findings(self, audit: Audit) -> dict[str, Any]:
        tally, awaited, to_review = (each[audit.pk] for each in self._counts)
        free, occupied = tally["free", "free"], tally["occupied", "occupied"]
        false_free, false_occupied = tally["free", "occupied"], tally["occupied", "free"]
        return {
            "drawn": tally.total(),
            "awaited": awaited,
            "no_reading": tally["", ""] - awaited,
            "to_review": to_review,
            "erased": tally["free", ""] + tally["occupied", ""] - to_review,
            "cannot_tell": tally["free", "cannot_tell"] + tally["occupied", "cannot_tell"],
            "accuracy": _share(free + occupied, false_free + false_occupied),
            "false_free": _share(false_free, occupied),
            "false_occupied": _share(false_occupied, free),
            "wrong_when_free": _share(false_free, free),
        }

    @cached_property
    def _counts(self) -> tuple[dict[int, Any], ...]:
        """By audit, for a whole page: its samples by reading and answer, awaited and to review."""
        shown = self.root.instance if isinstance(self.root.instance, list) else [self.instance]
        samples = AuditSample.objects.filter(audit__in=shown).order_by()
        tallies: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
        cells = samples.values_list("audit", "reading", "answer").annotate(Count("pk"))
        for key, reading, answer, count in cells:
            tallies[key][reading, answer] = count
        awaited = samples & audits.awaited(self.context["view"].lot, timezone.now())
        to_review = samples.filter(answer="", jpeg__isnull=False)
        return tallies, *(Counter(q.values_list("audit", flat=True)) for q in (awaited, to_review))


def _share(count: int, rest: int) -> dict[str, Any]:
    of = count + rest
    share = round(count / of, 5) if of else None
    return {"count": count, "of": of, "share": share, "interval": wilson_interval(count, of)}


class AuditPlanSerializer(serializers.Serializer[Any]):
    size = serializers.IntegerField(default=200, min_value=1, max_value=MAX_SIZE)
    hours = serializers.IntegerField(
        default=24,
        min_value=0,
        max_value=7 * 24,
        help_text="The coming hours to draw from. 0 draws from this moment, each slot once.",
    )


class SampleSerializer(KeyedSerializer):
    slot = serializers.CharField(source="slot.name")
    reading = serializers.SerializerMethodField(help_text="Null until it has been answered.")

    class Meta:
        model = AuditSample
        fields = ("key", "slot", "taken_at", "answer", "reading")

    def get_reading(self, sample: AuditSample) -> str | None:
        return sample.reading if sample.answer else None


class VerdictSerializer(serializers.Serializer[Any]):
    answer = serializers.ChoiceField(
        list(ANSWERS), allow_null=True, help_text="Null undoes an answer."
    )


@extend_schema(tags=["audits"])
class Audits(
    LotScopedViewSet, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin
):
    """Random samples of the lot's readings, for a person to check. Only admins delete one."""

    queryset = Audit.objects.select_related("author")
    serializer_class = AuditSerializer
    read_role = write_role = Role.MANAGER

    @extend_schema(request=AuditPlanSerializer, responses={201: AuditSerializer})
    def create(self, request: Request, slug: str) -> Response:
        """Draws slots and moments at random. Each is pictured when its moment comes."""
        plan, now = validated(AuditPlanSerializer, request.data), timezone.now()
        period = timedelta(hours=plan["hours"])
        if period and self.get_queryset().filter(ends_at__gt=now).count() >= _MAX_UNDER_WAY:
            raise Conflict(f"{_MAX_UNDER_WAY} audits are under way. Let one end, or delete it.")
        audit = audits.start_audit(self.lot, plan["size"], period, self.user, now)
        self.did = f"Started audit {audit.pk}, of {audit.samples.count()} readings"
        return Response(self.get_serializer(audit).data, status=201)

    def perform_destroy(self, instance: Audit) -> None:
        self.require(Role.ADMIN)
        instance.delete()

    @extend_schema(responses=SampleSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def samples(self, request: Request, **kwargs: str) -> Response:
        """Those with a picture, in random order, so that reviewing the first few is fair too."""
        samples = self.get_object().samples.filter(jpeg__isnull=False).defer("jpeg")
        return Response(SampleSerializer(samples.select_related("slot"), many=True).data)

    @extend_schema(request=VerdictSerializer, responses=SampleSerializer)
    @action(detail=True, methods=["put"], url_path=f"{_SAMPLE}/answer")
    def answer(self, request: Request, sample: str, **kwargs: str) -> Response:
        """Says what the picture shows."""
        row = self._pictured(sample)
        row.answer = validated(VerdictSerializer, request.data)["answer"] or ""
        row.answered_by = self.user if row.answer else None
        row.save(update_fields=["answer", "answered_by"])
        self.did = f"Reviewed a reading of audit {row.audit_id}"
        return Response(SampleSerializer(row).data)

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path=f"{_SAMPLE}/picture")
    def picture(self, request: Request, sample: str, **kwargs: str) -> HttpResponse:
        """The slot at its moment, with its outline."""
        return image_response(bytes(self._pictured(sample).jpeg or b""))

    def _pictured(self, key: str) -> AuditSample:
        sample = get_object_or_404(self.get_object().samples, pk=key)
        if sample.jpeg is None:
            raise exceptions.NotFound("This sample has no picture, or it has been erased.")
        return sample
