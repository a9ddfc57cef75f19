"""The cross-references that lead nowhere or have an old number, and the corrections that a change set offers."""

from functools import lru_cache
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.access import Reader, change_sets_for, folder_ids
from knowledge.changes import redirects as redirecting
from knowledge.models import ChangeSet, Level
from knowledge.references import checking, resolving
from portal.admin.base import number_in, paged, render
from portal.guard import SignedIn
from portal.pages.passages import SECTIONS_A_PAGE

CONTEXT = 40  # Characters on either side of a broken reference.
MOST_DOCUMENTS = 50  # Whose references a preview lists at once.
LISTS = {
    "broken": (gettext_lazy("Broken"), checking.broken),
    "outdated": (gettext_lazy("With an old number"), checking.outdated),
    "dismissed": (gettext_lazy("Dismissed"), lambda reader: checking.broken(reader, dismissed=True)),
}


def broken_references(user: User, which: str = "broken") -> list[int]:
    """The keys of those that this editor can mend."""
    editable = folder_ids(user, Level.EDIT)
    return [pk for pk, folder in _listed(Reader.of(user), which) if folder in editable]


@lru_cache(maxsize=16)  # Any change to content or access makes another Reader.
def _listed(reader: Reader, which: str) -> list[tuple[int, int]]:
    return list(LISTS[which][1](reader).values_list("pk", "section__revision__document__folder"))


def redirects(user: User, change_set: ChangeSet) -> dict[str, Any]:
    """For `admin/changes/redirects.html`: the references whose numbers this change set would make wrong."""
    found = redirecting.redirected(user, change_set) if change_set.is_open else []
    found.sort(key=lambda each: not each.correctable)
    shown = found[:MOST_DOCUMENTS]
    correctable = change_set.user == user and any(each.correctable for each in shown)
    return {"documents": shown, "more": len(found) - len(shown), "correctable": correctable}


def correct(request: SignedIn, pk: int) -> HttpResponse:
    change_set = get_object_or_404(change_sets_for(request.user), pk=pk)
    if chosen := {*map(number_in, request.POST.getlist("revision"))}:
        change_set.version = number_in(request.POST.get("version"))
        redirecting.correct(request.user, change_set, chosen)
        messages.success(request, _("The corrected wording was added to this change set."))
    return redirect("admin:knowledge_changeset_detail", pk)


def listing(request: SignedIn) -> HttpResponse:
    user, which = request.user, request.GET["list"] if request.GET.get("list") in LISTS else "broken"
    if request.method == "POST":
        if "confirm" in request.POST:
            checking.confirm(user, number_in(request.POST["confirm"]))
        else:
            key = number_in(request.POST.get("dismiss") or request.POST.get("restore"))
            checking.set_dismissed(user, key, "dismiss" in request.POST)
        return redirect(request.get_full_path())
    page, reader = paged(request, broken_references(user, which)), Reader.of(user)
    page.object_list = LISTS[which][1](reader).filter(pk__any=page.object_list)
    links = resolving.links_of(reader, [mention.section for mention in page]) if which == "outdated" else {}
    for mention in page:
        mention.page = mention.section.position // SECTIONS_A_PAGE + 1
        out = (link for link in links.get(mention.section_id, ()) if not link.incoming and link.text == mention.text)
        mention.target = next((link.section for link in out), None)
        before, found, after = mention.section.paragraphs[mention.paragraph].partition(mention.text)
        if found:
            mention.before = "…" * (len(before) > CONTEXT) + before[-CONTEXT:]
            mention.after = after[:CONTEXT] + "…" * (len(after) > CONTEXT)
    lists = [(name, label) for name, (label, _find) in LISTS.items()]
    return render(request, "documents/references", _("References to check"), page=page, which=which, lists=lists)
