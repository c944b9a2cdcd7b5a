import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import MAX_FRAME_BYTES, decode_frame, inspect_frame
from tests.support import lot


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def picture():
    return Image.open(io.BytesIO(lot.frame())).resize((160, 120))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")),
        *(("WEBP", mode) for mode in ("RGB", "RGBA")),
    ],
)
def test_every_kind_of_picture_decodes_to_the_same_bgr(picture, kind, mode):
    converted = picture.convert(mode)
    expected = np.array(converted.convert("RGB"))[..., ::-1]
    assert (
        np.abs(decode_frame(saved(converted, kind, quality=98)) - expected.astype(int)).mean() < 4
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_agrees_with_pillow(picture, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(picture, kind, exif=exif)
    expected = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))[..., ::-1]
    frame = inspect_frame(data)
    assert (frame.height, frame.width) == expected.shape[:2]
    assert np.abs(frame.decode() - expected.astype(int)).mean() < 1


def test_a_jpeg_shrinks_by_a_power_of_two_and_no_more_than_allowed():
    frame = inspect_frame(lot.frame())
    assert [frame.decode(shrink).shape[1] for shrink in (0.5, 1.9, 2, 7, 99)] == [
        800,
        800,
        400,
        200,
        100,
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[: len(data) // 2] + b"\xff\xd9",
        lambda data: data[:9000] + b"\xff\xd3" + data[12000:],
        lambda data: b"",
        lambda data: b"<html>Sign in</html>",
    ],
)
def test_a_damaged_frame_is_refused(damage):
    with pytest.raises(BadInput, match=r"corrupt|not a JPEG"):
        decode_frame(damage(lot.frame()))


ODDITIES = {
    "padded at the end": lambda data: data[:-2] + b"\x01" * 40 + data[-2:] + bytes(100),
    "padded in the header": lambda data: data.replace(b"\xff\xdb", b"\x01\x02\xff\xdb", 1),
    "of an unknown revision": lambda data: data.replace(b"JFIF\x00\x01", b"JFIF\x00\x03", 1),
    "with a bent scan header": lambda data: data.replace(b"\x11\x00\x3f\x00", b"\x11\0\0\0", 1),
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_a_cameras_oddity_is_not_damage_and_hides_none(oddity):
    data = lot.frame()
    odd = ODDITIES[oddity](data)
    assert odd != data
    for how in ((1, False), (2, False), (4, True)):
        assert np.array_equal(inspect_frame(odd).decode(*how), inspect_frame(data).decode(*how))
        for end in (b"", b"\xff\xd9"):
            with pytest.raises(BadInput, match="cut short"):
                inspect_frame(odd[: len(odd) // 2] + end).decode(*how)


def test_oversized_frames_are_refused_from_the_header():
    with pytest.raises(BadInput, match="megapixels"):
        inspect_frame(saved(Image.new("1", (9000, 9000)), "PNG"))
    with pytest.raises(BadInput, match="32 MB"):
        inspect_frame(lot.frame() + bytes(MAX_FRAME_BYTES))


@given(
    st.sampled_from(["JPEG", "PNG", "WEBP"]), st.integers(0, 700), st.binary(min_size=1, max_size=8)
)
def test_a_garbled_header_gives_pixels_or_a_clear_error(picture, kind, offset, noise):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(picture, kind, exif=exif)
    try:
        pixels = decode_frame(data[:offset] + noise + data[offset + len(noise) :])
    except BadInput as error:
        assert "image" in str(error)
    else:
        assert pixels.shape[2] == 3
