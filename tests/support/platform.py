"""A lot in the test database, whose pipeline the test steps through on its own clock."""

from datetime import timedelta

from django.utils import timezone

from occupancy import editing
from occupancy.availability import live_slots
from occupancy.models import Lot
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import receive_frame
from occupancy.vision.layout import parse_layout
from tests.support import lot as scene


class Installed:
    def __init__(self, slug):
        self.start = timezone.now()
        self.lot = Lot.objects.create(slug=slug, name=slug.title())
        self.api = f"/api/v1/manage/lots/{slug}"
        self.camera = self.add_camera("Gate")
        self.viewpoint = self.camera.viewpoints.get()

    def add_camera(self, name, layout=None, **fields):
        camera = editing.add_camera(self.lot, name=name, **fields)
        editing.apply_layout(camera.viewpoints.get(), parse_layout(layout or scene.layout()))
        return camera

    def at(self, seconds):
        return self.start + timedelta(seconds=seconds)

    def show(self, frame, seconds=0, camera=None):
        camera = camera or self.camera
        receive_frame(camera, frame, self.at(seconds))
        analyse_frame(camera.viewpoints.get().pk)
        camera.refresh_from_db()

    def states(self, seconds=0):
        return {slot.name: slot.state for slot in live_slots(self.lot.pk, self.at(seconds))}

    def slot(self, name):
        return self.lot.slots.get(name=name, archived_at=None)

    def history(self, name):
        return list(self.slot(name).changes.order_by("at", "pk").values_list("state", "cause"))
