"""Decides when a person's notices go, and bundles them into one email."""

from datetime import UTC, datetime, time, timedelta

from django.db import transaction
from django.db.models import Max, Min, QuerySet

from occupancy import schedules
from occupancy.alerts.outages import working_cameras
from occupancy.models import Alert, AlertKind, Notice, Pace, Subscription
from occupancy.notices import outbox

_SHORTEST_GAP = timedelta(minutes=1)
_WHILE_IN_DOUBT, _WHILE_DOWN = timedelta(seconds=5), timedelta(minutes=1)
_LONGEST_DOUBT = timedelta(minutes=15)
_RECOVERY = timedelta(minutes=5)


@transaction.atomic
def gather_notices(user_id: int, now: datetime) -> None:
    waiting = Notice.objects.filter(user=user_id, delivery=None)
    if not (subscription := Subscription.objects.select_for_update().filter(pk=user_id).first()):
        waiting.delete()
        return
    waiting.exclude(pk__in=waiting.filter(outbox.wanted_notices(subscription))).delete()
    oldest, last = waiting.aggregate(oldest=Min("at"), last=Max("pk")).values()
    if not oldest:
        return
    waiting = waiting.filter(pk__lte=last)  # Those that come meanwhile have their own turn.
    if (release := _release_at(subscription, oldest, now)) > now:
        waiting.exclude(due_at=release).update(due_at=release)
        return
    held = _sift_offline_cameras(waiting, subscription, now)
    for wait in set(held.values()):
        waiting.filter(pk__in=[key for key in held if held[key] == wait]).update(due_at=now + wait)
    if (ready := waiting.exclude(pk__in=held)).exists():
        delivery = outbox.mail_outlet().deliveries.create(
            event=outbox.NOTICES,
            user_id=user_id,
            address=subscription.user.email,
            created_at=now,
            due_at=now,
        )
        ready.update(delivery=delivery)
        Subscription.objects.filter(pk=user_id).update(mailed_at=now)


def _release_at(subscription: Subscription, oldest: datetime, now: datetime) -> datetime:
    if subscription.pace == Pace.DIGEST:
        since = max(oldest, subscription.mailed_at or oldest)
        today, clock = since.astimezone(subscription.zone).date(), subscription.digest_at
        days = today, today + timedelta(days=1)
        local = (datetime.combine(d, time.fromisoformat(clock), subscription.zone) for d in days)
        return next(at for each in local if (at := each.astimezone(UTC)) > since)
    release = max(now, subscription.mailed_at + _SHORTEST_GAP) if subscription.mailed_at else now
    shown = release.astimezone(subscription.zone)
    if schedules.is_active(subscription.quiet_hours, shown):
        return schedules.next_change(subscription.quiet_hours, shown) or now + timedelta(days=1)
    return release


def _sift_offline_cameras(
    waiting: QuerySet[Notice], subscription: Subscription, now: datetime
) -> dict[int, timedelta]:
    """Drops those that a site's outage explains, and gives a wait for those that it may.

    A site's cameras go offline one by one, as each misses its frames.
    """
    held = {}
    for notice in waiting.filter(alert__kind=AlertKind.CAMERA_OFFLINE).select_related("alert"):
        alert = notice.alert
        assert alert
        outages = Alert.objects.filter(lot=alert.lot_id, kind=AlertKind.SITE_DOWN)
        outage = (
            outages.filter(opened_at__lte=alert.closed_at or now)
            .exclude(closed_at__lt=alert.opened_at)
            .first()
        )
        if not outage:
            if _may_be_an_outage(alert, now):
                held[notice.pk] = _WHILE_IN_DOUBT
        elif subscription.wants(AlertKind.SITE_DOWN):
            if alert.closed_at:
                notice.delete()
            elif now < (outage.closed_at or now) + _RECOVERY:
                held[notice.pk] = _WHILE_DOWN  # It is news only if the others return without it.
    return held


def _may_be_an_outage(alert: Alert, now: datetime) -> bool:
    """The lot has other cameras, and none has been heard since this one went offline."""
    if alert.closed_at or now - alert.opened_at >= _LONGEST_DOUBT:
        return False
    others = working_cameras().filter(lot=alert.lot_id).exclude(pk=alert.camera_id or 0)
    return others.exists() and not others.filter(viewpoints__read_at__gt=alert.opened_at).exists()
