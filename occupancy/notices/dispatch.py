"""The scheduler's part. It only leases: a task that the broker loses is queued again."""

from datetime import datetime, timedelta

from celery import current_app
from django.db.models import Exists, OuterRef

from occupancy.models import Delivery, Notice, Outlet

_QUEUED = timedelta(seconds=10)
_AT_ONCE = 50


def dispatch_deliveries(now: datetime) -> None:
    lease_end = now + _QUEUED
    free = Outlet.objects.filter(leased_until__lte=now, paused_until__lte=now)
    has_work = Exists(Delivery.objects.waiting().filter(outlet=OuterRef("pk"), due_at__lte=now))
    longest_idle = free.filter(has_work).order_by("leased_until").values_list("pk", flat=True)
    for key in list(longest_idle[:_AT_ONCE]):
        if free.filter(pk=key).update(leased_until=lease_end):
            current_app.send_task("delivery.drain", (key, lease_end), expires=lease_end)

    due = Notice.objects.filter(delivery=None, due_at__lte=now)
    for key in list(due.values_list("user", flat=True).distinct()[:_AT_ONCE]):
        if due.filter(user=key).update(due_at=lease_end):
            current_app.send_task("delivery.gather", (key,), expires=lease_end)
