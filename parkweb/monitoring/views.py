"""The addresses that load balancers, Prometheus and the status page ask."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from occupancy.api.scoped import require_site_admin
from parkweb.monitoring import probes
from parkweb.monitoring.exposition import OverviewCollector
from parkweb.monitoring.overview import take_overview
from parkweb.monitoring.status import SiteStatus, status_of


@never_cache
def health(request: HttpRequest, needs: tuple[str, ...]) -> JsonResponse:
    if failing := [name for name, answers in probes.answering(*needs).items() if not answers]:
        return JsonResponse({"status": "unavailable", "failing": failing}, status=503)
    return JsonResponse({"status": "ok"})


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _plain("Metrics are off. Set PARKWEB_METRICS_TOKEN.\n", 404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token, settings.METRICS_TOKEN):
        refusal = _plain("Send PARKWEB_METRICS_TOKEN as a bearer token.\n", 401)
        refusal["WWW-Authenticate"] = "Bearer"
        return refusal
    return _plain(generate_latest(OverviewCollector(take_overview(timezone.now()))), 200)


def _plain(text: str | bytes, status: int) -> HttpResponse:
    return HttpResponse(text, content_type=CONTENT_TYPE_PLAIN_0_0_4, status=status)


class Status(APIView):
    @extend_schema(tags=["site"], responses=SiteStatus)
    def get(self, request: Request) -> Response:
        """The processes, queues, cameras and recent timings. For site administrators only."""
        require_site_admin(request, "see the site's status")
        return Response(status_of(take_overview(timezone.now()), request).model_dump(mode="json"))
