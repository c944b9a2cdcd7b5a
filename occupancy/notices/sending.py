"""Works through an outlet's deliveries. Each claim is a lease, so a killed worker loses none."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.utils import timezone

from occupancy.fetching.outcomes import pause_after
from occupancy.models import Delivery, DeliveryStatus, Outlet, Webhook
from occupancy.notices import letters, mail, outbox, webhooks
from occupancy.notices.attempts import DEADLINE_S, Outcome, Verdict

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=DEADLINE_S + 10)
RETRIES = [timedelta(seconds=s) for s in (5, 30, 300, 1800)] + [
    timedelta(hours=h) for h in (2, 5, 10, 24)
]
_LIFETIME = timedelta(days=3)
_connections = threading.BoundedSemaphore(4)

Clock = Callable[[], datetime]


def drain_apart(outlet_id: int, lease_end: datetime) -> None:
    """In a thread of its own, so that any number of dead receivers leave the worker's free."""
    threading.Thread(target=Drain(outlet_id, lease_end).run, daemon=True).start()


@contextmanager
def _database() -> Iterator[None]:
    """A thread that waits for a receiver holds no connection to the database."""
    with _connections:
        try:
            yield
        finally:
            if not connection.in_atomic_block:
                connection.close()


@dataclass
class Drain:
    outlet_id: int
    lease_end: datetime
    """Also the proof that the outlet is still this drain's."""
    clock: Clock = timezone.now

    def run(self) -> None:
        try:
            with _database():
                claimed = self.claim()
            while claimed:
                outcome = _attempt(*claimed)
                with _database():
                    self._record(claimed[0], outcome)
                    claimed = self.claim()
        except Exception:
            logger.exception("Deliveries to outlet %d stopped", self.outlet_id)

    def claim(self) -> tuple[Delivery, Webhook | None] | None:
        """The next delivery to attempt. With none, it gives the outlet back."""
        while self._renew(self.clock() + LEASE):
            now = self.clock()
            waiting = Delivery.objects.waiting().filter(outlet=self.outlet_id)
            due = waiting.filter(due_at__lte=now, outlet__paused_until__lte=now)
            if not (delivery := due.order_by("due_at", "pk").first()):
                self._renew(now)
                break
            delivery.attempts += 1
            if not due.filter(pk=delivery.pk, attempts=delivery.attempts - 1).update(
                attempts=delivery.attempts, due_at=self.lease_end
            ):
                continue
            webhook = Webhook.objects.filter(pk=self.outlet_id).first()
            if _is_still_wanted(delivery, webhook, now):
                return delivery, webhook
        return None

    def _renew(self, lease_end: datetime) -> bool:
        held = Outlet.objects.filter(pk=self.outlet_id, leased_until=self.lease_end)
        self.lease_end = lease_end
        return bool(held.update(leased_until=lease_end))

    @transaction.atomic
    def _record(self, delivery: Delivery, outcome: Outcome) -> None:
        now, text = self.clock(), f"{outcome.text[:1].upper()}{outcome.text[1:]}"
        outlets = Outlet.objects.filter(pk=self.outlet_id)
        if not (outlet := outlets.select_for_update(no_key=True).first()):
            return
        row = Delivery.objects.filter(pk=delivery.pk)
        if outcome.verdict == Verdict.TROUBLED:
            pause = timedelta(seconds=max(pause_after(outlet.failures + 1), outcome.wait_s))
            outlets.update(failures=outlet.failures + 1, paused_until=now + pause)
            # A dead outlet gets too few attempts for its backlog ever to use them up.
            old = outlet.deliveries.filter(created_at__lt=now - _LIFETIME)
            outbox.finish(old, DeliveryStatus.FAILED, f"Given up after three days. {text}", now)
        elif outlet.failures:
            outlets.update(failures=0)
        if outcome.verdict != Verdict.DELIVERED:
            row = row.filter(attempts=delivery.attempts)  # A later claim has the last word.
        row.update(log=[*delivery.log, {"at": now.isoformat(), "outcome": text}])
        may_retry = delivery.attempts <= len(RETRIES) and delivery.event != outbox.TEST
        if outcome.verdict in (Verdict.TROUBLED, Verdict.DEFERRED) and may_retry:
            row.waiting().update(outcome=text, due_at=now + RETRIES[delivery.attempts - 1])
        elif outcome.verdict == Verdict.DELIVERED:
            outbox.finish(row, DeliveryStatus.DELIVERED, text, now)
        else:
            outbox.finish(row, DeliveryStatus.FAILED, text, now)
            if outlet.is_mail:
                logger.warning("Email %d was not delivered. %s", delivery.pk, text)
        if outcome.verdict == Verdict.GONE:
            outbox.disable(outlet.pk, text, now)


def _is_still_wanted(delivery: Delivery, webhook: Webhook | None, now: datetime) -> bool:
    """Ends the delivery if not. An email of notices is written now, from those that may go."""
    row = Delivery.objects.filter(pk=delivery.pk)
    if webhook and not webhook.is_enabled and delivery.event != outbox.TEST:
        why = "The webhook was turned off"
    elif delivery.event == outbox.NOTICES and not letters.write(delivery):
        why = "Nothing in it may go to this person any more"
    else:
        return True
    outbox.finish(row, DeliveryStatus.CANCELLED, why, now)
    return False


def _attempt(delivery: Delivery, webhook: Webhook | None) -> Outcome:
    try:
        return webhooks.post(webhook, delivery) if webhook else mail.send(delivery)
    except Exception:
        logger.exception("Delivery %d failed", delivery.pk)
        return Outcome(Verdict.TROUBLED, "it could not be sent; the server's log has the cause")
