"""Addresses, from the site's root."""

from django.urls import include, path
from rest_framework.routers import SimpleRouter

from occupancy.api.urls import IN_LOT
from occupancy.notices.api import limits, subscriptions, webhooks

router = SimpleRouter()
router.register("manage/lots", limits.LotLimits, "limits")
router.register(f"{IN_LOT}/webhooks", webhooks.Webhooks)
router.register(f"{IN_LOT}/deliveries", webhooks.Posts)

urlpatterns = [
    path("api/v1/", include(router.urls)),
    path("api/v1/manage/notifications/", subscriptions.Notifications.as_view()),
    path("api/v1/manage/notifications/test/", subscriptions.TestEmail.as_view()),
    path("api/v1/manage/notifications/emails/", subscriptions.Emails.as_view()),
]
