"""Fills a running site's database with public lots, as if each one's camera had just been read."""

import os
import random
import sys
from collections import defaultdict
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
    Slot.objects.bulk_create(
        Slot(lot=lots[0], level=levels[0], name=f"A{n}", kind="ev" if n < 2 else "standard")
        for n in range(SLOTS)
    )
    # The first lot's slots are copied in SQL, which is ten times quicker than through the ORM.
    fields = (field.column for field in Slot._meta.concrete_fields if not field.primary_key)
    state = "CASE WHEN (s.id * 7 + l.id * 13) %% 10 < 3 THEN 'free' ELSE 'occupied' END"
    values = {f'"{name}"': f's."{name}"' for name in fields}
    values |= {'"lot_id"': "l.lot_id", '"level_id"': "l.id", '"state"': state}
    with connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO occupancy_slot ({", ".join(values)}) SELECT {", ".join(values.values())}
            FROM occupancy_level l, occupancy_slot s WHERE l.id > %s AND s.lot_id = %s
            ORDER BY l.id, s.id""",
            [levels[0].pk, lots[0].pk],
        )
    readings: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
    for lot_id, key, state in Slot.objects.values_list("lot", "pk", "state"):
        readings[lot_id][key] = float(state != "free"), 1
    Viewpoint.objects.bulk_create(
        Viewpoint(
            camera=camera,
            readings=readings[camera.lot_id],
            read_at=now,
            fresh_until=now + timedelta(hours=3),
        )
        for camera in cameras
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
