"""A lot's invitations, activity and retention periods."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access
from occupancy.api.errors import Conflict
from occupancy.api.scoped import KeyedSerializer, LotAdminViewSet, RoleField, validated
from occupancy.desk import invitations
from occupancy.models import Activity, Invitation, Lot, Retention, Role
from occupancy.pipeline.states import locked_lot

MAX_OPEN_INVITATIONS = 100


class InvitationSerializer(KeyedSerializer):
    role = RoleField()
    invited_by = serializers.CharField(source="invited_by.username", read_only=True)
    link = serializers.CharField(read_only=True, help_text="Given once, when it is made.")
    is_emailed = serializers.BooleanField(read_only=True, help_text="Given with the link.")

    class Meta:
        model = Invitation
        fields = ("key", "email", "role", "invited_by", "expires_at", "link", "is_emailed")
        read_only_fields = ("expires_at",)
        given_once = ("link", "is_emailed")


@extend_schema(tags=["people"])
class Invitations(
    LotAdminViewSet, mixins.CreateModelMixin, mixins.ListModelMixin, mixins.DestroyModelMixin
):
    """Open invitations. Each link works once, for a week, for whoever holds it."""

    queryset = Invitation.objects.select_related("invited_by")
    serializer_class = InvitationSerializer

    def get_queryset(self) -> QuerySet[Invitation]:
        return super().get_queryset().filter(expires_at__gt=timezone.now())

    @transaction.atomic
    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        if self.get_queryset().count() >= MAX_OPEN_INVITATIONS:
            raise Conflict(f"A lot has at most {MAX_OPEN_INVITATIONS} open invitations.")
        token, digest = access.new_token("pwi")
        expires_at = timezone.now() + invitations.VALID_FOR
        made = serializer.save(
            lot=self.lot, digest=digest, invited_by=self.user, expires_at=expires_at
        )
        path = reverse("invitation", args=[token])
        made.link = self.request.build_absolute_uri(settings.SITE_URL + path)
        made.is_emailed = invitations.email_link(made, made.link)
        self.did = f"Invited {_invitee(made)}"

    def perform_destroy(self, instance: Invitation) -> None:
        self.did = f"Withdrew the invitation of {_invitee(instance)}"
        instance.delete()


def _invitee(invitation: Invitation) -> str:
    return f"{invitation.email or 'someone with a link'} as {Role(invitation.role).label}"


class ActivitySerializer(KeyedSerializer):
    class Meta:
        model = Activity
        fields = ("key", "at", "username", "token_name", "summary", "times")


class ActivityFilters(serializers.Serializer[Any]):
    search = serializers.CharField(
        default="", allow_blank=True, max_length=200, help_text="In the username or the summary."
    )


@extend_schema(tags=["people"])
@extend_schema_view(list=extend_schema(parameters=[ActivityFilters]))
class Activities(LotAdminViewSet, mixins.ListModelMixin):
    """Who changed what, newest first."""

    queryset = Activity.objects.all()
    serializer_class = ActivitySerializer

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        words = validated(ActivityFilters, self.request.query_params)["search"]
        return queryset.filter(Q(username__icontains=words) | Q(summary__icontains=words))


class RetentionSerializer(serializers.ModelSerializer[Retention]):
    class Meta:
        model = Retention
        fields = ("frames_days", "evidence_days", "events_days")


@extend_schema(tags=["retention"])
class RetentionPeriods(LotAdminViewSet):
    queryset = Lot.objects.all()
    serializer_class = RetentionSerializer
    lookup_field = lookup_url_kwarg = "slug"
    lookup_value_regex = r"[-\w]+"

    @action(detail=True)
    def retention(self, request: Request, slug: str) -> Response:
        """How many days the lot keeps things for."""
        return Response(RetentionSerializer(Retention.of(self.lot)).data)

    @retention.mapping.patch
    def change_retention(self, request: Request, slug: str) -> Response:
        """What is older than a new period starts to go within a minute, for good."""
        changes = request.data  # A slow upload must not hold the lock.
        with locked_lot(self.lot.pk) as lot:
            serializer = RetentionSerializer(Retention.of(lot), changes, partial=True)
            serializer.is_valid(raise_exception=True)
            serializer.save(due_at=timezone.now())
        periods = (
            f"{name.removesuffix('_days')} {f'{days} days' if days else 'without limit'}"
            for name, days in serializer.data.items()
        )
        self.did = f"Set retention: {', '.join(periods)}"
        return Response(serializer.data)
