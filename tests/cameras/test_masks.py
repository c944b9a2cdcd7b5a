import pytest

from occupancy.models import ReferenceFrame, Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import receive_frame
from occupancy.vision.frames import decode_frame
from tests.cameras.pictures import flat, moved, other_scene
from tests.support import lot
from training.labels.masking import mask_collected_frames
from training.models import Label

CORNER = [[0, 0], [0.3, 0], [0.3, 0.12], [0, 0.12]]


def set_masks(client, installed, masks):
    url = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/"
    return client.patch(url, {"masks": masks}, format="json")


def shown(client, installed):
    return client.get(f"{installed.api}/viewpoints/{installed.viewpoint.pk}/frame/").content


def hides_the_corner(jpeg):
    pixels = decode_frame(jpeg)
    return pixels[: lot.HEIGHT // 10, : lot.WIDTH // 4].max() < 8 < pixels.mean()


def test_a_mask_is_applied_before_a_frame_is_shown_or_stored(installed, admin):
    assert set_masks(admin, installed, [CORNER, CORNER]).json()["masks"] == [CORNER, CORNER]
    installed.show(lot.frame())
    assert hides_the_corner(shown(admin, installed))
    assert hides_the_corner(installed.lot.training_frames.get().read())
    assert installed.states() == lot.states()


@pytest.mark.parametrize(
    "masks", [[[[0, 0], [1, 1]]], [[[0, 0], [900, 0], [900, 70]]], [CORNER] * 51, [None], "x"]
)
def test_a_bad_mask_is_refused_and_the_old_ones_stay(installed, admin, masks):
    set_masks(admin, installed, [CORNER])
    assert set_masks(admin, installed, masks).status_code == 400
    installed.viewpoint.refresh_from_db()
    assert installed.viewpoint.masks == [CORNER]


def test_a_new_mask_reaches_every_picture_that_is_already_kept(
    installed, admin, settings, django_capture_on_commit_callbacks
):
    installed.show(lot.frame(), -60)
    installed.show(lot.frame(("B1",)), -30)
    labels = Label.objects.count()
    set_masks(admin, installed, [CORNER])
    assert hides_the_corner(shown(admin, installed))
    assert hides_the_corner(bytes(ReferenceFrame.objects.get().jpeg))
    with django_capture_on_commit_callbacks(execute=True):
        for _ in range(3):
            mask_collected_frames(installed.at(600))
        assert Label.objects.count() == labels
        installed.show(lot.frame(("B2",)), 3600)
    files = [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]
    assert len(files) == installed.lot.training_frames.count() >= 3
    assert all(hides_the_corner(path.read_bytes()) for path in files)


def test_a_frame_on_its_way_when_a_mask_is_drawn_is_masked_too(installed):
    receive_frame(installed.camera, lot.frame(), installed.at(0))
    Viewpoint.objects.update(masks=[CORNER])
    analyse_frame(installed.viewpoint.pk)
    assert hides_the_corner(installed.lot.training_frames.get().read())


@pytest.mark.parametrize("shift", [0.03, 0.15])
def test_a_mask_follows_the_scene_when_the_camera_moves(installed, admin, shift):
    set_masks(admin, installed, [CORNER])
    installed.show(lot.frame())
    installed.show(moved(lot.frame(), right=shift), 30)
    kept = frame_cache.latest(installed.viewpoint.pk).unaligned.decode()
    assert kept[: lot.HEIGHT // 10, : int((0.28 + shift) * lot.WIDTH)].max() < 8


def test_only_admins_see_a_frame_in_which_the_masks_may_miss(installed, admin, client_of):
    viewer = client_of("viewer")
    pictures = f"viewpoints/{installed.viewpoint.pk}/frame", f"slots/{installed.slot('A1').pk}/crop"

    def answers(client):
        return {client.get(f"{installed.api}/{path}/").status_code for path in pictures}

    installed.show(lot.frame())
    installed.show(other_scene(), 30)
    assert answers(viewer) == {200}
    set_masks(admin, installed, [CORNER])
    assert (answers(viewer), answers(admin)) == ({403}, {200})
    installed.show(lot.frame(), 60)
    assert answers(viewer) == {200}


def test_masked_slots_are_unknown_and_the_rest_are_read_however_much_is_masked(installed, admin):
    edge = float(lot.OUTLINES.bounds[0, 1, 0])
    set_masks(admin, installed, [[[edge, 0], [1, 0], [1, 1], [edge, 1]]])
    for second in (0, 30):
        installed.show(lot.frame(), second)
        states = installed.states(second)
        assert [states[name] for name in ("A1", "A2", "A6")] == ["occupied", "unknown", "unknown"]
    installed.show(flat(128), 60)
    assert installed.states(60)["A1"] == "unknown"
