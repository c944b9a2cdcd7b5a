"""How often people may have something sent, so that none can flood an inbox or a receiver."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.exceptions import Throttled

from occupancy.models import Delivery
from occupancy.notices import outbox

_PERIODS = {"minute": timedelta(minutes=1), "day": timedelta(days=1)}


class Rate(NamedTuple):
    event: str
    most: int
    period: str

    def check(self, deliveries: QuerySet[Delivery]) -> None:
        since = timezone.now() - _PERIODS[self.period]
        recent = deliveries.filter(event__startswith=self.event, created_at__gt=since)
        for oldest in recent.values_list("created_at", flat=True)[self.most - 1 : self.most]:
            why = f"At most {self.most} {self.event}s are sent a {self.period}."
            raise Throttled((oldest - since).total_seconds(), why)


TESTS = Rate(outbox.TEST, 5, "minute")
CONFIRMATIONS = Rate(outbox.CONFIRMATION, 5, "day")
INVITATIONS = Rate(outbox.INVITATION, 100, "day")
