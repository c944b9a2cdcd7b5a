"""What `classify --vehicles` adds to a frame's line and picture."""

from typing import Any

from occupancy.vision.arrays import Image, Outline
from occupancy.vision.drawing import draw_box
from occupancy.vision.layout import Layout
from occupancy.vision.odds import fused
from occupancy.vision.reading import state_of
from occupancy.vision.surveying import Surveyor
from occupancy.vision.units import slot_odds
from occupancy.vision.vehicles import VehicleReader


class VehicleReport:
    def __init__(self, layout: Layout) -> None:
        self._names = [slot.id for slot in layout.slots]
        self._surveyor = Surveyor(layout, VehicleReader())
        self._last_boxes: list[tuple[Outline, bool]] = []

    def add_to(self, line: dict[str, Any], pixels: Image | None) -> None:
        """An unusable frame has no pixels, and shows no vehicles."""
        line["vehicles"], self._last_boxes = [], []
        if pixels is None:
            return
        survey, site = self._surveyor.survey(pixels)
        for each in survey.vehicles:
            line["vehicles"].append(
                {
                    "footprint": each.footprint.round(5).tolist(),
                    "slots": [self._names[index] for index in each.slots],
                    "judged": each.judged,
                    "violation": each.violation,
                    "overhang_m": round(each.overhang_m, 2),
                }
            )
            box = site.camera.to_image(each.vehicle.corners)
            self._last_boxes.append((box, bool(each.violation)))
        line["not_judged"] = {self._names[index]: why for index, why in survey.unjudged.items()}
        if site.calibration.doubt:
            line["calibration"] = site.calibration.doubt
        odds = slot_odds(survey, site)
        for slot, p_units in zip(line["slots"], odds, strict=True):
            if slot["p_occupied"] is not None:
                p_occupied = round(float(fused(slot["p_occupied"], p_units)), 4)
                slot |= {"state": state_of(p_occupied), "p_occupied": p_occupied}
        for index in survey.blocked:
            line["slots"][index] |= {"state": "occupied", "blocked": True}

    def draw_on(self, picture: Image) -> None:
        for box, offends in self._last_boxes:
            draw_box(picture, box * picture.shape[1::-1], offends)
