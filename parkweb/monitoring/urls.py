"""Addresses, from the site's root."""

from django.urls import path

from parkweb.monitoring import views

urlpatterns = [
    path("livez", views.health, {"needs": ()}),
    path("healthz", views.health, {"needs": ("database", "cache")}),
    # Not the files: states are still read and served without them.
    path("readyz", views.health, {"needs": ("database", "cache", "migrations")}),
    path("metrics", views.metrics),
    path("api/v1/manage/status/", views.Status.as_view()),
]
