"""The test scene as a camera in trouble would send it."""

import cv2
import numpy as np

from occupancy.models import Alert
from occupancy.vision.frames import decode_frame, encode_jpeg
from tests.support import lot
from training.simulator.demo_lot import demo_frame

ALL_UNKNOWN = dict.fromkeys(lot.NAMES, "unknown")


def moved(jpeg, right=0.0, down=0.0, degrees=0.0, zoom=1.0):
    """Shifts are in frame widths."""
    pixels = decode_frame(jpeg)
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    matrix[:, 2] += (right * width, down * width)
    return encode_jpeg(cv2.warpAffine(pixels, matrix, (width, height), borderValue=(90, 90, 90)))


def lit(jpeg, share, seed=0):
    pixels = decode_frame(jpeg) * share
    noise = np.random.default_rng(seed).normal(0, 1, (*pixels.shape[:2], 1))
    return encode_jpeg((pixels + noise).clip(0, 255).astype(np.uint8))


def flat(level, seed=0):
    return lit(encode_jpeg(np.full((lot.HEIGHT, lot.WIDTH, 3), level, np.uint8)), 1, seed)


def captioned(jpeg, text):
    pixels = decode_frame(jpeg)
    for y in (32, lot.HEIGHT - 14):
        cv2.putText(pixels, text, (10, y), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255, 255, 255), 2)
    return encode_jpeg(pixels)


def other_scene(time_s=0):
    return encode_jpeg(demo_frame("west", time_s)[60:660, 240:1040])


def alerts():
    """Each alert's kind, and whether it is still open."""
    return [(alert.kind, alert.closed_at is None) for alert in Alert.objects.order_by("pk")]
