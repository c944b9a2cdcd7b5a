"""What the editor loads and saves: a viewpoint's drawing, and a level's plan."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework import exceptions, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.live_map import CornersField
from occupancy.api.scoped import LotAdminViewSet, LotScopedViewSet, parsed, stored_image_response
from occupancy.api.wire import OutlinesParser, check_body_size
from occupancy.editor import arranging, proposing
from occupancy.editor.drawings import drawing_of, save_drawing
from occupancy.editor.merging import Drawing, DrawingEdit
from occupancy.editor.previewing import Sketch, preview
from occupancy.models import Level, Viewpoint
from occupancy.vision.frames import MAX_FRAME_BYTES

_PICTURE = {"type": "string", "format": "binary"}


class SavedDrawing(BaseModel):
    drawing: Drawing
    notes: list[str]


class FindingSerializer(serializers.Serializer[Any]):
    p_occupied = serializers.FloatField(allow_null=True)
    warning = serializers.CharField(allow_null=True)
    fault = serializers.CharField(allow_null=True, help_text="Why it cannot be saved.")


class PreviewSerializer(serializers.Serializer[Any]):
    slots = FindingSerializer(many=True)
    zones = FindingSerializer(many=True)
    masks = FindingSerializer(many=True)


class SearchSerializer(serializers.Serializer[Any]):
    progress = serializers.ChoiceField(["working", "done", "failed"])
    frames = serializers.IntegerField(help_text="How many it looked at.")
    rows = serializers.ListField(child=serializers.ListField(child=CornersField()))


@extend_schema(tags=["editor"])
class Drawings(LotAdminViewSet):
    queryset = Viewpoint.objects.select_related("camera__lot").defer("readings")
    lot_path = "camera__lot"
    parser_classes = (OutlinesParser,)

    @extend_schema(responses=Drawing)
    @action(detail=True)
    def drawing(self, request: Request, **kwargs: str) -> Response:
        """All of the lot's slots with their outlines here, and this viewpoint's zones and masks."""
        return Response(drawing_of(self.get_object()).model_dump())

    @extend_schema(request=DrawingEdit, responses=SavedDrawing)
    @drawing.mapping.patch
    def change_drawing(self, request: Request, **kwargs: str) -> Response:
        """Applies what differs between `base` and `draft`, keeping what others have saved.

        The answer is 409 when they changed the same thing, unless `on_conflict` says who wins.
        """
        viewpoint = self.get_object()
        notes = save_drawing(viewpoint, parsed(DrawingEdit, request.data))
        return Response(SavedDrawing(drawing=drawing_of(viewpoint), notes=notes).model_dump())

    @extend_schema(request=Sketch, responses=PreviewSerializer)
    @action(detail=True, methods=["post"])
    def preview(self, request: Request, **kwargs: str) -> Response:
        """Reads outlines in the latest frame and checks them, storing nothing."""
        return Response(preview(self.get_object(), parsed(Sketch, request.data)))

    @extend_schema(responses=SearchSerializer)
    @action(detail=True)
    def proposals(self, request: Request, **kwargs: str) -> Response:
        """How the latest search for slots stands. It is kept for three minutes."""
        if not (search := proposing.search_of(self.get_object().pk)):
            raise exceptions.NotFound("No search has ended lately. Is a vehicles worker running?")
        return Response(search)

    @extend_schema(request=None, responses={202: SearchSerializer})
    @proposals.mapping.post
    def find_slots(self, request: Request, **kwargs: str) -> Response:
        """Starts a search for slots in the viewpoint's frames. It stores none."""
        proposing.start_search(viewpoint := self.get_object())
        return Response(proposing.search_of(viewpoint.pk), status=202)


@extend_schema(tags=["editor"])
class Plans(LotScopedViewSet):
    queryset = Level.objects.all()
    parser_classes = (OutlinesParser,)

    @extend_schema(request=arranging.Arrangement, responses={204: None})
    @action(detail=True, methods=["patch"])
    def plan(self, request: Request, **kwargs: str) -> Response:
        """Moves slots, cameras or the picture. The other slots are fixed where they are."""
        arranging.arrange_level(self.get_object(), parsed(arranging.Arrangement, request.data))
        return Response(status=204)

    @extend_schema(responses={204: None})
    @plan.mapping.delete
    def forget_plan(self, request: Request, **kwargs: str) -> Response:
        """Forgets the places given by hand, so that the cameras' measurements show again."""
        arranging.forget_arrangement(self.get_object())
        return Response(status=204)

    @extend_schema(responses={(200, "image/*"): bytes})
    @action(detail=True)
    def underlay(self, request: Request, **kwargs: str) -> HttpResponse:
        """The floor plan or aerial picture that lies under the level's map."""
        return stored_image_response(self.get_object().underlay_key)

    @extend_schema(request={"image/*": _PICTURE}, responses={204: None})
    @underlay.mapping.put
    def replace_underlay(self, request: Request, **kwargs: str) -> Response:
        """The body is a JPEG, PNG or WebP picture."""
        level = self.get_object()
        check_body_size(request, MAX_FRAME_BYTES, "A picture")
        arranging.set_underlay(level, request.stream.read() if request.stream else b"")
        return Response(status=204)

    @extend_schema(responses={204: None})
    @underlay.mapping.delete
    def remove_underlay(self, request: Request, **kwargs: str) -> Response:
        arranging.set_underlay(self.get_object(), None)
        return Response(status=204)
