from importlib.metadata import version

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import path, re_path
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError
from ninja.renderers import JSONRenderer

from agent.walk.limits import OverLimit
from knowledge.errors import NotFound, Refused
from portal.api import documents, uploads, walks
from portal.api.schemas import refuse_unknown_fields
from portal.api.security import PersonalToken, unauthorized
from portal.middleware import POLICY


class ReferencePage(Swagger):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: object) -> HttpResponse:
        response = super().render_page(request, api, **kwargs)
        response["Content-Security-Policy"] = f"{POLICY}; img-src 'self' data:"  # Its stylesheet embeds its icons.
        return response


class UnescapedJSON(JSONRenderer):
    json_dumps_params = {"ensure_ascii": False}


api = NinjaAPI(
    title="Tadoru",
    version=version("tadoru"),
    description="Ask, read and publish as the owner of a personal token. Make one at /accounts/tokens/.",
    urls_namespace="api",
    auth=PersonalToken(),
    renderer=UnescapedJSON(),
    docs=ReferencePage({"validatorUrl": None}),
)
api.add_decorator(refuse_unknown_fields)
api.add_exception_handler(AuthenticationError, unauthorized)
for router in (walks.router, documents.router, uploads.router):
    api.add_router("", router)


@api.exception_handler(Refused)
def refused(request: HttpRequest, error: Refused) -> HttpResponse:
    status = 404 if isinstance(error, NotFound) else 429 if isinstance(error, OverLimit) else 409
    return JsonResponse({"detail": str(error)}, status=status)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: object = None) -> HttpResponse:
    return refused(request, NotFound())


@api.exception_handler(ValidationError)
def malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors[:10])
    return JsonResponse({"detail": "; ".join(problems)}, status=422)


@api.exception_handler(RequestDataTooBig)
@api.exception_handler(TooManyFilesSent)
def too_large(request: HttpRequest, error: object) -> HttpResponse:
    return JsonResponse({"detail": _("The request is too large: divide it, or upload a ZIP archive.")}, status=413)


urlpatterns = [
    path("", api.urls),
    re_path("", csrf_exempt(login_not_required(not_found))),  # JSON, rather than the portal's page.
]
