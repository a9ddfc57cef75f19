"""Parts of a page that depend on what its viewer may read."""

from typing import Any

from django import template
from django.contrib.auth.models import User

from knowledge.access import Reader
from knowledge.changes import announced

register = template.Library()
ON_THE_HOME_PAGE = 5


@register.inclusion_tag("portal/pages/unconfirmed.html")
def unconfirmed_announcements(user: User) -> dict[str, Any]:
    told = announced.told(reader := Reader.of(user))
    waiting = told.filter(confirmed=None)
    wordings = announced.with_messages(reader, list(waiting[:ON_THE_HOME_PAGE]))
    return {"wordings": wordings, "more": waiting.count() - len(wordings), "any": told.exists()}
