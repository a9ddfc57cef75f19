"""Health, readiness and metrics, and a log line for each request.

This is the outermost middleware, so that a probe needs neither HTTPS nor the public host name.
"""

import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from knowledge.errors import Refused
from portal.operations import broker, database
from portal.operations.metrics import REQUEST_SECONDS

logger = logging.getLogger("portal.requests")
METHODS = {"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"}


class Monitoring:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.path == "/healthz":
            return JsonResponse({"status": "ok"})
        if request.path == "/readyz":
            return readiness()
        if request.path == "/metrics" and holds_metrics_token(request):
            return HttpResponse(generate_latest(), content_type=CONTENT_TYPE_LATEST)
        started = time.monotonic()
        response = self.get_response(request)
        seconds = time.monotonic() - started
        # The pattern, not the address, which may name a document or hold a search.
        route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
        method = request.method if request.method in METHODS else "other"
        REQUEST_SECONDS.labels(method, route, response.status_code).observe(seconds)
        fields = {"method": method, "route": route, "status": response.status_code, "seconds": round(seconds, 4)}
        logger.info("%s %s %d", method, route, response.status_code, extra={"fields": fields})
        return response


def readiness() -> JsonResponse:
    """Questions are answered without the broker, so only the database can take a process out of service."""
    state = {"database": _state(lambda: database.connect().close()), "broker": _state(broker.require_broker)}
    return JsonResponse(state, status=200 if state["database"] == "ok" else 503)


def _state(check: Callable[[], None]) -> str:
    try:
        check()
    except Refused:
        return "down"
    return "ok"


def holds_metrics_token(request: HttpRequest) -> bool:
    offered = request.headers.get("Authorization", "")
    return bool(settings.METRICS_TOKEN) and constant_time_compare(offered, f"Bearer {settings.METRICS_TOKEN}")
