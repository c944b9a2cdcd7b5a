"""The base of every view under a lot: it finds the lot and checks the visitor's role in it."""

from base64 import b64encode
from functools import cached_property
from typing import IO, Any, ClassVar

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db.models import Model, QuerySet
from django.http import FileResponse, HttpResponse
from django.utils import timezone
from drf_spectacular.extensions import OpenApiSerializerExtension
from pydantic import BaseModel, ValidationError
from rest_framework import exceptions, permissions, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access
from occupancy.api.wire import NoFieldsMetadata
from occupancy.desk import activity
from occupancy.models import Lot, Role
from occupancy.storage import read_file
from occupancy.vision.errors import BadInput, describe_invalid

JPEG = {(200, "image/jpeg"): bytes}


def image_response(data: bytes, media_type: str = "image/jpeg") -> HttpResponse:
    return HttpResponse(
        data, content_type=media_type, headers={"Cache-Control": "private, no-store"}
    )


def data_url(data: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def stored_image_response(key: str) -> HttpResponse:
    if not (key and default_storage.exists(key)):
        raise exceptions.NotFound("There is no such picture.")
    return image_response(read_file(key), f"image/{key.rpartition('.')[2].replace('jpg', 'jpeg')}")


class Download(FileResponse):
    # Each block passes from the view's thread to the server's, and Django's are of 4 KB.
    block_size = 2**20

    def __init__(self, file: IO[bytes], name: str, content_type: str | None = None) -> None:
        super().__init__(file, as_attachment=True, filename=name, content_type=content_type)


def require_site_admin(request: Request, to: str) -> None:
    if not request.user.is_superuser:
        raise exceptions.PermissionDenied(f"Only a site administrator may {to}.")


def require_room(rows: QuerySet[Any], limit: int, owner: str, things: str) -> None:
    if rows.count() >= limit:
        raise BadInput(f"{owner} has at most {limit:,} {things}")


class KeyedViewSet(viewsets.GenericViewSet[Any]):
    """Finds a row by its key, which fits a database's integer."""

    lookup_url_kwarg = "key"
    lookup_value_regex = r"\d{1,18}"

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user


class LotScopedViewSet(KeyedViewSet):
    """Outsiders get 404, so that a private lot's existence is not given away."""

    lot_path: ClassVar[str] = "lot"
    """How the view's model reaches its lot."""
    read_role = Role.VIEWER
    write_role = Role.ADMIN
    metadata_class = NoFieldsMetadata
    did: str | None = None
    """A write may set this to tell the activity log what it did, or to "" if it changed nothing."""
    subject: activity.Subject | None = None

    @cached_property
    def lot(self) -> Lot:
        if lot := access.lots_of(self.request.user).filter(slug=self.kwargs["slug"]).first():
            return lot
        raise exceptions.NotFound("There is no such lot, or you are not a member of it.")

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if "slug" in self.kwargs:
            self.require(
                self.read_role if request.method in permissions.SAFE_METHODS else self.write_role
            )

    def require(self, role: Role) -> None:
        if self.lot.role < role:  # type: ignore[attr-defined]
            raise exceptions.PermissionDenied(f"This needs the {role.label} role in this lot.")

    def get_queryset(self) -> QuerySet[Any]:
        queryset = super().get_queryset()
        if getattr(self, "swagger_fake_view", False):
            return queryset.none()
        return queryset.filter(**{self.lot_path: self.lot})

    def check_object_permissions(self, request: Request, obj: Any) -> None:
        """Every `get_object` comes through here, before the row is changed."""
        super().check_object_permissions(request, obj)
        if request.method not in permissions.SAFE_METHODS and not self.subject:
            self.subject = activity.Subject(obj)

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        """Records every successful write, so that no view can forget to."""
        is_write = request.method not in permissions.SAFE_METHODS and response.status_code < 400
        if is_write and "lot" in vars(self) and (summary := self._summary(response)):
            token = access.api_token(request.headers.get("Authorization", ""))
            token_name = token.name if token else ""
            activity.record(self.lot, self.user.username, token_name, summary, timezone.now())
        return super().finalize_response(request, response, *args, **kwargs)

    def _summary(self, response: Response) -> str | None:
        if self.did is not None:
            return self.did
        answer: Any = getattr(response, "data", None)
        if not self.subject and isinstance(made := _row_behind(answer), Model):
            self.subject = activity.Subject(made)
        is_json = isinstance(answer, dict) and "json" in self.request.content_type
        sent = self._sent_fields() if is_json else ()
        noun = (
            self.queryset.model._meta.verbose_name if self.queryset is not None else self.basename
        )
        settings = {name: answer[name] for name in sent if name in answer}
        return activity.describe(
            type(self).__name__, self.action, self.subject, str(noun), settings
        )

    def _sent_fields(self) -> list[str]:
        try:
            return list(self.request.data) if isinstance(self.request.data, dict) else []
        except exceptions.APIException:  # The view never read its body.
            return []


def _row_behind(answer: Any) -> Any:
    return getattr(getattr(answer, "serializer", None), "instance", None)


class LotAdminViewSet(LotScopedViewSet):
    read_role = Role.ADMIN


class WholeLotViewSet(LotScopedViewSet):
    """For addresses directly below a lot's own."""

    queryset = Lot.objects.all()
    lookup_field = lookup_url_kwarg = "slug"
    lookup_value_regex = r"[-\w]+"


def validated(kind: type[serializers.Serializer[Any]], data: Any, **context: Any) -> dict[str, Any]:
    serializer = kind(data=data, context=context)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def parsed[Document: BaseModel](kind: type[Document], data: Any) -> Document:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise BadInput(describe_invalid(error)) from None


class InLotField(serializers.PrimaryKeyRelatedField[Any]):
    """The key of something that must belong to the view's lot."""

    def __init__(self, model: type[Model], lot_path: str = "lot", **kwargs: Any) -> None:
        self.lot_path, self.everything = lot_path, model._default_manager.all()
        key = serializers.IntegerField(min_value=1, max_value=2**63 - 1)
        super().__init__(queryset=self.everything, pk_field=key, **kwargs)

    def get_queryset(self) -> QuerySet[Any]:
        return self.everything.filter(**{self.lot_path: self.context["view"].lot})


class KeyedSerializer(serializers.ModelSerializer[Any]):
    key = serializers.IntegerField(source="pk", read_only=True)

    def update(self, instance: Model, validated_data: dict[str, Any]) -> Model:
        """Writes only the fields given: workers write others in the same rows."""
        for name, value in validated_data.items():
            setattr(instance, name, value)
        instance.save(update_fields=list(validated_data))
        return instance

    def unused(self, others: QuerySet[Any], message: str) -> None:
        if others.exclude(pk=getattr(self.instance, "pk", None)).exists():
            raise serializers.ValidationError(message)


class KeyedSchema(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    """Mends two things that the OpenAPI document would say wrongly of rows."""

    target_class, match_subclasses = KeyedSerializer, True

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        schema = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        given_once = getattr(self.target.Meta, "given_once", ())
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if name not in given_once]
        for field in schema.get("properties", {}).values():
            if {} in field.get("oneOf", ()):  # Null would match both "anything" and "null".
                del field["oneOf"]
        return schema


class RoleField(serializers.ChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(choices=Role.labels, **kwargs)

    def to_representation(self, value: Any) -> str:
        return Role(value).label

    def to_internal_value(self, data: Any) -> Any:
        return Role[super().to_internal_value(data).upper()]
