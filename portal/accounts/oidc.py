"""The OpenID Connect exchange. Authlib checks the state, nonce, signature, issuer, audience and expiry."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from requests import RequestException

from knowledge.errors import Refused
from portal.accounts.identities import admit

logger = logging.getLogger(__name__)


def _with_provider(view: Callable[[HttpRequest, Any], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Give a view the provider's client, and take any failure back to the sign-in page."""

    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        if not settings.OIDC_ISSUER:
            raise Http404
        provider = OAuth().register(
            "provider",
            client_id=settings.OIDC_CLIENT_ID,
            client_secret=settings.OIDC_CLIENT_SECRET,
            server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.OIDC_SCOPES, "code_challenge_method": "S256", "default_timeout": 10},
        )
        try:
            return view(request, provider)
        except (AuthlibBaseError, RequestException) as error:
            logger.warning("Single sign-on failed: %r", error)
            messages.error(request, _("Single sign-on failed. Try again, or ask an administrator to check the log."))
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect("login")

    return login_not_required(guarded)


@_with_provider
def begin(request: HttpRequest, provider: Any) -> HttpResponse:
    target = request.GET.get("next", "")
    request.session["after_sign_in"] = target if url_has_allowed_host_and_scheme(target, None) else ""
    path = reverse("oidc_finish")
    callback = settings.URL + path if settings.URL else request.build_absolute_uri(path)
    response: HttpResponse = provider.authorize_redirect(request, callback)
    return response


@_with_provider
def finish(request: HttpRequest, provider: Any) -> HttpResponse:
    checks = {"aud": {"essential": True, "value": settings.OIDC_CLIENT_ID}}
    token = provider.authorize_access_token(request, claims_options=checks)
    if "id_token" not in token or "userinfo" not in token:
        raise Refused(_("The provider sent no ID token: ask an administrator to check the “openid” scope."))
    target = request.session.pop("after_sign_in", "")
    auth.login(request, admit(token["userinfo"]))
    return HttpResponseRedirect(target or settings.LOGIN_REDIRECT_URL)
