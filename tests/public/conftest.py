from datetime import timedelta

import pytest
from django.utils import timezone

from occupancy.models import Listing
from occupancy.public import tallies
from tests.support import lot


@pytest.fixture
def public(installed):
    """Has 7 free slots of 12, in Paris."""
    tallies.forget()  # Each test's database uses the same keys again.
    installed.lot.is_public = True
    installed.lot.save()
    Listing.objects.create(lot=installed.lot, latitude=48.85, longitude=2.35)
    installed.show(lot.frame())
    return installed


def hours_from_now(start, end):
    """Daily opening hours of a lot in UTC."""
    clocks = (f"{timezone.now() + timedelta(hours=hours):%H:%M}" for hours in (start, end))
    return [{"days": list(range(7)), **dict(zip(("start", "end"), clocks, strict=True))}]
