"""Addresses, from the site's root."""

from django.urls import URLPattern, URLResolver, include, path
from rest_framework.routers import SimpleRouter

from occupancy.api.urls import IN_LOT
from occupancy.desk import api, pages

router = SimpleRouter()
router.register(f"{IN_LOT}/invitations", api.Invitations)
router.register(f"{IN_LOT}/activity", api.Activities)
router.register("manage/lots", api.RetentionPeriods, "retention")

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", include(router.urls)),
    path("accounts/invitation/<slug:token>/", pages.invitation, name="invitation"),
    path("accounts/logout/", pages.SignOut.as_view()),
]
