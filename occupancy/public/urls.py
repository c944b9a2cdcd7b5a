"""Addresses, from the site's root."""

from django.urls import include, path
from rest_framework.routers import SimpleRouter

from occupancy.public import lots

router = SimpleRouter()
router.register("lots", lots.PublicLots, "public-lot")

urlpatterns = [path("api/v1/", include(router.urls))]
