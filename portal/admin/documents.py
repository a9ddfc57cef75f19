"""Documents: the list, one document with its revisions and sections, and withdrawing and moving."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from knowledge import links
from knowledge.access import Reader, editable_documents
from knowledge.actions.documents import move, set_withdrawn
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Revision
from portal.admin.base import Request, errors_on, number_in, paged
from portal.admin.editor import Editor
from portal.admin.hierarchy import Hierarchy, folder_field
from portal.admin.references import broken_references
from portal.admin.revisions import RevisionPages, history_of, revision_of, sections_of
from portal.pages.sources import downloadable

SECTIONS = 200  # On a page.
CONTEXT = 40  # Characters on either side of a broken reference.
STATES = {
    "in_force": (_("In force"), Q(withdrawn=False, effective__isnull=False)),
    "scheduled": (_("Revision scheduled"), Q(withdrawn=False, due__isnull=False)),
    "withdrawn": (_("Withdrawn"), Q(withdrawn=True)),
}
ACTIONS = {"withdraw": _("Withdraw"), "reinstate": _("Reinstate"), "move": _("Move to another folder")}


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
class DocumentAdmin(Editor, RevisionPages):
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

    def changelist_page(self, request: Request) -> HttpResponse:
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

    def detail_page(self, request: Request, pk: int, number: int | None = None) -> HttpResponse:
        revision = revision_of(request.user, pk, number)
        document, hierarchy, reader = revision.document, Hierarchy(request.user), Reader.of(request.user)
        page: Any = Paginator(sections_of(revision), SECTIONS).get_page(request.GET.get("page"))
        incoming = links.referrers(reader, page)
        broken = list(links.broken(reader).filter(section__revision=revision))
        for section in page:
            section.referrers = incoming[section.pk]
            section.broken = [mention.text for mention in broken if mention.section_id == section.pk]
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

    def references_page(self, request: Request) -> HttpResponse:
        page = paged(request, broken_references(request.user))
        for mention in page:
            mention.page = mention.section.position // SECTIONS + 1
            before, found, after = mention.section.paragraphs[mention.paragraph].partition(mention.text)
            if found:
                mention.before = "…" * (len(before) > CONTEXT) + before[-CONTEXT:]
                mention.after = after[:CONTEXT] + "…" * (len(after) > CONTEXT)
        return self.render(request, "documents/references", _("References that point nowhere"), page=page)

    def act_page(self, request: Request) -> HttpResponse:
        """Asks before it withdraws, reinstates or moves the chosen documents."""
        data = request.POST or request.GET
        action, keys = data.get("action", ""), set(data.getlist("document"))
        if action not in ACTIONS or not keys:
            raise Refused(_("Select some documents first."))
        documents = list(editable_documents(request.user).filter(pk__any=[*map(number_in, keys)]))
        if len(documents) != len(keys):
            raise NotFound
        hierarchy, form = Hierarchy(request.user), forms.Form(request.POST if "confirmed" in request.POST else None)
        if action == "move":
            if not hierarchy.managed.issuperset(document.folder_id for document in documents):
                raise Refused(_("Only a manager of its folder can move a document, since that changes who reads it."))
            form.fields["folder"] = folder_field(hierarchy, label=_("Move to"))
        if form.is_valid():
            with errors_on(form):
                if action == "move":
                    move(request.user, documents, form.cleaned_data["folder"])
                else:
                    set_withdrawn(request.user, documents, action == "withdraw")
                messages.success(request, _done(action, len(documents)) % len(documents))
                if len(documents) == 1:
                    return redirect("admin:knowledge_document_detail", documents[0].pk)
                return redirect("admin:knowledge_document_changelist")
        affected = _referring(Reader.of(request.user), documents) if action == "withdraw" else []
        context = {"form": form, "action": action, "documents": documents, "affected": affected}
        return self.render(request, "documents/act", ACTIONS[action], **context)


def _referring(reader: Reader, documents: list[Document]) -> list[Any]:
    """The sections of other documents that refer to these."""
    keys = {document.pk for document in documents}
    incoming = links.referrers(reader, reader.sections().filter(revision__document__any=keys)).values()
    others = {link.section.pk: link for each in incoming for link in each}
    return [link for link in others.values() if link.section.revision.document_id not in keys]


def _done(action: str, count: int) -> str:
    if action == "move":
        return ngettext("%d document was moved.", "%d documents were moved.", count)
    if action == "withdraw":
        return ngettext("%d document was withdrawn.", "%d documents were withdrawn.", count)
    return ngettext("%d document was reinstated.", "%d documents were reinstated.", count)
