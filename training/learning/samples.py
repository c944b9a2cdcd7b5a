"""A training sample: one slot with enough around it to be turned, moved and cut again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from occupancy.vision.arrays import Image, Outline, Patches
from occupancy.vision.frames import decode_frame
from occupancy.vision.outlines import Outlines
from occupancy.vision.patches import cut_patches, patch_squares, sample_patch, square_map
from training.formats.dataset import LabelledFrame

_CONTEXT = 2.4
_MAX_PX = 184


@dataclass(frozen=True)
class Sample:
    pixels: Image
    outline: Outline
    """In the 0-1 coordinates of `pixels`."""
    target: float
    """The probability of "occupied": 0 or 1 from a label, anything between from a teacher."""


def cut_sample(frame: Image, outline: Outline, target: float) -> Sample:
    outline_px = outline * frame.shape[1::-1]
    corner, side = patch_squares(Outlines([outline_px]).bounds[0], _CONTEXT)
    pixels = sample_patch(frame, square_map(corner, float(side)), min(max(int(side), 8), _MAX_PX))
    return Sample(pixels, (outline_px - corner) / side, target)


def samples_of(frames: Iterable[LabelledFrame]) -> list[Sample]:
    """Holds one decoded frame at a time."""
    samples = []
    for frame in frames:
        if known := frame.known:
            image = decode_frame(frame.read())
            samples += [cut_sample(image, outline, float(occupied)) for outline, occupied in known]
    return samples


def plain_patches(samples: Iterable[Sample], size: int) -> Patches:
    """The samples as serving would cut them."""
    only = np.arange(1)
    return np.concatenate(
        [cut_patches(s.pixels, Outlines([s.outline]), only, size) for s in samples]
    )


def displaced(sample: Sample, rng: np.random.Generator) -> Sample:
    """The same picture with its outline moved and resized, for a teacher to label."""
    centre, extent = sample.outline.mean(axis=0), np.ptp(sample.outline, axis=0)
    shift = rng.normal(0, 0.22, 2).clip(-0.45, 0.45) * extent
    return replace(
        sample, outline=(sample.outline - centre) * rng.uniform(0.75, 1.1) + centre + shift
    )
