"""`find_slots`: proposes a layout from one camera's frames, with no database and no torch."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from occupancy.vision.drawing import draw_slots
from occupancy.vision.errors import BadInput, about
from occupancy.vision.frames import encode_jpeg, open_frame
from occupancy.vision.slot_finding.proposals import MAX_FRAMES, SlotFinder, spread_evenly
from occupancy.vision.slot_finding.rows import row_name

_LONGEST_SIDE_PX = 1600
_SAME_SHAPE = 0.02


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--draw", type=Path, metavar="FILE", help="also write a frame with the slots drawn, as JPEG"
    )
    parser.add_argument(
        "frames", nargs="+", type=Path, metavar="FRAME", help=f"of one view; {MAX_FRAMES} are used"
    )


def run(options: Namespace) -> int:
    frames, shape = [], None
    for path in spread_evenly(options.frames):
        with about(path):
            frame = open_frame(path)
            shape = shape or frame.width / frame.height
            if abs(frame.width / frame.height / shape - 1) > _SAME_SHAPE:
                raise BadInput("its shape is not the first frame's; give one camera's frames")
            frames.append(frame.decode(max(frame.width, frame.height) / _LONGEST_SIDE_PX))
    slots = [
        (f"{row_name(row)}{place}", outline)
        for row, outlines in enumerate(SlotFinder().find_rows(frames))
        for place, outline in enumerate(outlines, 1)
    ]
    if not slots:
        print(
            "No slots were found. Frames by day, with some cars parked, work best.", file=sys.stderr
        )
    print(json.dumps({"slots": [{"id": name, "polygon": o.tolist()} for name, o in slots]}))
    if options.draw:
        drawn = draw_slots(frames[len(frames) // 2], [(*slot, "free") for slot in slots])
        options.draw.write_bytes(encode_jpeg(drawn))
    return 0
