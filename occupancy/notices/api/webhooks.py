"""A lot's webhooks, with their secrets, tests and deliveries."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.errors import Conflict
from occupancy.api.scoped import (
    InLotField,
    KeyedSerializer,
    LotAdminViewSet,
    require_room,
    validated,
)
from occupancy.models import Delivery, DeliveryStatus, Webhook
from occupancy.notices import outbox, rates
from occupancy.notices.api.deliveries import PostSerializer
from occupancy.notices.webhooks import checked_receiver, new_secret
from occupancy.pipeline.states import locked_lot
from occupancy.vision.errors import BadInput

MAX_WEBHOOKS = 10


class WebhookSerializer(KeyedSerializer):
    secret = serializers.CharField(read_only=True, help_text="Given once, when it is made.")
    created_by: Any = serializers.SlugRelatedField("username", read_only=True, allow_null=True)

    class Meta:
        model = Webhook
        fields = (
            *("key", "url", "sends_alerts", "sends_changes", "is_enabled"),
            *("failures", "created_by", "secret"),
        )
        read_only_fields = ("failures",)
        given_once = ("secret",)

    def validate_url(self, address: str) -> str:
        try:
            return checked_receiver(address)
        except BadInput as error:
            raise serializers.ValidationError(str(error)) from None


@extend_schema(tags=["webhooks"])
class Webhooks(
    LotAdminViewSet,
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
):
    """Addresses that get the lot's alerts or state changes, signed as Standard Webhooks."""

    queryset = Webhook.objects.select_related("created_by")
    serializer_class = WebhookSerializer
    http_method_names = ("get", "post", "patch", "delete", "head", "options")

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        require_room(self.get_queryset(), MAX_WEBHOOKS, "a lot", "webhooks")
        secret, sealed = new_secret()
        serializer.save(lot=self.lot, created_by=self.user, sealed_secret=sealed).secret = secret

    @transaction.atomic
    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        assert serializer.instance
        outbox.resume(serializer.instance)
        if not (webhook := serializer.save()).is_enabled:
            outbox.disable(webhook.pk, "The webhook was turned off", timezone.now())

    def perform_destroy(self, instance: Webhook) -> None:
        # The lock keeps a frame from writing to it, so the slow part comes first.
        instance.deliveries.only("pk").delete()
        with locked_lot(self.lot.pk):
            instance.delete()

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def secret(self, request: Request, **kwargs: str) -> Response:
        """Replaces the secret at once. Waiting deliveries are signed with the new one."""
        webhook = self.get_object()
        webhook.secret, webhook.sealed_secret = new_secret()
        webhook.save(update_fields=["sealed_secret"])
        return Response(self.get_serializer(webhook).data)

    @extend_schema(request=None, responses={202: PostSerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, **kwargs: str) -> Response:
        """Queues a `test` message, which is tried once. The delivery log has its outcome."""
        rates.TESTS.check((webhook := self.get_object()).deliveries.all())
        return Response(PostSerializer(outbox.queue_test_post(webhook)).data, 202)


class DeliveryFilters(serializers.Serializer[Any]):
    webhook = InLotField(Webhook, source="outlet", required=False)
    status = serializers.ChoiceField(DeliveryStatus.choices, required=False)


@extend_schema(tags=["webhooks"])
@extend_schema_view(list=extend_schema(parameters=[DeliveryFilters]))
class Posts(LotAdminViewSet, mixins.ListModelMixin, mixins.RetrieveModelMixin):
    """What the lot's webhooks were sent or are due, newest first."""

    queryset = Delivery.objects.select_related("outlet")
    serializer_class = PostSerializer
    lot_path = "outlet__webhook__lot"

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**validated(DeliveryFilters, self.request.query_params, view=self))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, **kwargs: str) -> Response:
        """Tries a failed or cancelled delivery again, with the same `webhook-id`."""
        delivery = self.get_object()
        if not delivery.outlet.webhook.is_enabled:
            raise Conflict("Turn its webhook on first.")
        undelivered = DeliveryStatus.FAILED, DeliveryStatus.CANCELLED
        if not Delivery.objects.filter(pk=delivery.pk, status__in=undelivered).update(
            status=DeliveryStatus.WAITING, finished_at=None, due_at=timezone.now()
        ):
            raise Conflict("Only a failed or cancelled delivery is sent again.")
        outbox.resume(delivery.outlet)
        return self.retrieve(request)
