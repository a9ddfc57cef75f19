"""The admin site: who gets in, which pages it has, and how a refusal is shown."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from knowledge.errors import NotFound, Refused
from portal.admin.expired import kept_text

# The first two look up objects of any model, around the folder check. The portal has its own password page.
UNUSED = ("autocomplete", "view_on_site", "password_change", "password_change_done")


class Site(admin.AdminSite):
    site_title = site_header = _("Tadoru admin")

    def get_urls(self) -> list[Any]:
        from portal.admin.urls import PAGES  # Models are not loaded yet when the site is made.

        own = [path(route, self.admin_view(view), name=name) for route, view, name in PAGES]
        return own + [url for url in super().get_urls() if getattr(url, "name", "") not in UNUSED]

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        guarded = super().admin_view(_refusing(view), cacheable)

        @wraps(guarded)
        def keeping_text(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            return (not request.user.is_authenticated and kept_text(request)) or guarded(request, *args, **kwargs)

        return keeping_text

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in page, the portal's, which is throttled and offers single sign-on."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise Http404
        return redirect("admin:index")

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")


def _refusing(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, *args, **kwargs)
        except (NotFound, PermissionDenied):
            if kept := kept_text(request):
                return kept
            raise Http404 from None
        except Refused as refusal:
            messages.error(request, str(refusal))
            came_from = request.headers.get("Referer")
            elsewhere = request.method == "POST" or came_from != request.build_absolute_uri()
            if elsewhere and url_has_allowed_host_and_scheme(came_from, request.get_host()):
                return HttpResponseRedirect(str(came_from))
            return redirect("admin:index")

    return guarded
