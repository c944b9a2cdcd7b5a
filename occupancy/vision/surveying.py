"""From a frame's sightings to verdicts on its parking."""

import numpy as np

from occupancy.vision.arrays import Image
from occupancy.vision.boxes import Sightings
from occupancy.vision.calibration import Calibration, Hints, calibrate
from occupancy.vision.layout import Layout
from occupancy.vision.outlines import Outlines
from occupancy.vision.parking_rules import Rules, Survey, judge
from occupancy.vision.second_opinion import confirmed
from occupancy.vision.site import Site
from occupancy.vision.vehicles import VehicleReader


def survey_frame(
    pixels: Image,
    sightings: Sightings,
    outlines: Outlines,
    zones: Layout,
    calibration: Calibration,
    rules: Rules,
) -> tuple[Survey, Site]:
    area = None if zones.area is None else np.array(zones.area)
    no_parking = [np.array(zone) for zone in zones.no_parking]
    site = Site(outlines, (pixels.shape[1], pixels.shape[0]), calibration, area, no_parking)
    vehicles = sightings.on_ground(calibration.camera) if calibration.camera else []
    return confirmed(judge(vehicles, site, rules), pixels, calibration.camera), site


class Surveyor:
    """Judges single frames of one layout, each on its own."""

    def __init__(self, layout: Layout, reader: VehicleReader) -> None:
        self._reader, self._layout, self._outlines = reader, layout, layout.outlines
        self._hints = Hints.model_validate(layout, from_attributes=True)
        self._from_outlines: dict[tuple[int, int], Calibration] = {}

    def survey(self, pixels: Image) -> tuple[Survey, Site]:
        """The outlines calibrate the view once; each frame's vehicles then refine that."""
        size = pixels.shape[1], pixels.shape[0]
        if size not in self._from_outlines:
            self._from_outlines[size] = calibrate(self._outlines, size, self._hints)
        first, sightings = self._from_outlines[size], self._reader.sight(pixels)
        calibration = calibrate(self._outlines, size, self._hints, sightings, first)
        return survey_frame(pixels, sightings, self._outlines, self._layout, calibration, Rules())
