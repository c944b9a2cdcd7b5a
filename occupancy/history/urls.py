"""Addresses, from the site's root."""

from rest_framework.routers import SimpleRouter

from occupancy.api.urls import IN_LOT
from occupancy.history.api import History

router = SimpleRouter()
router.register(f"api/v1/{IN_LOT}/history", History, "history")

urlpatterns = router.urls
