"""Judges the parking in single frames of one layout, each on its own."""

import numpy as np

from occupancy.vision.arrays import Image
from occupancy.vision.calibration import Calibration, Hints, calibrate
from occupancy.vision.layout import Layout
from occupancy.vision.parking_rules import Rules, Survey, judge
from occupancy.vision.second_opinion import confirmed
from occupancy.vision.site import Site
from occupancy.vision.vehicles import VehicleReader


class Surveyor:
    def __init__(self, layout: Layout, reader: VehicleReader) -> None:
        self._reader, self._outlines = reader, layout.outlines
        self._hints = Hints(
            slot_width_m=layout.slot_width_m,
            slot_length_m=layout.slot_length_m,
            camera_height_m=layout.camera_height_m,
        )
        self._area = None if layout.area is None else np.array(layout.area)
        self._no_parking = [np.array(zone) for zone in layout.no_parking]
        self._from_outlines: dict[tuple[int, int], Calibration] = {}

    def survey(self, pixels: Image) -> tuple[Survey, Site]:
        """The outlines calibrate the view once; each frame's vehicles then refine that."""
        size = pixels.shape[1], pixels.shape[0]
        if size not in self._from_outlines:
            self._from_outlines[size] = calibrate(self._outlines, size, self._hints)
        first, sightings = self._from_outlines[size], self._reader.sight(pixels)
        start = None if first.doubt else first.camera
        calibration = calibrate(self._outlines, size, self._hints, sightings, start)
        site = Site(self._outlines, size, calibration, self._area, self._no_parking)
        vehicles = sightings.on_ground(calibration.camera) if calibration.camera else []
        return confirmed(judge(vehicles, site, Rules()), pixels, calibration.camera), site
