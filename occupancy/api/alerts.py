"""The alert inbox: listing, acknowledging and dismissing."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.alerts import inbox
from occupancy.alerts.serializers import SHOWN_ALERTS, AlertSerializer
from occupancy.api.scoped import (
    JPEG,
    InLotField,
    LotScopedViewSet,
    stored_image_response,
    validated,
)
from occupancy.models import AlertKind, AlertStatus, Camera, Role

_OPEN = Q(closed_at=None, dismissed_at=None)
_STATUSES = {
    "open": _OPEN,
    AlertStatus.NEW.value: _OPEN & Q(acknowledged_at=None),
    AlertStatus.ACKNOWLEDGED.value: _OPEN & ~Q(acknowledged_at=None),
    AlertStatus.DISMISSED.value: ~Q(dismissed_at=None),
    AlertStatus.CLOSED.value: Q(dismissed_at=None) & ~Q(closed_at=None),
}
_LOOKUPS = {
    "kind": "kind",
    "camera": "camera",
    "slot": "slots__name",
    "since": "opened_at__gte",
    "until": "opened_at__lt",
}


class AlertFilters(serializers.Serializer[Any]):
    status = serializers.ChoiceField(
        list(_STATUSES), required=False, help_text="`open` is `new` or `acknowledged`."
    )
    kind = serializers.ChoiceField(AlertKind.choices, required=False)
    camera = InLotField(Camera, required=False)
    slot = serializers.CharField(required=False, help_text="A slot's id.")
    since = serializers.DateTimeField(required=False, help_text="Opened at or after this.")
    until = serializers.DateTimeField(required=False, help_text="Opened before this.")


@extend_schema(tags=["alerts"])
@extend_schema_view(list=extend_schema(parameters=[AlertFilters]))
class Alerts(LotScopedViewSet, mixins.ListModelMixin, mixins.RetrieveModelMixin):
    """A lot's alerts, newest first. Managers acknowledge and dismiss them."""

    queryset = SHOWN_ALERTS
    serializer_class = AlertSerializer
    write_role = Role.MANAGER

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        filters = validated(AlertFilters, self.request.query_params, view=self)
        by_status = queryset.filter(_STATUSES.get(filters.pop("status", ""), Q()))
        return by_status.filter(**{_LOOKUPS[name]: value for name, value in filters.items()})

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, **kwargs: str) -> Response:
        """Says that someone is seeing to it. It stays open until its cause ends."""
        inbox.acknowledge(self.get_object(), self.user, timezone.now())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def dismiss(self, request: Request, **kwargs: str) -> Response:
        """Takes it off the list. It is not raised again while its cause stands."""
        inbox.dismiss(self.get_object(), self.user, timezone.now())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, **kwargs: str) -> Response:
        """Undoes a dismissal."""
        inbox.restore(self.get_object())
        return self.retrieve(request)

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def picture(self, request: Request, **kwargs: str) -> HttpResponse:
        """The vehicle when the alert opened, with its box and its slots drawn."""
        return stored_image_response(self.get_object().picture_key)
