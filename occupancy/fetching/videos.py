"""Frames out of video files and streams."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import av
import cv2
import numpy as np
from av.container import InputContainer

from occupancy.fetching.connections import DEADLINE_S
from occupancy.fetching.outcomes import CaptureFailed, Step
from occupancy.vision.arrays import Image
from occupancy.vision.frames import MAX_FRAME_PIXELS, encode_jpeg

# With more threads, the H.264 decoder does not mark a frame that lacks a slice as corrupt.
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS), "threads": "1"}
# Playlists and the like would make FFmpeg open whatever files and addresses they name.
_FILE_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf",
    "protocol_whitelist": "none",
    **DECODER_OPTIONS,
}
_NOT_VIDEO = "the file is not an MP4, MOV, MKV, WebM, AVI or MPEG video that can be decoded"
# Some formats seek only roughly, and land past the keyframe that is needed.
_RUN_UPS_S = (0, 2, 20)
_WIDEST = 3
"""No real format's pixels are further from square."""


def picture_stream(container: InputContainer) -> av.VideoStream:
    if not container.streams.video or not container.streams.video[0].codec_context:
        raise CaptureFailed(Step.DECODING, "there is no video in a format that can be decoded")
    stream = container.streams.video[0]
    stream.codec_context.options = dict(DECODER_OPTIONS)
    return stream


def jpeg_of(frame: av.VideoFrame, stream: av.VideoCodecContext | av.VideoStream) -> bytes:
    """As a player shows it. Recorders store wide pixels, and phones their videos turned."""
    pixels: Image = frame.to_ndarray(format="bgr24")
    if (wide := float(stream.sample_aspect_ratio or 1)) != 1 and 1 / _WIDEST <= wide <= _WIDEST:
        pixels = cv2.resize(pixels, (max(round(frame.width * wide), 1), frame.height))
    if frame.rotation:
        # The angle alone would turn a mirrored video upside down.
        stored = bytes(frame.side_data["DISPLAYMATRIX"])
        matrix = np.frombuffer(stored, np.int32).reshape(3, 3)[:2, :2]
        if round(frame.rotation / 90) % 2:
            pixels, matrix = pixels.swapaxes(0, 1), matrix[::-1]
        across, down = np.where(matrix.diagonal() < 0, -1, 1)
        pixels = np.ascontiguousarray(pixels[::down, ::across])
    return encode_jpeg(pixels, 92)


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[InputContainer]:
    try:
        with av.open(file, "r", options=_FILE_OPTIONS) as container:
            yield container
    except av.FFmpegError:
        raise CaptureFailed(Step.DECODING, _NOT_VIDEO) from None


def frame_of_video(file: IO[bytes], at_s: float) -> bytes:
    """The frame that shows `at_s` after the start, with the video playing in a loop."""
    ends = time.monotonic() + DEADLINE_S
    with _opened(file) as container:
        stream = picture_stream(container)
        if not container.duration or not (tick_s := stream.time_base):
            fault = "the video does not say how long it is; convert it to MP4"
            raise CaptureFailed(Step.DECODING, fault)
        start = stream.start_time or 0
        wanted = start + int(at_s % (container.duration / av.time_base) / tick_s)
        shown = None
        for run_up_s in _RUN_UPS_S:
            container.seek(max(wanted - int(run_up_s / tick_s), 0), stream=stream)
            for frame in container.decode(stream):
                is_later = (frame.pts or 0) > wanted
                shown = shown if is_later and shown else frame
                if is_later or time.monotonic() > ends:
                    break
            if shown and (shown.pts or 0) <= wanted:
                break
        if not shown:
            raise CaptureFailed(Step.DECODING, _NOT_VIDEO)
        return jpeg_of(shown, stream)
