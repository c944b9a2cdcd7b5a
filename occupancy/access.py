"""The one place that says who may do what, for REST, sockets and images alike."""

import hashlib
import secrets

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import F, QuerySet, Value

from occupancy.models import Camera, Lot, Role

Visitor = User | AnonymousUser


def lots_of(user: Visitor) -> QuerySet[Lot]:
    """The lots that `user` belongs to, each annotated with their `role`."""
    if not isinstance(user, User) or not user.is_active:
        return Lot.objects.none().annotate(role=Value(0))
    if user.is_superuser:
        return Lot.objects.annotate(role=Value(Role.ADMIN.value))
    return Lot.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


def role_in(user: Visitor, lot_id: int) -> Role | None:
    role = lots_of(user).filter(pk=lot_id).values_list("role", flat=True).first()  # type: ignore[misc]
    return Role(role) if role else None


def new_token(prefix: str) -> tuple[str, str]:
    """A token to show once, and its digest to store."""
    token = f"{prefix}_{secrets.token_urlsafe(32)}"
    return token, _digest(token)


def user_with_token(authorization: str) -> User | None:
    return User.objects.filter(
        api_tokens__digest=_bearer_digest(authorization), is_active=True
    ).first()


def camera_with_token(authorization: str) -> Camera | None:
    return Camera.objects.filter(token_digest=_bearer_digest(authorization)).first()


def _bearer_digest(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return _digest(token.strip() if scheme.lower() == "bearer" else "")


def _digest(token: str) -> str:
    # Tokens are long and random, so a fast hash is enough.
    return hashlib.sha256(token.encode()).hexdigest()
