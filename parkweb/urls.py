"""Every HTTP address."""

from csp.decorators import csp_exempt
from django.contrib.auth.views import LogoutView
from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from occupancy import pages
from occupancy.api.errors import no_such_address


def health(request: HttpRequest) -> JsonResponse:
    try:
        connection.cursor().execute("SELECT 1")
        cache.get("health")
    except Exception:
        return JsonResponse({"status": "unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("", include("occupancy.public.urls")),
    path("", include("occupancy.history.urls")),
    path("", include("occupancy.notices.urls")),
    path("", include("occupancy.desk.urls")),
    path("api/v1/", include("occupancy.api.urls")),
    path("api/v1/", include("training.api.urls")),
    re_path(r"^api/v1/", csrf_exempt(no_such_address)),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", csp_exempt()(SpectacularSwaggerView.as_view(url_name="schema"))),
    path("healthz", health),
    path("accounts/login/", pages.SignIn.as_view(), name="login"),
    path("accounts/logout/", LogoutView.as_view()),
    path("accounts/setup/<slug:secret>/", pages.first_admin, name="first-admin"),
    re_path(r"^(?:lots/.*|tokens/|notifications/|apps/|status/)?$", pages.dashboard),
]
