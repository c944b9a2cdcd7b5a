"""Writes what is to be sent, in the caller's transaction. Nothing here enqueues or connects."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet, Value
from django.utils import timezone

from occupancy import access
from occupancy.compiled import Argument, Compiled
from occupancy.models import (
    Alert,
    Delivery,
    DeliveryStatus,
    Lot,
    Membership,
    Notice,
    Outlet,
    Pace,
    Subscription,
    Webhook,
)
from occupancy.pipeline.changes import Change

OPENED, TEST, NOTICES = "alert.opened", "test", "notices"
INVITATION, CONFIRMATION = "invitation", "confirmation"
# What happens within this of a first notice shares its email.
_GATHERING = timedelta(seconds=5)
_DISCARDED_AT_ONCE = 2000
_LOT = Argument("lot")
_MEMBERS = Membership.objects.filter(lot=_LOT).values("user")
_REACHABLE = (
    Subscription.objects.filter(Q(user__in=_MEMBERS) | Q(user__is_superuser=True))
    .exclude(pace=Pace.OFF)
    .exclude(user__email="")
)
_WEBHOOKS = Webhook.objects.filter(lot=_LOT, is_enabled=True).order_by()
_LISTENERS = Compiled(
    _WEBHOOKS.filter(sends_changes=True)
    .values_list("pk", "sends_changes")
    .union(_REACHABLE.filter(followed_lots=_LOT).values_list("pk", Value(False)), all=True)
)
_ALERTED_WEBHOOKS = Compiled(_WEBHOOKS.filter(sends_alerts=True).values_list("pk"))
_ALERTED_PEOPLE = Compiled(
    _REACHABLE.filter(Q(has_all_lots=True) | Q(lots=_LOT)).distinct().values_list("pk", "kinds")
)


def note_changes(lot: Lot, changes: Sequence[Change], at: datetime) -> None:
    """Called in the transaction that stores the changes. One query when nobody listens."""
    listeners = _LISTENERS.rows(lot=lot.pk)
    if keys := [key for key, is_webhook in listeners if is_webhook]:
        slots = [
            {"id": c.name, "key": c.slot, "state": c.after, "before": c.before, "cause": c.cause}
            for c in changes
        ]
        # The lot's socket gives these changes the next number.
        data = {"seq": lot.seq + 1, "slots": slots}
        _post(keys, "slots.changed", lot, [(at, data)])
    if settings.SMTP_HOST and (keys := [key for key, is_webhook in listeners if not is_webhook]):
        told = [(change.name, change.after) for change in changes]
        Notice.objects.bulk_create(_notice(key, lot, at, changes=told) for key in keys)


def note_alerts(lot: Lot, event: str, alerts: Sequence[tuple[Alert, dict[str, Any]]]) -> None:
    """Programs hear of each step in an alert's life, and people only of its opening."""
    now, is_opened = timezone.now(), event == OPENED
    if keys := [key for (key,) in _ALERTED_WEBHOOKS.rows(lot=lot.pk)]:
        news = [(each.opened_at if is_opened else now, {"alert": shown}) for each, shown in alerts]
        _post(keys, event, lot, news)
    if is_opened and settings.SMTP_HOST:
        Notice.objects.bulk_create(
            _notice(key, lot, alert.opened_at, alert=alert)
            for key, kinds in _ALERTED_PEOPLE.rows(lot=lot.pk)
            for alert, _ in alerts
            if kinds is None or alert.kind in kinds
        )


def queue_email(address: str, subject: str, body: str, event: str, user: User) -> None:
    """`user` finds it among their emails. The body is erased once the delivery ends."""
    mail_outlet().deliveries.create(
        event=event, user=user, address=address, subject=subject, body=body
    )


def queue_test_email(user: User) -> Delivery:
    body = "This is a test. Parkweb can reach you at this address.\n"
    return _queue_test(
        mail_outlet(), user=user, address=user.email, subject="A test from Parkweb", body=body
    )


def queue_test_post(webhook: Webhook) -> Delivery:
    return _queue_test(webhook, body=_payload(TEST, webhook.lot, timezone.now(), {}))


def mail_outlet() -> Outlet:
    return Outlet.objects.get_or_create(is_mail=True)[0]


def resume(outlet: Outlet) -> None:
    """Ends the pause after a failure, for someone who has seen to its cause."""
    Outlet.objects.filter(pk=outlet.pk).update(paused_until=timezone.now())


def finish(
    deliveries: QuerySet[Delivery], status: DeliveryStatus, outcome: str, now: datetime
) -> None:
    waiting = deliveries.filter(finished_at=None)
    Notice.objects.filter(delivery__in=waiting).delete()
    ending = {"status": status, "outcome": outcome, "finished_at": now}
    # An email may hold an invitation's secret link.
    waiting.exclude(address="").update(**ending, body="")
    waiting.update(**ending)


def disable(webhook_id: int, why: str, now: datetime) -> None:
    Webhook.objects.filter(pk=webhook_id).update(is_enabled=False)
    finish(Delivery.objects.filter(outlet=webhook_id), DeliveryStatus.CANCELLED, why, now)


def discard_deliveries_before(when: datetime) -> None:
    """Only those that had finished by then."""
    old = Delivery.objects.filter(finished_at__lt=when).order_by()
    while keys := list(old.values_list("pk", flat=True)[:_DISCARDED_AT_ONCE]):
        old.filter(pk__in=keys).only("pk").delete()


def _queue_test(outlet: Outlet, **fields: Any) -> Delivery:
    """It goes ahead of any backlog, since someone is waiting to see what comes of it."""
    resume(outlet)
    long_ago = timezone.now() - timedelta(days=365)
    return outlet.deliveries.create(event=TEST, due_at=long_ago, **fields)


def _post(webhooks: list[int], event: str, lot: Lot, news: list[tuple[datetime, Any]]) -> None:
    bodies = (_payload(event, lot, at, data) for at, data in news)
    Delivery.objects.bulk_create(
        Delivery(outlet_id=key, event=event, body=body) for body in bodies for key in webhooks
    )


def _payload(event: str, lot: Lot, at: datetime, data: Any) -> str:
    payload = {"type": event, "timestamp": at, "data": {"lot": lot.slug, **data}}
    return orjson.dumps(payload, option=orjson.OPT_UTC_Z).decode()


def _notice(user_id: int, lot: Lot, at: datetime, **what: Any) -> Notice:
    return Notice(user_id=user_id, lot=lot, at=at, due_at=at + _GATHERING, **what)


def wanted_notices(subscription: Subscription) -> Q:
    """Asked again before every attempt, since rights and choices change while notices wait."""
    if subscription.pace == Pace.OFF or not subscription.user.email:
        return Q(pk__in=[])
    alerts = Q(alert__isnull=False)
    if not subscription.has_all_lots:
        alerts &= Q(lot__in=subscription.lots.all())
    if subscription.kinds is not None:
        alerts &= Q(alert__kind__in=subscription.kinds)
    changes = Q(alert=None, lot__in=subscription.followed_lots.all())
    return Q(lot__in=access.lots_of(subscription.user).values("pk")) & (alerts | changes)
