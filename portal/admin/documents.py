"""The list of documents, from which editors withdraw, reinstate and move them."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext_lazy

from knowledge.access import Reader, editable_documents, folder_ids
from knowledge.errors import NotFound, Refused
from knowledge.models import Change, Document, Level, Revision
from knowledge.models.documents import State
from knowledge.references import resolving
from portal.admin import proposing
from portal.admin.base import PAGE, ScopedAdmin, errors_on, number_in, render
from portal.admin.editable import EditableFolders

STATES = {
    "in_force": (_("In force"), Q(withdrawn=False, effective__isnull=False)),
    "scheduled": (_("Revision scheduled"), Q(withdrawn=False, coming__isnull=False)),
    "withdrawn": (_("Withdrawn"), Q(withdrawn=True)),
}
# Each action's name, and what is said when it is done.
ACTIONS = {
    "withdraw": (_("Withdraw"), ngettext_lazy("%d document was withdrawn.", "%d documents were withdrawn.")),
    "reinstate": (_("Reinstate"), ngettext_lazy("%d document was reinstated.", "%d documents were reinstated.")),
    "move": (_("Move to another folder"), ngettext_lazy("%d document was moved.", "%d documents were moved.")),
}


def with_dates(documents: QuerySet[Document]) -> QuerySet[Any]:
    """With `effective` and `ends`, the days of the present wording, and `coming`, that of the next."""
    today, own = timezone.localdate(), Revision.objects.filter(document=OuterRef("pk"), state=State.PUBLISHED)
    current, coming = own.in_force(today)[:1], own.filter(effective__gt=today).order_by("effective")[:1]
    days = {
        "effective": current.values("effective"),
        "ends": current.values("ends"),
        "coming": coming.values("effective"),
    }
    return documents.annotate(**{name: Subquery(day) for name, day in days.items()})


class StateFilter(admin.SimpleListFilter):
    title, parameter_name = _("state"), "state"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, Any]]:
        return [(state, label) for state, (label, _condition) in STATES.items()]

    def queryset(self, request: Any, queryset: QuerySet[Document]) -> QuerySet[Document]:
        state = STATES.get(self.value() or "")
        return queryset.filter(state[1]).order_by("due", "pk") if state else queryset


class FolderFilter(admin.SimpleListFilter):
    """A folder with all below it. The choices go one level below the chosen folder, as far as they fit."""

    title, parameter_name = _("folder"), "folder"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        self.folders = folders = EditableFolders(request.user)
        self.chosen = folders.paths[folders.get(key).pk] if (key := self.value()) else []
        offered = [pk for pk, path in folders.paths.items() if set(path[:-1]) <= set(self.chosen)]
        return [(str(pk), folders.name(pk)) for pk in offered[:PAGE]]

    def queryset(self, request: Any, queryset: QuerySet[Document]) -> QuerySet[Document]:
        return queryset.filter(folder__any=self.folders.within(self.chosen[-1])) if self.chosen else queryset


def act(model_admin: Any, request: Any, selected: QuerySet[Document]) -> HttpResponse | None:
    """Ask, and then withdraw, reinstate or move the selected documents."""
    action, documents = request.POST["action"], list(selected)
    form = forms.Form(request.POST if "confirmed" in request.POST else None)
    if action == "move":
        if not folder_ids(request.user, Level.MANAGE).issuperset(document.folder_id for document in documents):
            raise Refused(_("Only a manager of its folder can move a document, since that changes who reads it."))
        form.fields["folder"] = EditableFolders(request.user).field(label=_("Move to"))
    proposing.offer_change_sets(request, form)
    title, done = ACTIONS[action]
    if form.is_valid():
        with errors_on(form):
            fields = {"folder": form.cleaned_data["folder"]} if action == "move" else {}
            if response := proposing.propose(request, form, Change.Kind(action), documents, **fields):
                return response
            messages.success(request, done % len(documents))
            return redirect("admin:knowledge_document_detail", documents[0].pk) if len(documents) == 1 else None
    affected = _referring(Reader.of(request.user), documents) if action == "withdraw" else []
    keys = ",".join(str(document.pk) for document in documents)  # In one field: Django takes 1,000 at most.
    return render(request, "documents/act", title, form=form, documents=documents, keys=keys, affected=affected)


@admin.register(Document)
class DocumentAdmin(ScopedAdmin[Document]):
    list_display = ("document", "key", "place", "state")
    list_filter = (StateFilter, FolderFilter)
    search_fields = ("title", "key")
    change_list_template = "admin/documents/list.html"

    def get_queryset(self, request: Any) -> QuerySet[Document]:
        return with_dates(editable_documents(request.user)).order_by("pk")

    def has_add_permission(self, request: Any) -> bool:
        return False  # The editor has pages of its own.

    def get_changelist_instance(self, request: Any) -> Any:
        listing: Any = super().get_changelist_instance(request)
        folders = EditableFolders(request.user)
        listing.has_folders = bool(folders.paths)
        for document in listing.result_list:
            document.place = folders.name(document.folder_id)
        return listing

    def get_actions(self, request: Any) -> dict[str, Any]:
        manages = folder_ids(request.user, Level.MANAGE)
        return {name: (act, name, title) for name, (title, _done) in ACTIONS.items() if manages or name != "move"}

    def response_action(self, request: Any, queryset: QuerySet[Document], *args: Any) -> Any:
        """A confirmation acts on exactly the documents that it showed, whatever has been published or moved since."""
        if "confirmed" not in request.POST or request.POST.get("action") not in ACTIONS:
            for key in request.POST.getlist("_selected_action"):
                number_in(key)  # Django would crash on anything else.
            return super().response_action(request, queryset)
        shown = {*map(number_in, request.POST.get("_selected_action", "").split(","))}
        if len(documents := editable_documents(request.user).filter(pk__any=shown)) < len(shown):
            raise NotFound
        return act(self, request, documents)

    @admin.display(description=_("Title"), ordering="title")
    def document(self, document: Document) -> str:
        address = reverse("admin:knowledge_document_detail", args=[document.pk])
        return format_html('<a class="title" href="{}">{}</a>', address, document.title)

    @admin.display(description=_("Folder"))
    def place(self, document: Any) -> str:
        return str(document.place)

    @admin.display(description=_("State"))
    def state(self, document: Document) -> str:
        return render_to_string("admin/parts/state.html", {"document": document})


def _referring(reader: Reader, documents: list[Document]) -> list[resolving.Link]:
    """The sections of other documents that refer to these."""
    keys = {document.pk for document in documents}
    incoming = resolving.referrers(reader, reader.sections().filter(revision__document__any=keys)).values()
    others = {link.section.pk: link for each in incoming for link in each}
    return [link for link in others.values() if link.section.revision.document_id not in keys]
