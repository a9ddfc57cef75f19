"""Who is calling."""

from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from ninja.errors import HttpError
from ninja.security import HttpBearer

from portal.accounts import tokens
from portal.models import Token


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        if found := tokens.authenticate(token):
            request.user = found.user
        return found


class WritingToken(PersonalToken):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = super().authenticate(request, token)
        if found and not found.may_write:
            raise HttpError(403, _("This token may not change documents: make one that may."))
        return found


def unauthorized(request: HttpRequest, error: object = None) -> JsonResponse:
    detail = _("Send a live personal token in the header “Authorization: Bearer …”.")
    return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
