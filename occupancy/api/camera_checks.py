"""What an installer is shown to check: a camera's test, and a realignment."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from occupancy import editing
from occupancy.api.live_map import MapViewSerializer
from occupancy.api.scoped import data_url
from occupancy.cameras import source_of
from occupancy.fetching.outcomes import CaptureFailed, Step
from occupancy.models import Camera, ReferenceFrame, Viewpoint
from occupancy.pipeline import realignment
from occupancy.pipeline.intake import frames_by_view
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import EncodedFrame, encode_jpeg, inspect_frame, shrunk

_SHOWN_PX = 1280


def tested(camera: Camera) -> dict[str, Any]:
    """Captures a frame and stores nothing. A saved camera's masks apply."""
    now, camera.cursor = timezone.now(), ""
    try:
        if not (captured := source_of(camera).capture(camera, now)):
            within = camera.reading_lifetime // timedelta(seconds=1)
            nothing = f"no frame has come in the last {within} seconds"
            raise CaptureFailed(
                Step.PATH, "upload a video" if camera.source == "video" else nothing
            )
        if camera.pk:
            frame = next(iter(frames_by_view(camera, captured.data, now).values())).unaligned
        else:
            frame = inspect_frame(captured.data)
        detail = f"The camera sends {frame.width} by {frame.height} pixels."
        return {"ok": True, "step": None, "detail": detail, "frame": _preview(frame)}
    except CaptureFailed as error:
        step, fault = error.step, str(error)
    except OSError as error:
        step, fault = Step.PATH, str(error.strerror)
    except BadInput as error:
        step, fault = Step.DECODING, str(error)
    return {"ok": False, "step": step, "detail": f"{fault[0].upper()}{fault[1:]}.", "frame": None}


class ProposalSerializer(serializers.Serializer[Any]):
    token = serializers.CharField()
    frame = serializers.CharField(help_text="The latest frame, as a data URL.")
    reference = serializers.CharField(allow_null=True, help_text="The reference frame, likewise.")
    is_found = serializers.BooleanField(help_text="Whether the frame shows the reference's scene.")
    before = MapViewSerializer(many=True)
    after = MapViewSerializer(many=True, help_text="Without the slots that have left the frame.")


class AcceptanceSerializer(serializers.Serializer[Any]):
    token = serializers.CharField(max_length=64)
    move_outlines = serializers.BooleanField(default=True)


def proposed(viewpoint: Viewpoint) -> dict[str, Any]:
    proposal, before = realignment.propose(viewpoint), editing.layout_of(viewpoint)
    after = realignment.moved_layout(viewpoint, proposal.motion) if proposal.motion else before
    stored = ReferenceFrame.objects.filter(pk=viewpoint.pk).first()
    return {
        "token": proposal.token,
        "frame": _preview(proposal.received.unaligned),
        "reference": data_url(bytes(stored.jpeg)) if stored else None,
        "is_found": proposal.motion is not None,
        "before": before["slots"],
        "after": after["slots"],
    }


def _preview(frame: EncodedFrame) -> str:
    return data_url(encode_jpeg(shrunk(frame.decode(frame.width / _SHOWN_PX), _SHOWN_PX)))
