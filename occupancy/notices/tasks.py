"""Celery's entry points for the delivery queue."""

from celery import shared_task
from django.utils import timezone

from occupancy.notices.gathering import gather_notices
from occupancy.notices.sending import drain_apart

drain = shared_task(name="delivery.drain")(drain_apart)


@shared_task(name="delivery.gather")
def gather(user_id: int) -> None:
    gather_notices(user_id, timezone.now())
