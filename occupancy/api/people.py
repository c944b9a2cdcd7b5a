"""Accounts and their API tokens."""

from typing import Any

from django.contrib.auth import password_validation
from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request

from occupancy import access
from occupancy.api.scoped import KeyedSerializer, require_site_admin
from occupancy.models import ApiToken


class UserSerializer(KeyedSerializer):
    password = serializers.CharField(write_only=True, max_length=256, trim_whitespace=False)

    class Meta:
        model = User
        fields = ("key", "username", "password")

    def validate_password(self, password: str) -> str:
        password_validation.validate_password(password)
        return password

    def create(self, validated_data: dict[str, Any]) -> User:
        return User.objects.create_user(**validated_data)


@extend_schema(tags=["people"])
class Users(mixins.CreateModelMixin, mixins.ListModelMixin, viewsets.GenericViewSet[User]):
    """Accounts. For site administrators only."""

    queryset = User.objects.order_by("username")
    serializer_class = UserSerializer

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require_site_admin(request, "manage accounts")


class ApiTokenSerializer(KeyedSerializer):
    token = serializers.CharField(read_only=True, help_text="Given once, when the token is made.")

    class Meta:
        model = ApiToken
        fields = ("key", "name", "created_at", "token")

    def create(self, validated_data: dict[str, Any]) -> ApiToken:
        token, digest = access.new_token("pwu")
        made = ApiToken.objects.create(
            user=self.context["request"].user, digest=digest, **validated_data
        )
        made.token = token  # type: ignore[attr-defined]
        return made


@extend_schema(tags=["people"])
class ApiTokens(
    mixins.CreateModelMixin,
    mixins.ListModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet[ApiToken],
):
    """Your own tokens. A token may do whatever you may."""

    queryset = ApiToken.objects.all()
    serializer_class = ApiTokenSerializer
    lookup_url_kwarg = "key"
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[ApiToken]:
        return super().get_queryset().filter(user=self.request.user.pk)
