"""Writes the email for a bundle of notices, in plain text."""

from collections import defaultdict
from datetime import datetime

from django.conf import settings
from django.db.models import QuerySet

from occupancy.alerts.titles import title_of
from occupancy.models import AlertStatus, Delivery, Lot, Notice, Subscription
from occupancy.notices import outbox
from occupancy.notices.attempts import one_line

_LISTED = 50


def write(delivery: Delivery) -> bool:
    """Fills in the address, subject and body. False when no notice may go any more."""
    if not (subscription := Subscription.objects.filter(pk=delivery.user_id or 0).first()):
        return False
    notices = delivery.notices.filter(outbox.wanted_notices(subscription))
    of_alerts, of_changes = notices.exclude(alert=None), notices.filter(alert=None)
    alerts, updates = _latest(of_alerts), _latest(of_changes)
    if not (alerts or updates):
        return False
    lines: dict[Lot, list[str]] = defaultdict(list)
    for notice in [*alerts, *updates]:
        lines[notice.lot] += _lines_of(notice)
    parts = ["\n".join([one_line(lot.name), *each, *_link(lot)]) for lot, each in lines.items()]
    alert_count = of_alerts.count()
    if more := alert_count - len(alerts):
        parts.append(f"{more} earlier alerts are not listed.")
    if more := of_changes.count() - len(updates):
        parts.append(f"{more} earlier updates of states are not listed.")
    where = (
        f"{settings.SITE_URL}/notifications/" if settings.SITE_URL else "Notifications in Parkweb"
    )
    parts.append(f"Times are each lot's own. To change what you are sent, open {where}")
    delivery.address, delivery.body = subscription.user.email, "\n\n".join(parts) + "\n"
    delivery.subject = one_line(_subject(notices, alerts, alert_count))
    row = Delivery.objects.filter(pk=delivery.pk)
    row.update(address=delivery.address, subject=delivery.subject)
    return True


def _latest(notices: QuerySet[Notice]) -> list[Notice]:
    whole = notices.select_related("lot", "alert__camera").prefetch_related("alert__slots")
    return list(whole.order_by("-at", "-pk")[:_LISTED])[::-1]


def _subject(notices: QuerySet[Notice], alerts: list[Notice], alert_count: int) -> str:
    lots = notices.values("lot").distinct().count()
    place = notices[0].lot.name if lots == 1 else f"{lots} lots"
    titles = {title_of(notice.alert) for notice in alerts if notice.alert}
    if len(titles) == 1 and alert_count <= lots:
        return f"{place}: {titles.pop()}"
    return f"{place}: {alert_count} alerts" if alerts else f"{place}: slots changed"


def _lines_of(notice: Notice) -> list[str]:
    lot, alert = notice.lot, notice.alert
    if not alert:
        states = ", ".join(f"{name} {state}" for name, state in notice.changes[:10])
        more = f", and {len(notice.changes) - 10} more" if len(notice.changes) > 10 else ""
        return [f"- {_clock(notice.at, lot)}  {one_line(states)}{more}"]
    line = f"- {_clock(notice.at, lot)}  {one_line(title_of(alert))}"
    if alert.closed_at:
        line += f", ended {_clock(alert.closed_at, lot)}"
    elif alert.status != AlertStatus.NEW:
        line += f", {alert.status}"
    detail = alert.details.get("detail")
    return [line, f"  {one_line(detail)}"] if detail else [line]


def _link(lot: Lot) -> list[str]:
    return [f"{settings.SITE_URL}/lots/{lot.slug}/alerts/"] if settings.SITE_URL else []


def _clock(at: datetime, lot: Lot) -> str:
    return f"{at.astimezone(lot.zone):%a %d %b %H:%M}"
