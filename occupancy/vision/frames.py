"""Turns a camera's bytes into pixels, refusing what is corrupt or too large."""

import io
import math
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, JpegImagePlugin, PngImagePlugin, WebPImagePlugin
from PIL import Image as Pillow

from occupancy.vision.arrays import Image
from occupancy.vision.errors import BadInput

MAX_FRAME_BYTES = 32 * 2**20
MAX_FRAME_PIXELS = 50_000_000
# OpenCV's remap addresses pixels with 16 bits.
MAX_FRAME_SIDE = 16_384
FRAME_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_FORMATS = (
    JpegImagePlugin.JpegImageFile.format,
    PngImagePlugin.PngImageFile.format,
    WebPImagePlugin.WebPImageFile.format,
)
# By EXIF orientation: whether to swap the axes, then the axis to flip (-1 is both).
_UPRIGHT = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}
_FILLER_LEVEL, _FILLER_PX = 128, 8
_UNREADABLE = OSError, ValueError, IndexError, SyntaxError, struct.error
_CORRUPT = "the image is corrupt or cut short"
_TOO_MANY_PIXELS = (
    f"the image is larger than {MAX_FRAME_PIXELS // 10**6} megapixels "
    f"or {MAX_FRAME_SIDE:,} pixels a side"
)

# Failures are reported as errors; OpenCV would also print them.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(frozen=True)
class EncodedFrame:
    """A frame whose header has been checked. Width and height are after EXIF rotation."""

    data: bytes
    width: int
    height: int
    media_type: str
    orientation: int

    def decode(self, max_shrink: float = 1, grey: bool = False) -> Image:
        """BGR or grey. A JPEG may come back up to `max_shrink` times smaller, which is quicker."""
        swap_axes, flip_axis = _UPRIGHT.get(self.orientation, (False, None))
        if self.media_type == "image/jpeg":
            shrink = max(factor for factor in (1, 2, 4, 8) if factor <= max(max_shrink, 1))
            width = self.height if swap_axes else self.width
            pixels = _decode_jpeg(self.data, width, shrink, grey)
        else:
            colours = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR
            flags = colours | cv2.IMREAD_IGNORE_ORIENTATION
            if (decoded := cv2.imdecode(np.frombuffer(self.data, np.uint8), flags)) is None:
                raise BadInput(_CORRUPT)
            pixels = decoded
        pixels = cv2.transpose(pixels) if swap_axes else pixels
        return pixels if flip_axis is None else cv2.flip(pixels, flip_axis)


def _decode_jpeg(data: bytes, width: int, shrink: int, grey: bool) -> Image:
    """OpenCV would fill a damaged JPEG with grey, which reads as free slots."""
    try:
        pixels: Image = simplejpeg.decode_jpeg(
            data, "GRAY" if grey else "BGR", min_width=math.ceil(width / shrink), min_height=1
        )
    except ValueError as warning:
        if re.search("Premature|Corrupt(?!.*extraneous)", str(warning)):
            raise BadInput(_CORRUPT) from None
        return _decode_odd_jpeg(data, shrink, grey)
    return pixels[..., 0] if grey else pixels


def _decode_odd_jpeg(data: bytes, shrink: int, grey: bool) -> Image:
    """Many cameras pad their files or bend the header, with every pixel intact.

    simplejpeg refuses such a header even when not strict, and tells of no fault after the first.
    """
    mode = "L" if grey else "RGB"
    try:
        picture = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
        picture.draft(mode, (max(picture.width // shrink, 1), max(picture.height // shrink, 1)))
        pixels = np.array(picture.convert(mode))
    except _UNREADABLE:
        raise BadInput(_CORRUPT) from None
    # What is missing before the end marker comes out in one exact grey.
    if (pixels[-1, -_FILLER_PX:] == _FILLER_LEVEL).all():
        raise BadInput(_CORRUPT)
    return pixels if grey else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)


def inspect_frame(data: bytes) -> EncodedFrame:
    """Reads the header alone, so that nothing oversized is ever decoded."""
    if len(data) > MAX_FRAME_BYTES:
        raise BadInput(f"the image is larger than {MAX_FRAME_BYTES // 2**20} MB")
    try:
        header = Pillow.open(io.BytesIO(data), formats=_FORMATS)
        exif = Pillow.Exif()
        exif.load(header.info.get("exif", b""))
        orientation = exif.get(ExifTags.Base.Orientation, 1)
    except Pillow.DecompressionBombError:
        raise BadInput(_TOO_MANY_PIXELS) from None
    except _UNREADABLE:
        raise BadInput("the file is not a JPEG, PNG or WebP image") from None
    width, height = header.size[::-1] if orientation in (5, 6, 7, 8) else header.size
    if width * height > MAX_FRAME_PIXELS or max(width, height) > MAX_FRAME_SIDE:
        raise BadInput(_TOO_MANY_PIXELS)
    # Phones save MPO: a JPEG with further pictures appended.
    kind = "jpeg" if header.format == "MPO" else str(header.format).lower()
    return EncodedFrame(data, width, height, f"image/{kind}", orientation)


def open_frame(path: Path) -> EncodedFrame:
    with path.open("rb") as file:
        return inspect_frame(file.read(MAX_FRAME_BYTES + 1))


def decode_frame(data: bytes) -> Image:
    return inspect_frame(data).decode()


def encode_jpeg(image: Image, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def encode_frame(image: Image) -> EncodedFrame:
    """At a quality that suits reading it again."""
    return inspect_frame(encode_jpeg(image, 92))


def shrunk(image: Image, longer_side_px: int) -> Image:
    if (scale := longer_side_px / max(image.shape)) >= 1:
        return image
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
