"""Fills a running site's database with public lots, as if each one's camera had just been read."""

import os
import random
import sys
from datetime import timedelta

import django
from django.db import connection, transaction
from django.utils import timezone

SLOTS = 40
# About 50 km each way.
LATITUDES, LONGITUDES = (48.625, 49.075), (2.01, 2.69)


@transaction.atomic
def fill(count: int) -> None:
    from occupancy.models import Camera, Level, Listing, Lot, Slot, Viewpoint

    rng, now = random.Random(0), timezone.now()
    lots = Lot.objects.bulk_create(
        Lot(slug=f"many-{n}", name=f"Lot {n}", is_public=True, time_zone="Europe/Paris")
        for n in range(count)
    )
    Listing.objects.bulk_create(
        Listing(
            lot=lot,
            latitude=rng.uniform(*LATITUDES),
            longitude=rng.uniform(*LONGITUDES),
            address=f"{lot.pk} Rue de Rivoli, Paris",
            price="€2 an hour",
            opening_hours=[
                {"days": list(range(7)), "start": f"{hour:02}:00", "end": f"{hour - 2:02}:00"}
                for hour in [rng.randrange(2, 24)]
            ],
        )
        for lot in lots
    )
    levels = Level.objects.bulk_create(Level(lot=lot, name="Ground") for lot in lots)
    cameras = Camera.objects.bulk_create(Camera(lot=lot, interval_s=3600) for lot in lots)
    slots = Slot.objects.bulk_create(
        Slot(
            lot_id=level.lot_id,
            level_id=level.pk,
            name=f"A{n}",
            kind="ev" if n < 2 else "standard",
            state="free" if rng.random() < 0.3 else "occupied",
        )
        for level in levels
        for n in range(SLOTS)
    )
    Viewpoint.objects.bulk_create(
        Viewpoint(
            camera=camera,
            readings={s.pk: (s.state != "free", 1) for s in slots[n * SLOTS : (n + 1) * SLOTS]},
            read_at=now,
            fresh_until=now + timedelta(hours=3),
        )
        for n, camera in enumerate(cameras)
    )
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO occupancy_slotview (viewpoint_id, slot_id, outline)
            SELECT v.id, s.id, '[[0, 0], [1, 0], [0, 1]]' FROM occupancy_slot s
            JOIN occupancy_camera c ON c.lot_id = s.lot_id
            JOIN occupancy_viewpoint v ON v.camera_id = c.id WHERE s.lot_id >= %s""",
            [lots[0].pk],
        )
        cursor.execute("ANALYZE")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "parkweb.settings"
    django.setup()
    fill(int(sys.argv[1]))
