from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from agent.audit.accounts import acting


def name_the_actor(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Tell the audit log who is behind any change to accounts and groups."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with acting(request.user):
            return respond(request)

    return middleware
