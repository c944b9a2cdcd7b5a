import pytest

from occupancy import editing
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import receive_frame
from occupancy.vision.layout import parse_layout
from tests.cameras.pictures import alerts, flat, moved, other_scene
from tests.cameras.test_drift import OTHERS, accept, propose
from tests.cameras.test_masks import CORNER, hides_the_corner, shown
from tests.support import lot

# The second preset overlaps the first, and sees the same cars under other names.
PAN = 0.1


def panned(occupied=lot.SOME):
    return moved(lot.frame(occupied), down=PAN * lot.HEIGHT / lot.WIDTH)


class Tour:
    def __init__(self, installed, admin):
        self.installed, self.first = installed, installed.viewpoint
        installed.camera.interval_s, installed.camera.tour_s = 5, 60
        installed.camera.save()
        self.second = installed.camera.viewpoints.create(name="Far")
        self.show(lot.frame(), 0)
        self.show(panned(), 5)
        accept(admin, installed, propose(admin, installed, self.second.pk), self.second.pk)
        outlines = zip(lot.NAMES, lot.OUTLINES.polygons, strict=True)
        slots = [{"id": f"far {name}", "polygon": p + (0, PAN)} for name, p in outlines]
        editing.apply_layout(self.second, parse_layout({"slots": slots}))

    def show(self, frame, second):
        receive_frame(self.installed.camera, frame, self.installed.at(second))
        for viewpoint in (self.first, self.second):
            analyse_frame(viewpoint.pk)

    def states(self, second):
        states = self.installed.states(second)
        return [{name: states[f"{view}{name}"] for name in lot.NAMES} for view in ("", "far ")]


@pytest.fixture
def tour(installed, admin):
    installed.lot.debounce_s = 0
    installed.lot.save()
    return Tour(installed, admin)


def test_each_frame_goes_to_its_view_and_those_between_presets_to_none(tour):
    for start in range(10, 400, 60):
        tour.show(panned(OTHERS), start)
        tour.show(other_scene(start), start + 10)
        tour.show(moved(lot.frame(seed=start), right=0.01), start + 20)
        tour.show(flat(128), start + 30)
        assert tour.states(start + 55) == [lot.states(), lot.states(OTHERS)]
        tour.show(moved(panned(OTHERS), right=start / 40_000), start + 56)
    assert alerts() == []


def test_a_preset_that_has_moved_is_reported_while_the_other_is_read(tour, installed, admin):
    astray = moved(panned(), right=0.09)
    for start in range(10, 300, 60):
        tour.show(lot.frame(seed=start), start)
        tour.show(astray, start + 30)
    assert alerts() == [("camera_moved", True)]
    assert tour.states(290) == [lot.states(), dict.fromkeys(lot.NAMES, "unknown")]
    accept(admin, installed, propose(admin, installed, tour.second.pk), tour.second.pk)
    tour.show(astray, 300)
    assert (alerts(), tour.states(300)) == ([("camera_moved", False)], [lot.states()] * 2)


def test_a_frame_that_fits_no_view_gets_every_views_masks(tour, installed, admin):
    admin.patch(f"{installed.api}/viewpoints/{tour.second.pk}/", {"masks": [CORNER]}, format="json")
    installed.viewpoint = installed.camera.viewpoints.create(name="New")
    tour.show(other_scene(), 10)
    assert hides_the_corner(shown(admin, installed))
