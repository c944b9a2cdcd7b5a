import json
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.utils import timezone

from occupancy import metrics
from occupancy.live import messages
from occupancy.models import Alert, AuditSample, Lot, Role, Viewpoint, ViewSurvey
from occupancy.pipeline import realignment
from occupancy.pipeline.states import record_readings
from occupancy.vehicles.surveying import survey_viewpoint
from occupancy.vision import surveying
from occupancy.vision.frames import decode_frame
from occupancy.vision.motion import STILL
from tests.cameras.pictures import moved
from tests.support import lot
from tests.support.vehicles import (
    OPPOSITE,
    ExactReader,
    car,
    frame_of,
    layout_of,
    show,
    sightings_of,
)
from training.labels.masking import mask_collected_frames

PARKED = [car("A1", seed=1), car("B5", seed=2)]
STRADDLING = [*PARKED, car("A3", east=1.2)]
OVER_LINE = [*PARKED, car("A6", east=1.0)]
IN_THE_AISLE = [car("A6", north=5.5)]
CORRECTED = [*PARKED, car("A6")]


@pytest.fixture(autouse=True)
def watched(installed, settings):
    settings.VEHICLE_READER = "tests.support.vehicles.ExactReader"
    settings.FRAME_OBSERVERS = ["occupancy.vehicles.pacing.observe"]
    Lot.objects.update(grace_s=60)
    installed.camera.lot.refresh_from_db()


def every_30_s(first, last):
    return range(first, last + 1, 30)


def alerts():
    return [(a.kind, a.status) for a in Alert.objects.order_by("pk") if a.kind != "camera_covered"]


def test_ordinary_cars_raise_nothing(installed):
    show(installed, CORRECTED, 0, 120, 240, 360)
    vehicles = ViewSurvey.objects.get().vehicles
    assert [(v["slots"], v["judged"], v["violation"]) for v in vehicles] == [
        ([name], True, None) for name in ("A1", "B5", "A6")
    ]
    assert alerts() == []


@pytest.mark.parametrize(
    ("cars", "kind", "slots"),
    [
        (STRADDLING, "two_slots", ["A3", "A4"]),
        (OVER_LINE, "over_line", ["A6"]),
        (IN_THE_AISLE, "outside", []),
    ],
)
def test_an_alert_opens_after_the_grace_time_and_closes_when_the_car_leaves(
    installed, admin, cars, kind, slots
):
    show(installed, cars, 0, 30)
    assert alerts() == []
    show(installed, cars, *every_30_s(60, 180))
    (alert,) = admin.get(f"{installed.api}/alerts/?status=open").json()["results"]
    assert (alert["kind"], alert["slots"], alert["camera_name"]) == (kind, slots, "Gate")
    assert Alert.objects.get().opened_at == installed.at(60)
    assert (alert["details"]["overhang_m"] > 0.3) == bool(slots)
    picture = admin.get(f"{installed.api}/alerts/{alert['key']}/picture/")
    assert decode_frame(picture.content).std() > 10
    assert len(default_storage.listdir(f"{installed.lot.storage_folder}/alerts")[1]) == 1
    show(installed, PARKED, 210)
    assert alerts() == [(kind, "new")]
    show(installed, PARKED, 240)
    assert alerts() == [(kind, "closed")]


def test_one_period_is_never_enough(installed):
    Lot.objects.update(grace_s=0)
    for second in (0, 60, 120):
        show(installed, STRADDLING, second)
        show(installed, PARKED, second + 30)
    assert alerts() == []


def test_a_manoeuvring_car_raises_nothing(installed):
    for step, second in enumerate(every_30_s(0, 180)):
        show(installed, [car("A3", east=1.2, north=0.9 * (step % 2))], second)
    assert alerts() == []


def test_different_cars_that_stop_in_one_place_raise_nothing(installed):
    for step, second in enumerate(every_30_s(0, 180)):
        show(installed, [car("A6", east=3.0, seed=(3, 4)[step % 2])], second)
    assert alerts() == []


def test_a_few_noisy_boxes_do_not_condemn_a_car_long_judged_fine(installed):
    show(installed, CORRECTED, 0, 120, 240, 360)
    show(installed, CORRECTED, 480, 510, 540, 570, seen=OVER_LINE)
    assert alerts() == []


def test_missed_detections_bad_frames_silence_and_restarts_close_nothing(installed):
    show(installed, STRADDLING, 0, 30, 60)
    show(installed, STRADDLING, *every_30_s(90, 240), seen=PARKED)
    for second in every_30_s(270, 360):
        installed.show(lot.black_frame(), second)
        survey_viewpoint(installed.viewpoint.pk)
    show(installed, PARKED, 390)
    cache.clear()
    show(installed, STRADDLING, *every_30_s(9000, 9120))
    assert alerts() == [("two_slots", "new")]


