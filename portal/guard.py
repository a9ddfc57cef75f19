"""What stands in front of every page."""

from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from knowledge.errors import NotFound, Refused


class SignedIn(HttpRequest):
    user: User


class PageGuard(LoginRequiredMiddleware):
    """Every page needs a sign-in, stays out of caches, and gives one 404 for all that is missing or forbidden."""

    def process_view(self, request: Any, *args: Any) -> HttpResponseBase | None:
        checks_for_itself = request.resolver_match.namespace in ("admin", "api")
        return None if checks_for_itself else super().process_view(request, *args)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        if isinstance(error, NotFound):
            raise Http404 from None
        return render(request, "400.html", {"refusal": error}, status=400) if isinstance(error, Refused) else None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        add_never_cache_headers(response)
        return response
