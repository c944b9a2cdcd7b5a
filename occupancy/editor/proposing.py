"""Proposes slots for the editor, in the background. Losing its cache entries costs a click."""

from datetime import datetime, timedelta
from typing import Any

from celery import current_app
from django.core.cache import cache

from occupancy.models import Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.analysis import AnalysedFrame
from occupancy.vision.arrays import Image
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import EncodedFrame, encode_frame, shrunk
from occupancy.vision.slot_finding.proposals import SlotFinder

_WIDEST_PX = 1600
_SAMPLES = 12
_SAMPLE_GAP = timedelta(minutes=5)
_SAMPLES_KEPT_S = 24 * 3600
_SEARCH_S = 180

Samples = list[tuple[datetime, EncodedFrame]]


def sample(analysed: AnalysedFrame) -> None:
    """A frame observer. Until a view has slots, it keeps frames that show where vehicles rest."""
    viewpoint, received = analysed.viewpoint, analysed.received
    if analysed.slots or received.look.fault or not received.placement.fits_outlines:
        return
    now, last = received.received_at, cache.get(f"sampled:{viewpoint.pk}")
    if last and now - last < _SAMPLE_GAP:
        return
    samples = [*_samples(viewpoint), (now, encode_frame(_pixels(received.frame)))]
    if len(samples) > _SAMPLES:
        # Dropping the one with the closest neighbours keeps them spread over the whole time.
        del samples[min(range(1, _SAMPLES), key=lambda i: samples[i + 1][0] - samples[i - 1][0])]
    kept = {f"sampled:{viewpoint.pk}": now, f"samples:{viewpoint.pk}": (_view(viewpoint), samples)}
    cache.set_many(kept, _SAMPLES_KEPT_S)


def start_search(viewpoint: Viewpoint) -> None:
    if not frame_cache.latest(viewpoint.pk):
        raise BadInput("no recent frame has arrived from this camera")
    if (search_of(viewpoint.pk) or {}).get("progress") != "working":
        _report(viewpoint.pk, "working")
        current_app.send_task("occupancy.propose", (viewpoint.pk,), expires=_SEARCH_S)


def search_of(viewpoint_id: int) -> dict[str, Any] | None:
    search: dict[str, Any] | None = cache.get(f"search:{viewpoint_id}")
    return search


def propose_slots(viewpoint_id: int) -> None:
    try:
        viewpoint = Viewpoint.objects.defer("readings").get(pk=viewpoint_id)
        frames = [frame for _, frame in _samples(viewpoint)]
        if latest := frame_cache.latest(viewpoint_id):
            frames.append(latest.frame)
        rows = SlotFinder().find_rows([_pixels(frame) for frame in frames])
    except Exception:
        _report(viewpoint_id, "failed")
        raise
    _report(viewpoint_id, "done", len(frames), [[o.tolist() for o in row] for row in rows])


def _report(viewpoint_id: int, progress: str, frames: int = 0, rows: Any = ()) -> None:
    search = {"progress": progress, "frames": frames, "rows": rows}
    cache.set(f"search:{viewpoint_id}", search, _SEARCH_S)


def _samples(viewpoint: Viewpoint) -> Samples:
    view, samples = cache.get(f"samples:{viewpoint.pk}", (None, []))
    return samples if view == _view(viewpoint) else []


def _view(viewpoint: Viewpoint) -> tuple[Any, ...]:
    return viewpoint.frame_width, viewpoint.frame_height, viewpoint.referenced_at, viewpoint.masks


def _pixels(frame: EncodedFrame) -> Image:
    return shrunk(frame.decode(frame.width / _WIDEST_PX), _WIDEST_PX)
