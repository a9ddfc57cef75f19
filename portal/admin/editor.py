"""Writing a wording by hand, with a preview of its split and of what it changes."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from hashlib import sha256
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from knowledge.access import changes_for, editable_documents, folder_ids
from knowledge.changes import planning
from knowledge.changes.dating import NEVER, Wording
from knowledge.changes.planning import Planned
from knowledge.errors import Conflict, NotFound
from knowledge.models import Change, ChangeSet, Document, Level
from knowledge.models.folders import with_setting
from knowledge.parsing.formats.markdown import clean
from portal.admin import proposing, references
from portal.admin.base import errors_on, render
from portal.admin.editable import EditableFolders
from portal.admin.previews import previews
from portal.admin.revisions import history_of, revision_of
from portal.guard import SignedIn


class WordingForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=1000)
    text = forms.CharField(
        label=_("Text"),
        widget=forms.Textarea({"rows": 22}),
        help_text=_("Plain text or Markdown. Each article (第1条, Article 1) or # heading starts a section."),
    )
    effective = proposing.effective_field()
    ends = proposing.ends_field()
    basis = forms.IntegerField()

    left_out: list[str]

    def clean_text(self) -> str:
        text, self.left_out = clean(self.cleaned_data["text"])
        return text

    def wording(self, document: Document, replaces: int | None = None) -> Wording:
        data = self.cleaned_data
        dates = {"effective": data["effective"], "ends": data["ends"] or NEVER}
        return Wording(document, data["title"], data["text"], basis=data["basis"], replaces=replaces, **dates)


def add(request: SignedIn) -> HttpResponse:
    folders = EditableFolders(request.user)
    if not folders.paths:
        raise NotFound
    form = WordingForm(request.POST or None, initial={"folder": request.GET.get("folder")})
    form.fields["folder"] = folders.field(label=_("Folder"))
    if request.user.is_superuser:  # For anyone else, a refused ID would tell of a document in another folder.
        form.fields["key"] = forms.CharField(
            label=_("Document ID"),
            max_length=200,
            required=False,
            help_text=_("Shown in citations, and never changes. Leave empty to have one made."),
        )
    proposing.offer_change_sets(request, form)
    page = Editor(request, form, _("New document"), {"basis": 0})
    if not form.is_valid():
        return page.show()
    data, digest = form.cleaned_data, form.wording(Document()).digest
    # The same form sent twice gives the same ID, and so the same document.
    suffix = sha256(f"{data['folder'].pk} {timezone.localdate()} {digest}".encode()).hexdigest()[:6]
    key = data.get("key") or f"{slugify(data['title'], allow_unicode=True)[:60] or 'doc'}-{suffix}"
    with proposing.one_at_a_time(request.user):
        sent = editable_documents(request.user).filter(key=key, folder=data["folder"], revisions__digest=digest)
        return page.submit(form.wording(sent.first() or Document(key=key, folder=data["folder"])))


def change(request: SignedIn, pk: int) -> HttpResponse:
    start = revision_of(request.user, pk, request.GET.get("revision"))
    document = start.document
    initial = {"title": start.title, "text": start.text, "ends": start.ends}
    form = WordingForm(
        request.POST or None, initial=initial | {"effective": start.effective if start.scheduled else None}
    )
    if start.scheduled:
        label = _("This is a further revision: keep revision %d scheduled too") % start.number
        form.fields["further"] = forms.BooleanField(label=label, required=False)
    proposing.offer_change_sets(request, form)
    scheduled = [each for each in history_of(document) if each.scheduled and each != start]
    context = {"document": document, "start": start, "scheduled": scheduled}
    context |= {"basis": document.edition, "guarded": with_setting("needs_approval", [document.folder_id])}
    page = Editor(request, form, _("Edit"), context)
    if not form.is_valid():
        return page.show()
    if (
        request.POST.get("start", str(start.number)) != str(start.number)
        and form.cleaned_data["basis"] == document.edition
    ):
        page.context["overtaken"] = True  # By a scheduled revision, overnight.
    replaces = start.number if start.scheduled and not form.cleaned_data["further"] else None
    with proposing.one_at_a_time(request.user):
        return page.submit(form.wording(document, replaces))


def draft(request: SignedIn, pk: int, change: int) -> HttpResponse:
    own = changes_for(request.user).filter(change_set=pk, change_set__user=request.user, kind=Change.Kind.WORDING)
    own = own.filter(document__folder__any=folder_ids(request.user, Level.EDIT), revision__number=0)
    # Saving replaces the change, so a page that is sent twice finds it by its document.
    stored = own.filter(pk=change).first() or own.filter(document__key=request.POST.get("document")).first()
    if not (stored and (revision := stored.revision)):
        raise NotFound
    initial = {"title": revision.title, "text": revision.text, "ends": revision.ends}
    form = WordingForm(request.POST or None, initial=initial | {"effective": stored.effective})
    page = Editor(request, form, _("Edit the draft"), {"basis": stored.basis, "draft": stored}, stored)
    if not form.is_valid():
        return page.show()
    replaces = stored.replaces.number if stored.replaces and stored.replaces.scheduled else None
    with proposing.one_at_a_time(request.user):
        return page.submit(form.wording(stored.document, replaces))


class Editor:
    def __init__(
        self, request: SignedIn, form: WordingForm, title: object, context: dict[str, Any], draft: Change | None = None
    ) -> None:
        self.request, self.form, self.title, self.draft = request, form, title, draft
        self.context = context | {"form": form, "basis": request.POST.get("basis", context["basis"])}

    def show(self) -> HttpResponse:
        return render(self.request, "documents/editor", self.title, **self.context).render()

    def submit(self, wording: Wording) -> HttpResponse:
        if "preview" not in self.request.POST and "overtaken" not in self.context:
            with errors_on(self.form), suppress(Conflict):
                return self._save(replace(wording, document=copy(wording.document)))
        with planning.previewing():
            if not self.form.errors:
                with errors_on(self.form):
                    self._preview(wording)
            return self.show()

    def _plan(self, wording: Wording) -> tuple[ChangeSet, Planned]:
        user = self.request.user
        if self.draft:
            return self.draft.change_set, planning.rewrite(user, self.draft, wording)
        change_set = self.form.cleaned_data.get("change_set") or planning.start(user)
        return change_set, planning.add_wordings(user, change_set, [wording])[0]

    @transaction.atomic
    def _save(self, wording: Wording) -> HttpResponse:
        change_set, planned = self._plan(wording)
        keep = bool("draft" in self.request.POST or self.draft or self.form.cleaned_data.get("change_set"))
        if not (response := proposing.publish_or_open(self.request, change_set, keep=keep)):
            proposing.report_wording(self.request, planned.change)
        for warning in self.form.left_out:
            messages.warning(self.request, warning)
        return response or redirect("admin:knowledge_document_detail", wording.document.pk)

    def _preview(self, wording: Wording) -> None:
        seen, wording.basis = wording.basis, None
        change_set, planned = self._plan(wording)
        if (document := wording.document).edition != seen:
            # The page now shows the other admin's wording, so publishing from it is a choice.
            last = document.changes.filter(change_set__state=ChangeSet.State.APPLIED).order_by("basis").last()
            self.context |= {"rival": last, "basis": document.edition}
        shown = previews(self.request.user, Change.objects.filter(pk=planned.change.pk)) if planned.change else []
        self.context |= {"previewed": True, "previews": shown}
        self.context["redirects"] = references.redirects(self.request.user, change_set)
