"""The HTML that needs no sign-in: a lot's page and its sign."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csp import csp_override
from django.views.decorators.http import require_safe

from occupancy.public.offers import public_lots


@require_safe
@never_cache
def lot_page(request: HttpRequest, slug: str) -> HttpResponse:
    return _shell(request, slug, "page")


@require_safe
@never_cache
@xframe_options_exempt
@csp_override({**settings.SECURE_CSP, "frame-ancestors": []})
def sign(request: HttpRequest, slug: str) -> HttpResponse:
    return _shell(request, slug, "sign")


def _shell(request: HttpRequest, slug: str, view: str) -> HttpResponse:
    """The counts come from the API, so that they are cached and limited like any app's."""
    name = public_lots().filter(slug=slug).values_list("name", flat=True).first()
    context = {"slug": slug, "name": name, "view": view}
    return render(request, "public/lot.html", context, status=404 if name is None else 200)
