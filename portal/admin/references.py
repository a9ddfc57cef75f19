"""The cross-references that lead nowhere."""

from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.utils.translation import gettext as _

from knowledge.access import Reader, folder_ids
from knowledge.models import ChangeSet, Level
from knowledge.references import checking
from portal.admin.base import paged, render
from portal.guard import SignedIn
from portal.pages.passages import SECTIONS_A_PAGE

PAGES: list[Any] = []
CONTEXT = 40  # Characters on either side of a broken reference.


def broken_references(user: User) -> list[int]:
    """The keys of those that this editor can mend."""
    editable = folder_ids(user, Level.EDIT)
    return [pk for pk, folder in _broken(Reader.of(user)) if folder in editable]


@lru_cache(maxsize=16)  # Any change to content or access makes another Reader.
def _broken(reader: Reader) -> list[tuple[int, int]]:
    return list(checking.broken(reader).values_list("pk", "section__revision__document__folder"))


def redirects(user: User, change_set: ChangeSet) -> list[object]:
    """For `admin/changes/redirects.html`: the references whose numbers this change set would make wrong."""
    return []


def listing(request: SignedIn) -> HttpResponse:
    page = paged(request, broken_references(request.user))
    page.object_list = checking.broken(Reader.of(request.user)).filter(pk__any=page.object_list)
    for mention in page:
        mention.page = mention.section.position // SECTIONS_A_PAGE + 1
        before, found, after = mention.section.paragraphs[mention.paragraph].partition(mention.text)
        if found:
            mention.before = "…" * (len(before) > CONTEXT) + before[-CONTEXT:]
            mention.after = after[:CONTEXT] + "…" * (len(after) > CONTEXT)
    return render(request, "documents/references", _("References that point nowhere"), page=page)
