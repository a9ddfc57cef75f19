"""Parts of a page that depend on what its viewer may read."""

from typing import Any

from django import template
from django.contrib.auth.models import User

from knowledge.access import Reader
from knowledge.actions import originals
from knowledge.changes import announced

register = template.Library()
ON_THE_HOME_PAGE = 5


@register.inclusion_tag("portal/pages/unconfirmed.html")
def unconfirmed_announcements(user: User) -> dict[str, Any]:
    told = announced.told(reader := Reader.of(user))
    waiting = told.filter(confirmed=None)
    wordings = announced.with_messages(reader, list(waiting[:ON_THE_HOME_PAGE]))
    return {"wordings": wordings, "more": waiting.count() - len(wordings), "any": told.exists()}


@register.inclusion_tag("portal/pages/original.html", takes_context=True)
def cited_original(context: template.Context, source: dict[str, Any]) -> dict[str, Any]:
    """The shared file of a citation's document. The files of all the answers on the page are looked up at once."""
    request = context["request"]
    if not hasattr(request, "cited_originals"):
        keys = {each["document"] for turn in context.get("turns") or [context["turn"]] for each in turn.sources}
        request.cited_originals = originals.latest(Reader.of(request.user), keys)
    return {"original": request.cited_originals.get(source["document"])}
