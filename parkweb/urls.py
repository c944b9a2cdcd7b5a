"""Every HTTP address."""

from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt

from occupancy import pages
from occupancy.api.errors import no_such_address

urlpatterns = [
    path("", include("occupancy.public.urls")),
    path("", include("occupancy.history.urls")),
    path("", include("occupancy.notices.urls")),
    path("", include("occupancy.desk.urls")),
    path("", include("parkweb.monitoring.urls")),
    path("api/v1/", include("occupancy.api.urls")),
    path("api/v1/", include("training.api.urls")),
    re_path(r"^api/v1/", csrf_exempt(no_such_address)),
    path("accounts/login/", pages.SignIn.as_view(), name="login"),
    path("accounts/setup/<slug:secret>/", pages.first_admin, name="first-admin"),
    re_path(r"^(?:lots/.*|tokens/|notifications/|apps/|status/)?$", pages.dashboard),
]
