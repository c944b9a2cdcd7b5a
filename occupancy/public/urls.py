"""Addresses, from the site's root."""

from django.urls import include, path
from rest_framework.routers import SimpleRouter

from occupancy.public import documents, feeds, managing, pages, views

router = SimpleRouter()
router.register("manage/lots", managing.Listings, "listing")
router.register("manage/apps", managing.AppKeys)

_api = [
    path("lots/", views.Lots.as_view()),
    path("lots/<slug:slug>/", views.OneLot.as_view()),
    path("lots/<slug:slug>/availability/", views.Availability.as_view()),
    path("lots/<slug:slug>/slots/", views.Slots.as_view()),
    path("lots/<slug:slug>/plan/", views.Plan.as_view()),
    path("lots/<slug:slug>/forecast/", views.Forecast.as_view()),
    path("availability/", views.AllAvailability.as_view()),
    path("feeds/geojson/", feeds.GeoJson.as_view()),
    path("feeds/parkapi/", feeds.ParkApi.as_view()),
    path("feeds/fiware/", feeds.FiwareParkings.as_view()),
    path("feeds/fiware/<slug:slug>/", feeds.FiwareSpots.as_view()),
]

urlpatterns = [
    path("api/v1/", include([*_api, *router.urls])),
    path("api/schema/", documents.Schema.as_view(), name="schema"),
    path("api/docs/", documents.api_browser),
    path("p/<slug:slug>/", pages.lot_page),
    path("p/<slug:slug>/sign/", pages.sign),
]
