"""Tells from a corrected slot's picture when what stands in it has changed."""

from datetime import datetime, timedelta
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from occupancy.vision.arrays import Array
from occupancy.vision.gating import difference

# By the corrected state. A wrong "free" sends a driver to a taken slot, so it ends more readily.
_CHANGED = {"free": 0.2, "occupied": 0.3}
_ARRIVAL_RISE = 0.5
# Longer than a car takes to park, and shorter than the light takes to change.
_GLIMPSE_GAP = timedelta(seconds=60)


class Glimpse(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    at: datetime
    signature: bytes
    p_occupied: float

    @classmethod
    def of(cls, at: datetime, signature: Array, p_occupied: float) -> Self:
        return cls(at=at, signature=signature.tobytes(), p_occupied=p_occupied)

    def gap_to(self, other: Glimpse) -> float:
        first, second = (np.frombuffer(each.signature, np.int8) for each in (self, other))
        return float(difference(first, second))


class Scene(BaseModel):
    """One slot from one viewpoint.

    A frame is compared with those of a minute or two ago. The corrected frame itself would not
    do, as the light moves on; nor would the last one, as a car can creep in over many.
    """

    model_config = ConfigDict(frozen=True)

    glimpses: list[Glimpse]
    lowest_p: float
    changed_since: datetime | None = None

    @classmethod
    def starting_with(cls, glimpse: Glimpse) -> Self:
        return cls(glimpses=[glimpse], lowest_p=glimpse.p_occupied)

    def after(self, glimpse: Glimpse, corrected_to: str) -> Scene:
        """Equal to this one after most frames, so that they need store nothing."""
        now, last_at = glimpse.at, self.glimpses[-1].at
        if now <= last_at:
            return self
        if self._differs(glimpse, corrected_to):
            return self.model_copy(update={"changed_since": self.changed_since or now})
        if now - last_at < _GLIMPSE_GAP:
            return self.model_copy(update={"changed_since": None})
        kept = [each for each in self.glimpses if now - each.at < 2 * _GLIMPSE_GAP]
        return Scene(glimpses=[*kept, glimpse], lowest_p=min(self.lowest_p, glimpse.p_occupied))

    def has_changed(self, now: datetime, debounce_s: float, interval_s: float) -> bool:
        """For as long as a changed reading must last, so that a passer-by does not count."""
        since = self.changed_since
        return since is not None and (now - since).total_seconds() + interval_s > debounce_s

    def _differs(self, glimpse: Glimpse, corrected_to: str) -> bool:
        # The model may see a car too faint to alter the thumbnail.
        if corrected_to == "free" and glimpse.p_occupied - self.lowest_p > _ARRIVAL_RISE:
            return True
        return any(glimpse.gap_to(each) > _CHANGED[corrected_to] for each in self.glimpses)
