from datetime import timedelta

import numpy as np

from occupancy.history.forecast import expected_free
from occupancy.history.forecasting import Forecaster
from occupancy.history.rollups import catch_up
from tests.history.conftest import utc
from training.simulated_history import simulate_history

NOW = utc("2026-03-17 08:20")


def test_there_is_no_forecast_from_under_two_weeks_or_from_old_history(past):
    assert expected_free(past.lot, NOW, 3, 4) is None
    simulate_history(past.lot, NOW - timedelta(days=13), NOW)
    assert expected_free(past.lot, NOW, 3, 4) is None
    catch_up(past.lot.pk, later := NOW + timedelta(days=1))
    assert expected_free(past.lot, later, 3, 4)
    assert expected_free(past.lot, NOW + timedelta(weeks=9), 3, 4) is None


def test_it_gives_full_local_hours_within_the_open_slots(past):
    past.move_to("Asia/Kathmandu")
    simulate_history(past.lot, NOW - timedelta(weeks=3), NOW, "offices")
    past.see_all()
    past.lot.slots.filter(name="A1").update(is_closed=True, state="closed")
    hours = expected_free(past.lot, NOW, 5, 24)
    assert [each.at for each in hours] == [
        utc("2026-03-17 09:15") + timedelta(hours=n) for n in range(24)
    ]
    assert all(0 <= each.low <= each.free <= each.high < len(past.keys) for each in hours)
    assert hours[2].free < hours[18].free


def test_an_unusual_day_moves_the_next_hour_but_hardly_tomorrow(past):
    simulate_history(past.lot, NOW - timedelta(weeks=4), NOW, "offices")
    past.see_all()
    full, unknown, empty = (expected_free(past.lot, NOW, n, 24) for n in (0, None, len(past.keys)))
    assert full[0].free < unknown[0].free < empty[0].free
    assert abs(empty[-1].free - full[-1].free) < empty[0].free - full[0].free


def test_the_usual_week_follows_local_clocks_over_a_change(past):
    past.move_to("Europe/Berlin")
    for day in range(1, 29):
        for name in past.keys:
            at = f"2026-03-{day:02}"
            past.write(name, (f"{at} 07:30", "occupied"), (f"{at} 15:30", "free"))
    catch_up(past.lot.pk, now := utc("2026-03-30 04:00"))
    at_7, at_8, at_9 = expected_free(past.lot, now, None, 3)
    assert (at_7.free, at_8.free) == (len(past.keys),) * 2
    assert at_9.free <= 1


def test_an_hour_never_seen_gets_the_widest_range():
    times = np.arange(3 * 672) % 672
    forecaster = Forecaster(np.where(times % 96 < 24, np.nan, 0.25), times)
    assert forecaster.predict(90, 0.25, 98, 8) == (0.25, 0, 1)
    assert np.allclose(forecaster.predict(20, 0.9, 28, 8), 0.25)
