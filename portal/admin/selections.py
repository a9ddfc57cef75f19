"""Withdrawing, reinstating and moving the documents that an editor has selected."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from knowledge.access import Reader, editable_documents
from knowledge.actions.documents import move, set_withdrawn
from knowledge.errors import NotFound, Refused
from knowledge.models import Document
from knowledge.references import resolving
from portal.admin.base import ScopedAdmin, errors_on, number_in
from portal.admin.hierarchy import Hierarchy, folder_field
from portal.guard import SignedIn

ACTIONS = {"withdraw": _("Withdraw"), "reinstate": _("Reinstate"), "move": _("Move to another folder")}


class SelectionPages(ScopedAdmin[Document]):
    def act_page(self, request: SignedIn) -> HttpResponse:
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


def _referring(reader: Reader, documents: list[Document]) -> list[resolving.Link]:
    """The sections of other documents that refer to these."""
    keys = {document.pk for document in documents}
    incoming = resolving.referrers(reader, reader.sections().filter(revision__document__any=keys)).values()
    others = {link.section.pk: link for each in incoming for link in each}
    return [link for link in others.values() if link.section.revision.document_id not in keys]


def _done(action: str, count: int) -> str:
    if action == "move":
        return ngettext("%d document was moved.", "%d documents were moved.", count)
    if action == "withdraw":
        return ngettext("%d document was withdrawn.", "%d documents were withdrawn.", count)
    return ngettext("%d document was reinstated.", "%d documents were reinstated.", count)
