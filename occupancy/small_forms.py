"""Refuses a large body sent to a page. Django would spool its files to disk, whoever sent it."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

MAX_FORM_BYTES = 64 * 2**10
View = Callable[[HttpRequest], HttpResponse]


def small_forms(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        is_large = length.isdecimal() and int(length) > MAX_FORM_BYTES
        # The API's parsers have their own limits.
        if is_large and not request.path.startswith("/api/v1/"):
            refusal = f"A form is at most {MAX_FORM_BYTES >> 10} KB.\n"
            return HttpResponse(refusal, content_type="text/plain", status=413)
        return view(request)

    return middleware
