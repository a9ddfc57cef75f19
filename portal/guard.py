"""What stands in front of every page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from knowledge.errors import NotFound, Refused


class SignedIn(HttpRequest):
    user: User


def page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Needs a sign-in, stays out of caches, and gives one 404 for all that is missing or forbidden."""

    @wraps(view)
    def guarded(request: SignedIn, **arguments: Any) -> HttpResponseBase:
        try:
            return view(request, **arguments)
        except NotFound:
            raise Http404 from None
        except Refused as refusal:
            return render(request, "400.html", {"refusal": refusal}, status=400)

    return never_cache(login_required(guarded))
