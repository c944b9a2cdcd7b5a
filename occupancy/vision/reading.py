"""The vision half of a frame's way: decode, check, gate and classify."""

import math
from dataclasses import dataclass

import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.frames import EncodedFrame
from occupancy.vision.gating import GateMemory, signatures_of, slot_thumbnails
from occupancy.vision.methods import classifier_for
from occupancy.vision.model_file import ModelFile
from occupancy.vision.outlines import Outlines
from occupancy.vision.usability import analysis_grey, are_covered, frame_fault

# A frame is decoded smaller only while its smallest slot stays this long.
_MIN_SLOT_PX = 30
_PITCH_BLACK = 1
_MIN_AREA_PX = 9


@dataclass(frozen=True)
class FrameReading:
    probabilities: Array
    """Of "occupied", for each outline; NaN where the frame holds no evidence."""
    fault: str | None = None
    memory: GateMemory | None = None
    """Pass it with the same outlines' next frame to skip unchanged slots."""
    signatures: Array | None = None
    classified: int = 0

    @classmethod
    def of_nothing(cls, outlines: Outlines, fault: str | None) -> FrameReading:
        return cls(np.full(len(outlines), np.nan), fault)

    def known(self) -> list[float | None]:
        return [None if math.isnan(p) else p for p in self.probabilities.round(4).tolist()]


def state_of(probability: float | None) -> str:
    if probability is None:
        return "unknown"
    return "occupied" if probability >= 0.5 else "free"


def decode_for(frame: EncodedFrame, outlines: Outlines) -> tuple[Image, Image]:
    """The frame's pixels, no larger than these slots need, and its `analysis_grey`."""
    pixels = _as_small_as_needed(frame, outlines)
    return pixels, grey_for(pixels, outlines)


def _as_small_as_needed(frame: EncodedFrame, outlines: Outlines) -> Image:
    shortest_px = outlines.longer_sides_px(frame.width, frame.height).min()
    return frame.decode(max_shrink=shortest_px / _MIN_SLOT_PX)


def pixels_for(model: ModelFile, frame: EncodedFrame, outlines: Outlines) -> Image:
    """What the model reads. The papers' methods train on whole frames' detail, and get it all."""
    return _as_small_as_needed(frame, outlines) if model.manifest.is_cascade else frame.decode()


def grey_for(pixels: Image, outlines: Outlines) -> Image:
    slots_px = np.sort(outlines.longer_sides_px(*pixels.shape[1::-1]))
    return analysis_grey(pixels, slots_px[len(slots_px) // 2])


class SlotReader:
    def __init__(self, model: ModelFile) -> None:
        self._classifier = classifier_for(model)
        self._wants_detail = not model.manifest.is_cascade

    def read(
        self,
        frame: EncodedFrame,
        outlines: Outlines,
        memory: GateMemory | None = None,
        is_usable: bool = False,
    ) -> FrameReading:
        """Raises BadInput for a corrupt frame; one that merely shows nothing gets a `fault`.

        `is_usable` says that it has passed that check already.
        """
        if not len(outlines):
            return FrameReading(np.empty(0))
        pixels, grey = decode_for(frame, outlines)
        if not is_usable and (fault := frame_fault(grey)):
            return FrameReading.of_nothing(outlines, fault)
        thumbnails = slot_thumbnails(grey, outlines)
        signatures = signatures_of(thumbnails)
        due = memory.due(signatures) if memory else np.arange(len(outlines))
        fresh = self.classify(frame, pixels, outlines, due) if len(due) else np.empty(0)
        memory = memory.after(due, signatures, fresh) if memory else GateMemory(signatures, fresh)
        # A slot that is blacked out or a mere speck is as unknown as one in a black frame.
        lit = thumbnails.max(axis=1) > _PITCH_BLACK
        seen = lit & (outlines.areas_px(frame.width, frame.height) >= _MIN_AREA_PX)
        free = np.flatnonzero(memory.probabilities < 0.5)
        seen[free] &= ~are_covered(grey, outlines.quads[free])
        probabilities = np.where(seen, memory.probabilities, np.nan)
        return FrameReading(probabilities, None, memory, signatures, len(due))

    def classify(
        self, frame: EncodedFrame, pixels: Image, outlines: Outlines, chosen: Array
    ) -> Array:
        if self._wants_detail and pixels.shape[1] < frame.width:
            pixels = frame.decode()
        return self._classifier.read(pixels, outlines, chosen)
