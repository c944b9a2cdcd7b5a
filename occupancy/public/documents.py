"""The OpenAPI document and its browser."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiYamlRenderer
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

api_browser = SpectacularSwaggerSplitView.as_view(
    template_name="public/api_browser.html", template_name_js="public/api_browser.js"
)


class Schema(SpectacularAPIView):
    """It takes a second to work out, and is the same for everyone until the next release."""

    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
        renderer = request.accepted_renderer
        headers = {"Content-Disposition": f'inline; filename="Parkweb.{renderer.format}"'}
        media_type = f"{renderer.media_type}; charset=utf-8"
        return HttpResponse(_rendered(renderer.format), media_type, headers=headers)


@cache
def _rendered(format: str) -> bytes:
    renderer: Any = JSONRenderer() if format == "json" else OpenApiYamlRenderer()
    document = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(renderer.render(document, renderer.media_type, {}))
