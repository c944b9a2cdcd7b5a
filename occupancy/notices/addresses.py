"""A person's new address counts only once they have opened the link that was sent to it.

Until then it is kept only in that email's delivery.
"""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from occupancy.notices import outbox, rates
from occupancy.vision.errors import BadInput

_VALID_FOR = timedelta(days=7)


def change(user: User, address: str, page: str) -> None:
    """`page` is where the link leads. Whoever runs the site is taken at their word."""
    if address in ("", user.email) or user.is_superuser or not settings.SMTP_HOST:
        _adopt(user, address)
        return
    rates.CONFIRMATIONS.check(user.deliveries.all())
    body = (
        f"{user.username} asks Parkweb to send parking alerts to this address. "
        "If that is you, open this link within a week:\n\n"
        f"{page}?confirmation={_code(user, address)}\n\n"
        "Otherwise do nothing, and none will come.\n"
    )
    outbox.queue_email(address, "Confirm your address for Parkweb", body, outbox.CONFIRMATION, user)


def unconfirmed(user: User) -> str:
    recent = user.deliveries.filter(created_at__gt=timezone.now() - _VALID_FOR)
    return recent.filter(event=outbox.CONFIRMATION).values_list("address", flat=True).first() or ""


def confirm(user: User, code: str) -> None:
    """A link that is opened twice does no harm."""
    if constant_time_compare(code, _code(user, user.email)):
        return
    if not constant_time_compare(code, _code(user, address := unconfirmed(user))):
        raise BadInput("that link has expired or is another account's; save your address again")
    _adopt(user, address)


def _adopt(user: User, address: str) -> None:
    # They stay in the log, where they count towards the rate.
    user.deliveries.filter(event=outbox.CONFIRMATION).update(event=f"{outbox.CONFIRMATION}.past")
    user.email = address
    user.save(update_fields=["email"])


def _code(user: User, address: str) -> str:
    return salted_hmac("address", f"{user.pk} {address}", algorithm="sha256").hexdigest()[:32]