def test_an_alert_closes_when_the_car_is_parked_again_properly(installed):
    show(installed, OVER_LINE, 0, 30, 60)
    show(installed, CORRECTED, 90, 120)
    assert alerts() == [("over_line", "closed")]


def test_a_car_that_takes_the_place_after_one_empty_period_is_a_new_incident(installed):
    show(installed, OVER_LINE, 0, 30, 60)
    show(installed, PARKED, 90)
    show(installed, [*PARKED, car("A6", east=1.0, seed=5)], *every_30_s(120, 180))
    assert alerts() == [("over_line", "closed"), ("over_line", "new")]


def test_a_dismissed_alert_stays_dismissed_until_another_car_does_the_same(installed, client_of):
    show(installed, OVER_LINE, 0, 30, 60)
    client_of("manager").post(f"{installed.api}/alerts/{Alert.objects.get().pk}/dismiss/")
    # On the margin, the same standing car is judged fine for a while, and then not.
    show(installed, OVER_LINE, *every_30_s(90, 330), seen=[*PARKED, car("A6", east=0.6)])
    assert Alert.objects.get().closed_at
    show(installed, OVER_LINE, *every_30_s(360, 1200))
    assert (alerts(), Alert.objects.get().closed_at) == ([("over_line", "dismissed")], None)
    show(installed, PARKED, 1230, 1260)
    show(installed, OVER_LINE, *every_30_s(1290, 1380))
    assert alerts() == [("over_line", "dismissed"), ("over_line", "new")]


@pytest.mark.parametrize("cars", [STRADDLING, OVER_LINE, IN_THE_AISLE])
def test_two_cameras_raise_one_alert_and_either_can_close_it(installed, cars):
    second_camera = installed.add_camera("Roof", layout_of(OPPOSITE))
    for second in every_30_s(0, 150):
        show(installed, cars, second)
        show(installed, cars, second + 1, camera=second_camera, scene=OPPOSITE)
    assert [status for _, status in alerts()] == ["new"]
    show(installed, PARKED, 180, 210, camera=second_camera, scene=OPPOSITE)
    assert [status for _, status in alerts()] == ["new"], "the first camera saw it a moment ago"
    show(installed, PARKED, 400, camera=second_camera, scene=OPPOSITE)
    assert [status for _, status in alerts()] == ["closed"]


def test_two_badly_parked_neighbours_are_two_incidents(installed):
    cars = [car("A2", east=1.2), car("A3", east=1.2, seed=4)]
    second_camera = installed.add_camera("Roof", layout_of(OPPOSITE))
    for second in every_30_s(0, 90):
        show(installed, cars, second)
        show(installed, cars, second + 1, camera=second_camera, scene=OPPOSITE)
    assert alerts() == [("two_slots", "new")] * 2


def test_a_camera_with_a_closer_view_overrules_a_further_one(installed):
    closer = installed.add_camera("Roof", layout_of(OPPOSITE))
    for second in (0, 120, 240):
        show(installed, [car("B3")], second, camera=closer, scene=OPPOSITE)
    show(installed, [car("B3")], *every_30_s(250, 340), seen=[car("B3", east=0.85)])
    assert ViewSurvey.objects.get(pk=installed.viewpoint.pk).vehicles[0]["violation"]
    assert alerts() == []


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("patch", "parking-settings/", {"raises_parking_alerts": False}),
        ("patch", "parking-settings/", {"finds_vehicles": False}),
        ("patch", "cameras/{camera}/", {"is_enabled": False}),
        ("delete", "cameras/{camera}/", None),
    ],
)
def test_an_alert_closes_when_nothing_watches_it_any_more(installed, admin, method, path, body):
    show(installed, STRADDLING, 0, 30, 60)
    url = f"{installed.api}/{path.format(camera=installed.camera.pk)}"
    getattr(admin, method)(url, body, format="json")
    if "parking" in path:
        show(installed, STRADDLING, *every_30_s(90, 180))
    assert alerts() == [("two_slots", "closed")]


def test_looser_rules_close_an_alert_and_defaults_come_back(installed, admin):
    url = f"{installed.api}/parking-settings/"
    defaults = admin.get(url).json()["parking_rules"]
    show(installed, OVER_LINE, 0, 30, 60)
    admin.patch(url, {"parking_rules": {"side_margin_m": 1}}, format="json")
    show(installed, OVER_LINE, 90, 120)
    assert alerts() == [("over_line", "closed")]
    for rules in ({"side_margin_m": -1}, {"side_margin": 1}):
        refusal = admin.patch(url, {"parking_rules": rules}, format="json")
        assert "side_margin_m" in refusal.json()["detail"]
    restored = admin.patch(url, {"parking_rules": {"side_margin_m": None}}, format="json")
    assert restored.json()["parking_rules"] == defaults


