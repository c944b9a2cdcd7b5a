"""What each person wants by email, and what they were sent."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access
from occupancy.api.errors import Conflict
from occupancy.models import AlertKind, Delivery, Pace, Subscription
from occupancy.notices import addresses, outbox, rates
from occupancy.notices.api.deliveries import EmailSerializer
from occupancy.schedules import ScheduleField, check_time_zone

_MAX_LOTS = 1000


@extend_schema_field({"type": "array", "items": {"type": "string"}, "maxItems": _MAX_LOTS})
class LotsField(serializers.ListField):
    """Slugs, of the person's own lots only."""

    child = serializers.SlugField()

    def to_representation(self, keys: Any) -> list[str]:
        return list(self._lots.filter(pk__in=keys).values_list("slug", flat=True))

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list) and len(data) > _MAX_LOTS:
            raise serializers.ValidationError(f"Choose at most {_MAX_LOTS} lots.")
        slugs = super().to_internal_value(data)
        keys = dict(self._lots.filter(slug__in=slugs).values_list("slug", "pk"))
        if unknown := set(slugs) - keys.keys():
            raise serializers.ValidationError(f"You are not a member of a lot {min(unknown)!r}.")
        return list(keys.values())

    @property
    def _lots(self) -> QuerySet[Any]:
        return access.lots_of(self.context["request"].user)


@extend_schema_field({"type": "string", "pattern": "^([01]?[0-9]|2[0-3]):[0-5]?[0-9]$"})
class ClockField(serializers.TimeField):
    """OpenAPI's own format of a time has seconds and an offset."""


class SubscriptionSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField(
        allow_blank=True, max_length=254, help_text="A new one is sent a link, and waits for it."
    )
    unconfirmed_email = serializers.CharField(read_only=True, help_text="The one that waits.")
    confirmation = serializers.CharField(write_only=True, max_length=64, help_text="From the link.")
    pace = serializers.ChoiceField(Pace.choices)
    lots = LotsField(allow_null=True, help_text="Whose alerts are sent. Null for all of yours.")
    kinds = serializers.MultipleChoiceField(
        choices=AlertKind.choices, allow_null=True, help_text="Null for every kind."
    )
    followed_lots = LotsField(help_text="Whose state changes are sent.")
    time_zone = serializers.CharField(max_length=64, help_text="Of quiet hours and the digest.")
    quiet_hours = ScheduleField(allow_null=False, help_text="Emails wait until these end.")
    digest_at = ClockField("%H:%M", ["%H:%M"])
    can_mail = serializers.BooleanField(read_only=True, help_text="There is a mail server.")

    def validate_time_zone(self, name: str) -> str:
        return check_time_zone(name)


@extend_schema(tags=["notifications"])
class _OwnView(generics.GenericAPIView[Any]):
    @cached_property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user


class Notifications(_OwnView):
    """Your email address, and what is sent to it."""

    serializer_class = SubscriptionSerializer

    def get(self, request: Request) -> Response:
        stored = Subscription.objects.filter(pk=self.user.pk).first()
        shown = vars(stored or Subscription(**self._defaults)) | {
            "email": self.user.email,
            "unconfirmed_email": addresses.unconfirmed(self.user),
            "lots": stored.lots.values("pk") if stored and not stored.has_all_lots else None,
            "followed_lots": stored.followed_lots.values("pk") if stored else [],
            "can_mail": bool(settings.SMTP_HOST),
        }
        return Response(self.get_serializer(shown).data)

    def patch(self, request: Request) -> Response:
        serializer = self.get_serializer(data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        self._save(dict(serializer.validated_data))
        return self.get(request)

    @property
    def _defaults(self) -> dict[str, Any]:
        """Giving an address here asks for emails. Having one from elsewhere does not."""
        return {"pace": Pace.OFF if self.user.email else Pace.AT_ONCE}

    @transaction.atomic
    def _save(self, given: dict[str, Any]) -> None:
        locked = Subscription.objects.select_for_update()
        subscription, _ = locked.get_or_create(user=self.user, defaults=self._defaults)
        if "email" in given:
            page = self.request.build_absolute_uri(f"{settings.SITE_URL}/notifications/")
            addresses.change(self.user, given.pop("email"), page)
        if "confirmation" in given:
            addresses.confirm(self.user, given.pop("confirmation"))
        if "lots" in given:
            subscription.has_all_lots = given["lots"] is None
            subscription.lots.set(given.pop("lots") or [])
        if "followed_lots" in given:
            subscription.followed_lots.set(given.pop("followed_lots"))
        if given.get("kinds") is not None:
            given["kinds"] = sorted(given["kinds"])
        if "digest_at" in given:
            given["digest_at"] = f"{given['digest_at']:%H:%M}"
        vars(subscription).update(given)
        subscription.save()
        self.user.notices.filter(delivery=None).update(due_at=timezone.now())


class TestEmail(_OwnView):
    """Queues a test to your address, which is tried once. Your emails list its outcome."""

    serializer_class = EmailSerializer

    @extend_schema(request=None, responses={202: EmailSerializer})
    def post(self, request: Request) -> Response:
        if not settings.SMTP_HOST:
            raise Conflict("This site has no mail server. Its operator sets PARKWEB_SMTP_HOST.")
        if not self.user.email:
            raise Conflict("Save your email address and confirm it first.")
        rates.TESTS.check(self.user.deliveries.all())
        return Response(self.get_serializer(outbox.queue_test_email(self.user)).data, 202)


class Emails(_OwnView, generics.ListAPIView[Delivery]):
    """What you were sent or are due, newest first. A site administrator may ask for `all`."""

    queryset = Delivery.objects.filter(outlet__is_mail=True).select_related("outlet")
    serializer_class = EmailSerializer

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        sees_all = self.user.is_superuser and "all" in self.request.query_params
        return queryset if sees_all else queryset.filter(user=self.user)
