"""Documents: the list, and one document with its revisions and sections."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.access import Reader, editable_documents
from knowledge.models import Document, Revision
from knowledge.references import checking, resolving
from portal.admin.base import paged
from portal.admin.editor import Editor
from portal.admin.hierarchy import Hierarchy
from portal.admin.references import ReferencePages
from portal.admin.revisions import RevisionPages, history_of, revision_of, sections_of
from portal.admin.selections import ACTIONS, SelectionPages
from portal.guard import SignedIn
from portal.pages.passages import SECTIONS_A_PAGE
from portal.pages.sources import downloadable

STATES = {
    "in_force": (_("In force"), Q(withdrawn=False, effective__isnull=False)),
    "scheduled": (_("Revision scheduled"), Q(withdrawn=False, due__isnull=False)),
    "withdrawn": (_("Withdrawn"), Q(withdrawn=True)),
}


class Filters(forms.Form):
    q = forms.CharField(label=_("Title or ID"), required=False, widget=forms.SearchInput)
    state = forms.ChoiceField(
        label=_("State"), required=False, choices=[("", _("Any")), *((key, each[0]) for key, each in STATES.items())]
    )


def listed(documents: QuerySet[Document]) -> QuerySet[Any]:
    """With `effective`, the day since which the present wording has been in force."""
    today = timezone.localdate()
    current = Revision.objects.filter(document=OuterRef("pk"), effective__lte=today, until__gt=today)
    return documents.annotate(effective=Subquery(current.values("effective")[:1])).order_by("pk")


@admin.register(Document)
class DocumentAdmin(Editor, RevisionPages, ReferencePages, SelectionPages):
    routes = {
        "": "changelist",
        "add/": "add",
        "act/": "act",
        "references/": "references",
        "<int:pk>/": "detail",
        "<int:pk>/change/": "change",
        "<int:pk>/revisions/<int:number>/": "detail",
        "<int:pk>/revisions/<int:number>/compare/": "compare",
        "<int:pk>/revisions/<int:number>/restore/": "restore",
        "<int:pk>/revisions/<int:number>/cancel/": "cancel",
    }

    def changelist_page(self, request: SignedIn) -> HttpResponse:
        hierarchy, filters = Hierarchy(request.user), Filters(request.GET)
        filters.is_valid()
        documents = listed(editable_documents(request.user))
        folder = hierarchy.get(request.GET["folder"]) if request.GET.get("folder") else None
        if folder:
            documents = documents.filter(folder__any=hierarchy.within(folder.pk))
        for word in filters.cleaned_data.get("q", "").split()[:20]:
            documents = documents.filter(Q(title__icontains=word) | Q(key__icontains=word))
        if state := filters.cleaned_data.get("state"):
            documents = documents.filter(STATES[state][1]).order_by("due", "pk")
        page = paged(request, documents)
        for document in page:
            document.place = hierarchy.path(document.folder_id)
        return self.render(
            request,
            "documents/list",
            _("Documents"),
            page=page,
            filters=filters,
            folder=folder,
            trail=hierarchy.trail(folder.pk if folder else None),
            actions={name: label for name, label in ACTIONS.items() if name != "move" or hierarchy.managed},
            has_folders=bool(hierarchy.folders),
        )

    def detail_page(self, request: SignedIn, pk: int, number: int | None = None) -> HttpResponse:
        revision = revision_of(request.user, pk, number)
        document, hierarchy, reader = revision.document, Hierarchy(request.user), Reader.of(request.user)
        page = paged(request, sections_of(revision), SECTIONS_A_PAGE)
        incoming = resolving.referrers(reader, page)
        broken = checking.broken(reader).filter(section__any=[each.pk for each in page]).values_list("section", "text")
        for section in page:
            section.referrers = incoming[section.pk]
            section.broken = [text for source, text in broken if source == section.pk]
        return self.render(
            request,
            "documents/detail",
            revision.title,
            document=document,
            revision=revision,
            history=history_of(document),
            downloadable=set(downloadable(reader).filter(document=document).values_list("pk", flat=True)),
            page=page,
            trail=hierarchy.trail(document.folder_id),
            managed=document.folder_id in hierarchy.managed,
            today=reader.day,
        )
