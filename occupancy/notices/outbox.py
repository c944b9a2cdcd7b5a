"""Writes what is to be sent, in the caller's transaction. Nothing here enqueues or connects."""

from collections.abc import Iterable, Sequence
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
_FOLLOWERS = Subscription.followed_lots.through.objects.filter(lot=Argument("lot"))
_LISTENERS = Compiled(
    Webhook.objects.filter(lot=Argument("lot"), is_enabled=True, sends_changes=True)
    .order_by()
    .values_list("pk", "sends_changes")
    .union(_FOLLOWERS.values_list("subscription", Value(False)), all=True)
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
        _post(keys, "slots.changed", lot, at, data)
    if settings.EMAIL_HOST and (keys := [key for key, is_webhook in listeners if not is_webhook]):
        told = [(change.name, change.after) for change in changes]
        _tell(_reachable(lot).filter(pk__in=keys), lot, at, changes=told)


def note_alert(alert: Alert, event: str, shown: dict[str, Any]) -> None:
    """Programs hear of each step in an alert's life, and people only of its opening."""
    lot, at = alert.lot, alert.opened_at if event == OPENED else timezone.now()
    webhooks = Webhook.objects.filter(lot=lot, is_enabled=True, sends_alerts=True)
    _post(webhooks.values_list("pk", flat=True), event, lot, at, {"alert": shown})
    if event == OPENED and settings.EMAIL_HOST:
        chosen = _reachable(lot).filter(Q(has_all_lots=True) | Q(lots=lot)).distinct()
        _tell([each for each in chosen if each.wants(alert.kind)], lot, at, alert=alert)


def queue_email(address: str, subject: str, body: str, event: str, user: User | None) -> None:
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


def _post(webhooks: Iterable[int], event: str, lot: Lot, at: datetime, data: Any) -> None:
    body = _payload(event, lot, at, data)
    Delivery.objects.bulk_create(Delivery(outlet_id=k, event=event, body=body) for k in webhooks)


def _payload(event: str, lot: Lot, at: datetime, data: Any) -> str:
    payload = {"type": event, "timestamp": at, "data": {"lot": lot.slug, **data}}
    return orjson.dumps(payload, option=orjson.OPT_UTC_Z).decode()


def _reachable(lot: Lot) -> QuerySet[Subscription]:
    members = Q(user__in=lot.memberships.values("user")) | Q(user__is_superuser=True)
    return Subscription.objects.filter(members).exclude(pace=Pace.OFF).exclude(user__email="")


def _tell(people: Iterable[Subscription], lot: Lot, at: datetime, **what: Any) -> None:
    Notice.objects.bulk_create(
        Notice(user_id=each.pk, lot=lot, at=at, due_at=at + _GATHERING, **what) for each in people
    )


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
