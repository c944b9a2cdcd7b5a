"""The one place that says who may do what, for REST, sockets and images alike."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import F, Q, QuerySet, Value
from django.utils import timezone

from occupancy.live import messages
from occupancy.models import ApiToken, Lot, Role

Visitor = User | AnonymousUser
_USE_NOTED_EVERY = timedelta(minutes=5)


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


def recheck_sockets(user: Visitor) -> None:
    """After one of the user's ways of signing in has ended, so that its sockets close at once."""
    if isinstance(user, User):
        lots = (
            Lot.objects.all() if user.is_superuser else Lot.objects.filter(memberships__user=user)
        )
        for key in lots.values_list("pk", flat=True):
            messages.send_members_changed(key)


def new_token(prefix: str) -> tuple[str, str]:
    """A token to show once, and its digest to store."""
    token = f"{prefix}_{secrets.token_urlsafe(32)}"
    return token, digest_of(token)


def api_token(authorization: str) -> ApiToken | None:
    tokens = ApiToken.objects.filter(digest=bearer_digest(authorization), user__is_active=True)
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    return tokens.filter(unexpired).select_related("user").first()


def user_with_token(authorization: str) -> User | None:
    if not (token := api_token(authorization)):
        return None
    now = timezone.now()
    if not token.last_used_at or now - token.last_used_at > _USE_NOTED_EVERY:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


def bearer_digest(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return digest_of(token.strip() if scheme.lower() == "bearer" else "")


def digest_of(token: str) -> str:
    # Tokens are long and random, so a fast hash is enough.
    return hashlib.sha256(token.encode()).hexdigest()
