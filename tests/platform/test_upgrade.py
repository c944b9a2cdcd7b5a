from datetime import timedelta

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from occupancy import editing
from occupancy.availability import live_slots
from occupancy.models import Lot, Viewpoint
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import receive_frame
from tests.support import lot as scene

FIRST_RELEASE = [("occupancy", "0001_initial"), ("training", "0001_initial")]


def test_a_first_release_database_keeps_its_lot_and_reads_on(transactional_db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    old = MigrationExecutor(connection).migrate(FIRST_RELEASE).apps

    def create(model, **fields):
        return old.get_model("occupancy", model).objects.create(**fields)

    lot = create("Lot", slug="old", name="Old", debounce_s=0)
    level, camera = create("Level", lot=lot, name="Ground"), create("Camera", lot=lot, name="Gate")
    viewpoint = create("Viewpoint", camera=camera, revision=1, ground={"slot_width_m": 2.6})
    for each in scene.layout()["slots"]:
        slot = create("Slot", lot=lot, level=level, name=each["id"])
        create("SlotView", viewpoint=viewpoint, slot=slot, outline=each["polygon"])
        create("StateChange", slot=slot, state="free", cause="reading", at=timezone.now())

    call_command("migrate", verbosity=0)
    viewpoint, now = Viewpoint.objects.get(), timezone.now() + timedelta(seconds=1)
    assert editing.layout_of(viewpoint) == scene.layout() | {"slot_width_m": 2.6}
    receive_frame(viewpoint.camera, scene.frame(), now)
    analyse_frame(viewpoint.pk)
    slots = live_slots(Lot.objects.get().pk, now)
    assert {slot.name: slot.state for slot in slots} == scene.states()
    assert viewpoint.camera.lot.slots.get(name="A1").changes.count() == 2