def test_a_blocked_slot_is_not_free_from_the_second_period_until_its_evidence_ends(
    installed, admin, monkeypatch
):
    # The frame shows no car there, as when the classifier takes a half-covered slot for free.
    monkeypatch.setattr(surveying, "confirmed", lambda survey, *frame: survey)
    show(installed, PARKED, 0, seen=STRADDLING)
    assert installed.states(0)["A4"] == "free"
    show(installed, PARKED, 30, seen=STRADDLING)
    show(installed, PARKED, 60)
    show(installed, PARKED, 90, seen=STRADDLING)
    assert installed.states(90) == lot.states(("A1", "A3", "A4", "B5"))
    detail = admin.get(f"{installed.api}/slots/{installed.slot('A4').pk}/").json()
    assert detail["status"]["is_blocked"]
    show(installed, PARKED, 120, 150, 210)
    show(installed, PARKED, 270, 300, seen=STRADDLING)
    for second in range(390, 700, 90):  # With the vehicles queue dead.
        installed.show(lot.frame(("A1", "B5")), second)
    assert installed.history("A4") == [
        ("free", "reading"),
        ("occupied", "blocked"),
        ("free", "unblocked"),
        ("occupied", "blocked"),
        ("free", "reading"),
    ]


def test_surveys_follow_changes_at_a_limited_rate_and_are_otherwise_rare(installed):
    Lot.objects.update(debounce_s=0)
    surveyed = []
    for second in range(0, 160, 4):
        calls = ExactReader.calls
        show(installed, PARKED if second < 4 else CORRECTED, second)
        surveyed += [second] * (ExactReader.calls - calls)
    assert surveyed == [0, 12, 132]


def test_a_viewpoint_waits_once_in_a_backlog_and_its_newest_frame_is_surveyed(installed):
    ExactReader.sightings = sightings_of(PARKED, lot.SCENE.camera)
    asked = metrics.totals().events["surveys_asked"]
    for second in every_30_s(0, 150):
        installed.show(frame_of(PARKED, lot.SCENE, second), second)
    assert metrics.totals().events["surveys_asked"] == asked + 1
    survey_viewpoint(installed.viewpoint.pk)
    assert ViewSurvey.objects.get().surveyed_at == installed.at(150)


def test_members_hear_of_vehicles_and_alerts_only_after_the_commit(
    installed, admin, monkeypatch, django_capture_on_commit_callbacks
):
    sent = []
    monkeypatch.setattr(messages, "_send", lambda lot_id, event: sent.append(event))
    with django_capture_on_commit_callbacks(execute=True):
        show(installed, STRADDLING, 0, 30, 60)
        assert sent == []
    told = [json.loads(e["text"]) for e in sent if e.get("role") == Role.VIEWER]
    alert, survey = [message for message in told if message["type"] != "frame"][-2:]
    assert alert["alert"] == admin.get(f"{installed.api}/alerts/").json()["results"][0]
    assert [v["alert"] for v in survey["vehicles"]] == [None, None, alert["alert"]["key"]]
    (stored,) = admin.get(f"{installed.api}/vehicles/").json()
    assert survey == stored | {"type": "vehicles", "fresh_for_s": survey["fresh_for_s"]}
    assert survey["blocked"] == ["A3", "A4"]


def test_footprints_tip_an_unsure_reading_while_the_scene_is_as_surveyed(installed):
    show(installed, [car("A3")], 0)
    key, odds = str(installed.slot("A3").pk), ViewSurvey.objects.get().odds
    assert [slot for slot, (p_units, _) in odds.items() if p_units > 0.5] == [key]
    ViewSurvey.objects.update(odds={key: (0.999, 0.3)})
    installed.viewpoint.refresh_from_db()
    for second, p_occupied, state in (30, 0.3, "occupied"), (60, 0.04, "free"):
        record_readings(installed.viewpoint, {key: (p_occupied, 1)}, installed.at(second))
        assert installed.states(second)["A3"] == state


@pytest.mark.parametrize(
    ("cars", "movement"),
    [(STRADDLING, {"right": 0.12}), (IN_THE_AISLE, {"degrees": 14, "zoom": 0.85})],
)
def test_realigning_a_camera_raises_no_alert_again(installed, admin, cars, movement):
    def send(cars, *seconds, motion=STILL):
        seen = sightings_of(cars, lot.SCENE.camera)
        axes = seen.axes @ motion.matrix[:2, :2].T
        ExactReader.sightings = replace(seen, bases=motion.of(seen.bases), axes=axes)
        for second in seconds:
            installed.show(moved(frame_of(cars, noise=second), **movement), second)
            survey_viewpoint(installed.viewpoint.pk)

    show(installed, cars, 0, 30, 60)
    first = Alert.objects.get()
    admin.post(f"{installed.api}/alerts/{first.pk}/dismiss/")
    send(cars, 90, 120, 150)
    proposal = realignment.propose(installed.camera.viewpoints.get())
    realignment.accept(installed.viewpoint, proposal.token, moves_outlines=True)
    send(cars, *every_30_s(180, 300), motion=proposal.motion)
    parking = Alert.objects.exclude(kind="camera_moved")
    assert list(parking.values_list("pk", "closed_at")) == [(first.pk, None)]
    send(PARKED, 330, 360, motion=proposal.motion)
    assert parking.get().closed_at


