"""Times the reports on a year of simulated history, and scores the forecast on simulated weeks."""

import os
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from unittest.mock import patch

import django
import numpy as np
from django.core.management import call_command

from benchmarks.common import Stopwatch, print_table
from tests.support.processes import postgresql, redis
from training.simulator.weeks import CUSTOMS

if TYPE_CHECKING:
    from occupancy.models import Lot

Changes = list[tuple[int, int, str]]

# Work on the forecast with other seeds, so that these weeks stay unseen.
_HELD_OUT_SEED = 100
_FORECAST_SLOTS, _KNOWN_WEEKS, _SCORED_WEEKS = 100, 4, 4
_ROWS_AT_ONCE = 5000


def simulated_lot(
    slots: int, days: int, now: datetime, custom: str, seed: int
) -> tuple[Lot, Changes]:
    from django.db import connection, transaction

    from occupancy.models import Lot, Slot
    from training.simulated_history import simulated_changes

    lot = Lot.objects.create(slug=f"{custom}-{slots}", name=custom)
    level = lot.first_level()
    made = Slot.objects.bulk_create(
        Slot(lot=lot, level=level, name=str(number), state="free") for number in range(slots)
    )
    changes = simulated_changes([s.pk for s in made], now - timedelta(days), now, custom, seed)
    # Millions of model instances would take longer than all that is measured.
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA cache_size = -500000")
        for first in range(0, len(changes), _ROWS_AT_ONCE):
            some = changes[first : first + _ROWS_AT_ONCE]
            times = np.array([second for second, _, _ in some], "datetime64[s]").astype(str)
            rows = (
                f"({slot}, '{at.replace('T', ' ')}', '{state}', 'reading')"
                for at, (_, slot, state) in zip(times.tolist(), some, strict=True)
            )
            columns = "occupancy_statechange (slot_id, at, state, cause)"
            cursor.execute(f"INSERT INTO {columns} VALUES {','.join(rows)}")
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")
    connection.close()
    return lot, changes


def report_times(slots: int, days: int) -> Iterator[tuple[str, object, object]]:
    from django.contrib.auth.models import User
    from django.db.models import Sum
    from django.db.models.functions import Length
    from django.test import Client

    from occupancy.history.forecast import expected_free
    from occupancy.history.rollups import catch_up

    # Just before midnight, when the most is not rolled up yet.
    now = datetime(2026, 11, 14, 23, 59, tzinfo=UTC)
    lot, changes = simulated_lot(slots, days, now, "shops", 0)
    lot.time_zone = "America/St_Johns"
    lot.save()
    count = len(changes)
    del changes
    started = time.perf_counter()
    catch_up(lot.pk, now)
    day_ms = 1000 * (time.perf_counter() - started) / days
    fields = ("by_quarter", "by_slot", "closing", "by_slot_and_quarter")
    size = sum(lot.rollups.aggregate(**{f"{f}_": Sum(Length(f)) for f in fields}).values())
    yield f"Roll up a day ({count:,} changes in all, {size / 1e6:.0f} MB)", day_ms, ""

    client = Client(headers={"Host": "localhost"})
    client.get("/healthz")  # The first request of all imports the views.
    period = f"first_day={now.date() - timedelta(days - 1)}&last_day={now.date()}"
    addresses = {
        "Occupancy by day": f"occupancy/?{period}",
        "Occupancy by hour": f"occupancy/?{period}&step=hour",
        "Heat map": f"heat-map/?{period}",
        "Turnover and dwell time": f"dwell/?{period}",
        "Use of each slot": f"slots/?{period}",
        "CSV of occupancy by hour": f"export/?{period}&report=occupancy&step=hour",
        "CSV of slots": f"export/?{period}&report=slots",
        "Replay of a day": f"replay/?day={now.date() - timedelta(7)}",
    }
    with patch("django.utils.timezone.now", lambda: now):
        client.force_login(User.objects.create_superuser("benchmark"))
        for name, address in addresses.items():
            watch = Stopwatch()
            for _ in range(7):
                with watch:
                    response = client.get(f"/api/v1/manage/lots/{lot.slug}/history/{address}")
                assert response.status_code == 200, response.content
            yield name, watch.median_ms, max(watch.ms)
    watch = Stopwatch()
    for _ in range(7):
        with watch:
            assert expected_free(lot, now, slots // 2, 24)
    yield "Forecast of 24 hours", watch.median_ms, max(watch.ms)


def forecast_scores(custom: str, seed: int) -> tuple[object, ...]:
    """Each from the days before it, against the simulation's true count."""
    from occupancy.history.forecast import expected_free
    from occupancy.history.rollups import catch_up

    end = datetime(2026, 11, 2, tzinfo=UTC)
    days = 7 * (_KNOWN_WEEKS + _SCORED_WEEKS)
    lot, changes = simulated_lot(_FORECAST_SLOTS, days, end, custom, seed)
    catch_up(lot.pk, end)
    seconds = np.array([second for second, _, _ in changes])
    frees = np.cumsum([1 if state == "free" else -1 for _, _, state in changes])

    def free_at(at: datetime) -> int:
        return int(frees[seconds.searchsorted(at.timestamp()) - 1])

    cases = []
    # Five hours apart, so that every hour of the day has its turn.
    for hours_before in range(3, _SCORED_WEEKS * 7 * 24, 5):
        now = end - timedelta(hours=hours_before)
        informed, blind = (expected_free(lot, now, free, 2) for free in (free_at(now), None))
        assert informed and blind
        at, free, low, high = informed[-1]
        assert at == now + timedelta(hours=2)
        cases.append((free_at(at), free_at(now), blind[-1].free, free, low, high))
    truth, *guesses, lows, highs = np.array(cases).T
    covered = np.mean((lows <= truth) & (truth <= highs))
    errors = (float(np.abs(guess - truth).mean()) for guess in guesses)
    return custom, len(cases), *errors, f"{covered:.0%}", float(np.mean(highs - lows))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=1000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--postgresql", action="store_true", help="instead of SQLite")
    parser.add_argument("--only", choices=("reports", "forecast"))
    options = parser.parse_args()
    with ExitStack() as stack:
        os.environ["PARKWEB_DATA_DIR"] = stack.enter_context(TemporaryDirectory())
        os.environ["DJANGO_SETTINGS_MODULE"] = "parkweb.settings"
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        if options.postgresql:
            os.environ["DATABASE_URL"] = stack.enter_context(postgresql())
            os.environ["REDIS_URL"] = stack.enter_context(
                redis(Path(os.environ["PARKWEB_DATA_DIR"]))
            )
        django.setup()
        call_command("migrate", verbosity=0)
        if options.only != "forecast":
            head = (f"{options.slots:,} slots, {options.days} days", "Median ms", "Slowest")
            print_table(head, report_times(options.slots, options.days))
        if options.only != "reports":
            guesses = ("Error of same as now", "Of the usual week", "Of the forecast")
            print_table(
                ("Two hours ahead, 100 slots", "Cases", *guesses, "In the 80% range", "Its width"),
                (forecast_scores(name, _HELD_OUT_SEED + n) for n, name in enumerate(CUSTOMS)),
            )


if __name__ == "__main__":
    main()
