"""Turns a camera's bytes into pixels, refusing what is corrupt or too large."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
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
_DECODE_FLAGS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}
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

    def decode(self, max_shrink: float = 1) -> Image:
        """BGR pixels. A JPEG may come back up to `max_shrink` times smaller, which is quicker."""
        allowed = max(max_shrink, 1) if self.media_type == "image/jpeg" else 1
        shrink = max(factor for factor in _DECODE_FLAGS if factor <= allowed)
        pixels = cv2.imdecode(np.frombuffer(self.data, np.uint8), _DECODE_FLAGS[shrink])
        if pixels is None:
            raise BadInput("the image is corrupt or cut short")
        return pixels


def inspect_frame(data: bytes) -> EncodedFrame:
    """Reads the header alone, so that nothing oversized is ever decoded."""
    if len(data) > MAX_FRAME_BYTES:
        raise BadInput(f"the image is larger than {MAX_FRAME_BYTES // 2**20} MB")
    try:
        header = Pillow.open(io.BytesIO(data), formats=_FORMATS)
        exif = Pillow.Exif()
        exif.load(header.info.get("exif", b""))
        turned = exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    except Pillow.DecompressionBombError:
        raise BadInput(_TOO_MANY_PIXELS) from None
    except (OSError, ValueError, SyntaxError):
        raise BadInput("the file is not a JPEG, PNG or WebP image") from None
    width, height = header.size[::-1] if turned else header.size
    if width * height > MAX_FRAME_PIXELS or max(width, height) > MAX_FRAME_SIDE:
        raise BadInput(_TOO_MANY_PIXELS)
    # Phones save MPO: a JPEG with further pictures appended.
    kind = "jpeg" if header.format == "MPO" else str(header.format).lower()
    return EncodedFrame(data, width, height, f"image/{kind}")


def decode_frame(data: bytes) -> Image:
    return inspect_frame(data).decode()


def encode_jpeg(image: Image, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()
