"""The slots that a method learns from, each cut out of its frame only once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.errors import about
from occupancy.vision.frames import decode_frame
from occupancy.vision.methods.crops import cut_crops
from occupancy.vision.model_file import Crop
from occupancy.vision.outlines import Outlines
from training.formats.dataset import LabelledFrame


class Shown(NamedTuple):
    """A frame, and those of its slots that belong to a selection."""

    frame: LabelledFrame
    outlines: Outlines
    chosen: Array
    numbers: Array

    def pixels(self) -> Image:
        with about(self.frame.name):
            return decode_frame(self.frame.read())


@dataclass(frozen=True, eq=False)
class Slots:
    """A selection from the outlined slots of some frames. Selections share one `memo`."""

    frames: list[LabelledFrame]
    starts: Array
    """The number of each frame's first slot."""
    every_state: Array
    """By number: 1 for occupied, 0 for free, NaN for unlabelled."""
    numbers: Array
    memo: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, frames: Iterable[LabelledFrame]) -> Self:
        kept = [replace(f, labels=[x for x in f.labels if x.outline is not None]) for f in frames]
        states = np.array([label.occupied for f in kept for label in f.labels], dtype=np.float32)
        starts = np.cumsum([0, *(len(frame.labels) for frame in kept)])
        return cls(kept, starts, states, np.arange(len(states)))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: Array | slice) -> Self:
        return replace(self, numbers=self.numbers[which])

    def __add__(self, other: Self) -> Self:
        return replace(self, numbers=np.concatenate([self.numbers, other.numbers]))

    @property
    def states(self) -> Array:
        return self.every_state[self.numbers]

    @cached_property
    def frame_numbers(self) -> Array:
        return self.starts.searchsorted(self.numbers, side="right") - 1

    def labelled(self) -> Self:
        return self[~np.isnan(self.states)]

    def unlabelled(self) -> Self:
        return self[np.isnan(self.states)]

    def hiding(self, other: Self) -> Self:
        """These, and the `other` slots without their labels."""
        states = self.every_state.copy()
        states[other.numbers] = np.nan
        return replace(self + other, every_state=states)

    def at_most(self, count: int) -> Self:
        """Drawn at random, the same each time, and a larger draw holds every smaller one."""
        return self[np.sort(np.random.default_rng(0).permutation(len(self))[:count])]

    def by_frame(self) -> Iterator[Shown]:
        for number in np.unique(self.frame_numbers).tolist():
            frame, numbers = self.frames[number], self.numbers[self.frame_numbers == number]
            outlines = Outlines([np.asarray(label.outline) for label in frame.labels])
            yield Shown(frame, outlines, numbers - self.starts[number], numbers)

    def crops(self, crop: Crop, px: int, level: int = 0) -> list[Image]:
        cut: dict[int, Image] = self.memo.setdefault((crop, px, level), {})
        for shown in self[~np.isin(self.numbers, list(cut))].by_frame():
            crops = cut_crops(shown.pixels(), shown.outlines, shown.chosen, crop, px, level)
            cut.update(zip(shown.numbers.tolist(), crops, strict=True))
        return [cut[number] for number in self.numbers.tolist()]
