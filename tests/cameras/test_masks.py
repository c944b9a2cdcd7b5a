import pytest

from occupancy.vision.frames import decode_frame
from tests.support import lot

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
