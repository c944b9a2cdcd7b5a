"""What every public view shares. The cache and the rate limit stand in front, in `gateway`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.scoped import validated
from occupancy.api.wire import Pages, QuickJsonRenderer
from occupancy.public.cache import VALID_UNTIL
from occupancy.public.offers import Offer

_SLUG = OpenApiParameter("slug", str, "path", pattern=r"^[-\w]+$", description="Names the lot.")
_ERROR = {"$ref": "#/components/schemas/Error"}
_OTHER_ANSWERS = {
    304: OpenApiResponse(description="Its ETag is still the one in `If-None-Match`."),
    429: OpenApiResponse(_ERROR, "Past the rate limit. Wait the seconds in `Retry-After`."),
    503: OpenApiResponse(_ERROR, "The server cannot answer just now."),
}


def documented(
    name: str, summary: str, shape: Any, query: Any = None, *, of_lot: bool = False
) -> Any:
    keyless_or_not: Any = [{}, {"appKey": []}]
    return extend_schema(
        operation_id=name,
        summary=summary,
        tags=["feeds" if name.startswith("feeds") else "public"],
        auth=keyless_or_not,
        parameters=[*([_SLUG] if of_lot else []), *([query] if query else [])],
        responses=(shape if isinstance(shape, dict) else {200: shape}) | _OTHER_ANSWERS,
    )


class PublicView(views.APIView):
    authentication_classes = ()
    permission_classes = ()
    renderer_classes = (QuickJsonRenderer,)
    now: datetime

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.now = timezone.now()

    @property
    def site(self) -> str:
        return settings.SITE_URL or self.request.build_absolute_uri("/").rstrip("/")

    def query(self, kind: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return validated(kind, self.request.query_params.dict())

    def paged[Item](self, items: Sequence[Item]) -> tuple[dict[str, Any], list[Item]]:
        """The page's count and links, and its items."""
        pages = Pages()
        page = pages.paginate_queryset(items, self.request) or []
        links = {"next": pages.get_next_link(), "previous": pages.get_previous_link()}
        return {"count": len(items), **links}, page

    def answer(self, data: Any, offers: Sequence[Offer], **options: Any) -> Response:
        """Tells the cache when the first of the offers runs out."""
        end = min(filter(None, map(Offer.valid_until, offers)), default=None)
        return Response(data, headers={VALID_UNTIL: str(end.timestamp())} if end else {}, **options)