def test_a_new_mask_is_painted_on_earlier_pictures_of_alerts_and_audits(installed, admin):
    def pictures():
        alert = admin.get(f"{installed.api}/alerts/{Alert.objects.get().pk}/picture/")
        crop = AuditSample.objects.get(slot__name="A3").jpeg
        return [decode_frame(bytes(jpeg)) for jpeg in (alert.content, crop)]

    def mask(polygon):
        url = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/"
        admin.patch(url, {"masks": [polygon]}, "json")
        while Viewpoint.objects.exclude(unmasked_before=None).exists():
            mask_collected_frames(timezone.now() + timedelta(minutes=1))

    def files():
        return default_storage.listdir(f"{installed.lot.storage_folder}/alerts")[1]

    installed.start -= timedelta(seconds=90)
    show(installed, STRADDLING, 0, 30, 60)
    Viewpoint.objects.update(referenced_at=installed.start)
    admin.post(f"{installed.api}/audits/", {"size": 12, "hours": 0}, "json")
    before, stored = pictures(), files()
    mask([[0, 0], [0.02, 0], [0, 0.02]])
    assert files() == stored
    middle = float(lot.OUTLINES.bounds[lot.NAMES.index("A3"), :, 0].mean())
    mask([[0, 0], [middle, 0], [middle, 1], [0, 1]])
    left, _, width, _ = Alert.objects.get().details["picture_box"]
    for old, new, share in zip(before, pictures(), ((middle - left) / width, 0.5), strict=True):
        edge = int(share * len(new))
        assert new[:, : edge - 8].max() < 16 < old[:, : edge - 8].mean()
        assert np.abs(new.astype(int) - old)[:, edge + 8 :].mean() < 2
    assert len(files()) == 1

    Viewpoint.objects.update(referenced_at=timezone.now())
    mask([[0, 0], [0.02, 0], [0, 0.02]])
    assert (Alert.objects.get().picture_key, files()) == ("", []), "its place is no longer known"


def test_drawing_the_area_closes_the_alerts_beyond_it(installed, admin):
    show(installed, IN_THE_AISLE, 0, 30, 60)
    assert Alert.objects.ongoing().get().kind == "outside"
    url = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/layout/"
    admin.put(url, lot.layout() | {"area": [[0, 0], [0.1, 0], [0, 0.1]]}, "json")
    show(installed, IN_THE_AISLE, *range(90, 300, 30))
    assert Alert.objects.get().closed_at


def test_each_no_parking_zone_keeps_its_own_hours_through_edits(installed, admin):
    def draw(*zones):
        url = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/layout/"
        admin.put(url, lot.layout() | {"no_parking": zones}, "json")
        return [zone["schedule"] for zone in admin.get(limits).json()["zones"]]

    def around(spot, reach):
        return np.add(spot, np.multiply([(-1, -1), (1, -1), (1, 1), (-1, 1)], reach)).tolist()

    limits = f"{installed.api}/limits/"
    spot = sightings_of(IN_THE_AISLE, lot.SCENE.camera).bases[0]
    fire_lane, hours = around((0.1, 0.1), 0.05), [{"days": [0], "start": "08:00", "end": "08:03"}]
    draw(fire_lane, around(spot, 0.1))
    zone = {"viewpoint": installed.viewpoint.pk, "index": 1, "schedule": hours}
    admin.patch(limits, {"zones": [zone]}, "json")
    assert draw(around(spot, 0.11), fire_lane) == [hours, None]
    assert draw(around((0.9, 0.9), 0.05), fire_lane, around(spot, 0.12)) == [None, None, hours]
    assert draw(around(spot, 0.11)) == [hours]
    Lot.objects.update(time_zone="Asia/Tokyo")
    installed.start = datetime(2099, 1, 5, 7, 56, tzinfo=ZoneInfo("Asia/Tokyo"))  # A Monday.
    show(installed, IN_THE_AISLE, 0, 120, 240, 270, 300, 420, 450)
    times = Alert.objects.values_list("kind", "opened_at", "closed_at")
    assert list(times) == [("outside", installed.at(300), installed.at(450))]
