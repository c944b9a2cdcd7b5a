"""Accounts and their API tokens."""

from datetime import timedelta
from typing import Any

from django.contrib import auth
from django.contrib.auth import password_validation
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, mixins, serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access, sign_in_limits
from occupancy.api.scoped import (
    KeyedSerializer,
    KeyedViewSet,
    require_room,
    require_site_admin,
    validated,
)
from occupancy.models import ApiToken

MAX_TOKENS = 200


class PasswordField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(write_only=True, max_length=256, trim_whitespace=False, **kwargs)


class UserSerializer(KeyedSerializer):
    password = PasswordField(validators=[password_validation.validate_password])
    is_site_admin = serializers.BooleanField(source="is_superuser", read_only=True)

    class Meta:
        model = User
        fields = ("key", "username", "password", "is_active", "is_site_admin")

    def validate_is_active(self, is_active: bool) -> bool:
        if not is_active and self.instance == self.context["request"].user:
            raise serializers.ValidationError("You cannot deactivate yourself.")
        return is_active

    def create(self, validated_data: dict[str, Any]) -> User:
        return User.objects.create_user(**validated_data)

    def update(self, instance: Any, validated_data: dict[str, Any]) -> Any:
        if "password" in validated_data:
            validated_data["password"] = make_password(validated_data["password"])
        user = super().update(instance, validated_data)
        access.recheck_sockets(instance)
        return user


@extend_schema(tags=["people"])
class Users(mixins.CreateModelMixin, mixins.ListModelMixin, mixins.UpdateModelMixin, KeyedViewSet):
    """Accounts. For site administrators only. A new password signs its user out everywhere."""

    queryset = User.objects.order_by("username")
    serializer_class = UserSerializer

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require_site_admin(request, "manage accounts")


class PasswordChangeSerializer(serializers.Serializer[Any]):
    old_password = PasswordField()
    new_password = PasswordField(validators=[password_validation.validate_password])


@extend_schema(tags=["people"])
class Password(views.APIView):
    @extend_schema(request=PasswordChangeSerializer, responses={204: None})
    def put(self, request: Request) -> Response:
        """Changes your password and signs your other browsers out. API tokens keep working."""
        user, given = request.user, validated(PasswordChangeSerializer, request.data)
        assert isinstance(user, User)
        attempt = sign_in_limits.Attempt(request, user.username)
        if not attempt.is_allowed():
            raise exceptions.Throttled(sign_in_limits.seconds_left(), "Too many wrong passwords.")
        if not user.check_password(given["old_password"]):
            raise exceptions.ValidationError({"old_password": "That is not your password."})
        attempt.succeeded()
        user.set_password(given["new_password"])
        user.save(update_fields=["password"])
        if request.session.session_key:
            auth.update_session_auth_hash(request, user)
        access.recheck_sockets(user)
        return Response(status=204)


class ApiTokenSerializer(KeyedSerializer):
    token = serializers.CharField(read_only=True, help_text="Given once, when the token is made.")
    days = serializers.IntegerField(
        write_only=True,
        default=None,
        allow_null=True,
        min_value=1,
        max_value=3650,
        help_text="Until it expires. Null is never.",
    )

    class Meta:
        model = ApiToken
        read_only_fields = ("created_at", "expires_at", "last_used_at")
        fields = ("key", "name", "days", *read_only_fields, "token")
        given_once = ("token",)

    def create(self, validated_data: dict[str, Any]) -> ApiToken:
        token, digest = access.new_token("pwu")
        if days := validated_data.pop("days"):
            validated_data["expires_at"] = timezone.now() + timedelta(days)
        made = ApiToken.objects.create(
            user=self.context["request"].user, digest=digest, **validated_data
        )
        made.token = token  # type: ignore[attr-defined]
        return made


@extend_schema(tags=["people"])
class ApiTokens(
    mixins.CreateModelMixin, mixins.ListModelMixin, mixins.DestroyModelMixin, KeyedViewSet
):
    """Your own tokens. A token may do whatever you may."""

    queryset = ApiToken.objects.all()
    serializer_class = ApiTokenSerializer

    def get_queryset(self) -> QuerySet[ApiToken]:
        return super().get_queryset().filter(user=self.request.user.pk)

    def perform_create(self, serializer: serializers.BaseSerializer[ApiToken]) -> None:
        require_room(self.get_queryset(), MAX_TOKENS, "a person", "tokens")
        serializer.save()

    def perform_destroy(self, instance: ApiToken) -> None:
        instance.delete()
        access.recheck_sockets(self.request.user)
