"""When corrections end, by the slot's picture alone, over UFPR05's two days.

Every slot is corrected to its label, and again whenever its correction ends. The thresholds were
checked against the even slots, so the odd ones are reported.
"""

from collections import Counter
from datetime import timedelta
from itertools import pairwise

from benchmarks.common import UFPR05_DAYS, options_parser, outlines_of, print_table, ufpr05
from occupancy.desk.scenes import Glimpse, Scene
from occupancy.vision.frames import inspect_frame
from occupancy.vision.gating import signatures_of, slot_thumbnails
from occupancy.vision.reading import decode_for

_NIGHT = timedelta(hours=1)


def main() -> None:
    frames = ufpr05(options_parser(__doc__).parse_args().data, *UFPR05_DAYS)
    outlines, series = outlines_of(frames[0]), []
    for frame in frames:
        assert frame.taken_at
        grey = decode_for(inspect_frame(frame.read()), outlines)[1]
        signatures = signatures_of(slot_thumbnails(grey, outlines))
        glimpses = [Glimpse.of(frame.taken_at, signature, 0.5) for signature in signatures]
        series.append(list(zip(glimpses, frame.labels, strict=True))[1::2])
    tally: Counter[tuple[str, bool, bool]] = Counter()
    for slot in zip(*series, strict=True):
        scene = Scene.starting_with(slot[0][0])
        for (last, before), (glimpse, label) in pairwise(slot):
            state = "occupied" if before.occupied else "free"
            scene = scene.after(glimpse, state)
            has_changed, has_ended = label.occupied != before.occupied, bool(scene.changed_since)
            if None not in (before.occupied, label.occupied) and glimpse.at - last.at < _NIGHT:
                tally[state, has_changed, has_ended] += 1
            if has_changed or has_ended:
                scene = Scene.starting_with(glimpse)

    def ended(state: str, has_changed: bool) -> str:
        count = tally[state, has_changed, True]
        total = count + tally[state, has_changed, False]
        return f"{count:,} of {total:,} ({count / total:.1%})"

    head = "Corrected to", "Ended by a frame whose label changed", "Ended by any other frame"
    print_table(head, ((s, ended(s, True), ended(s, False)) for s in ("free", "occupied")))


if __name__ == "__main__":
    main()
