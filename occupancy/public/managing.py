"""Where admins enter a lot's listing, and site administrators give apps their keys."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access
from occupancy.api.scoped import KeyedSerializer, KeyedViewSet, WholeLotViewSet, require_site_admin
from occupancy.live import messages
from occupancy.models import AppKey, Listing
from occupancy.pipeline.states import locked_lot
from occupancy.schedules import ScheduleField


class ListingSerializer(serializers.ModelSerializer[Listing]):
    opening_hours = ScheduleField(required=False)

    class Meta:
        model = Listing
        fields = (
            *("latitude", "longitude", "address", "opening_hours"),
            *("height_limit_m", "price", "capacity"),
        )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        position = vars(self.instance) | attrs
        if (position["latitude"] is None) != (position["longitude"] is None):
            raise serializers.ValidationError("Give both latitude and longitude, or neither.")
        return attrs


@extend_schema(tags=["lots"])
class Listings(WholeLotViewSet):
    serializer_class = ListingSerializer

    @action(detail=True)
    def listing(self, request: Request, slug: str) -> Response:
        """What drivers are told about the lot while it is public."""
        return Response(self.get_serializer(self._listing()).data)

    @listing.mapping.patch
    def change_listing(self, request: Request, slug: str) -> Response:
        changes = request.data  # A slow upload must not hold the lock.
        with locked_lot(self.lot.pk):
            serializer = self.get_serializer(self._listing(), changes, partial=True)
            serializer.is_valid(raise_exception=True)
            serializer.save()
            messages.send_access_changed(self.lot.pk)
        return Response(serializer.data)

    def _listing(self) -> Listing:
        return Listing.objects.filter(lot=self.lot).first() or Listing(lot=self.lot)


class AppKeySerializer(KeyedSerializer):
    class Meta:
        model = AppKey
        fields = ("key", "name", "requests_per_minute", "created_at")


class NewAppKeySerializer(KeyedSerializer):
    token = serializers.CharField(read_only=True, help_text="Given once. Send it as X-API-Key.")

    class Meta:
        model = AppKey
        fields = (*AppKeySerializer.Meta.fields, "token")

    def create(self, validated_data: dict[str, Any]) -> AppKey:
        token, digest = access.new_token("pwa")
        made = AppKey.objects.create(digest=digest, **validated_data)
        made.token = token  # type: ignore[attr-defined]
        return made


@extend_schema(tags=["people"])
class AppKeys(
    mixins.CreateModelMixin,
    mixins.ListModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    KeyedViewSet,
):
    """Keys that give an app its own quota of the public API. For site administrators only."""

    queryset = AppKey.objects.all()

    def get_serializer_class(self) -> type[KeyedSerializer]:
        return NewAppKeySerializer if self.action == "create" else AppKeySerializer

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require_site_admin(request, "manage apps' keys")
