"""Writing a wording by hand, with a preview of its split and of what it changes."""

from secrets import token_hex
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from knowledge.changes.publishing import Wording, publish
from knowledge.errors import NotFound
from knowledge.models import Document, Revision, Section
from knowledge.parsing.formats.markdown import clean
from knowledge.parsing.section_ids import section_keys
from knowledge.parsing.splitting import split
from portal.admin.base import errors_on, render
from portal.admin.editable import EditableFolders
from portal.admin.revisions import differences, effective_field, history_of, report_publishing, revision_of, sections_of
from portal.guard import SignedIn


class WordingForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=1000)
    text = forms.CharField(
        label=_("Text"),
        widget=forms.Textarea({"rows": 22}),
        help_text=_("Plain text or Markdown. Each article (第1条, Article 1) or # heading starts a section."),
    )
    effective = effective_field()

    left_out: list[str]

    def clean_text(self) -> str:
        text, self.left_out = clean(self.cleaned_data["text"])
        return text

    def wording(self, document: Document) -> Wording:
        data = self.cleaned_data
        return Wording(document, data["title"], data["text"], data["effective"], based_on=data.get("based_on"))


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
    context: dict[str, Any] = {}
    if form.is_valid():
        data = form.cleaned_data
        key = data.get("key") or f"{slugify(data['title'], allow_unicode=True)[:60] or 'doc'}-{token_hex(3)}"
        wording = form.wording(Document(key=key, folder=data["folder"]))
        if response := _publish(request, form, wording):
            return response
        context["sections"] = _split(wording, [])
    return render(request, "documents/editor", _("New document"), form=form, **context)


def change(request: SignedIn, pk: int) -> HttpResponse:
    start = revision_of(request.user, pk, request.GET.get("revision"))
    document, today = start.document, timezone.localdate()
    history = list(history_of(document))
    scheduled = [revision for revision in history if revision.state == "scheduled"]
    planned = start.effective if start in scheduled else None
    initial = {"title": start.title, "text": start.text, "effective": planned}
    form = WordingForm(request.POST or None, initial=initial)
    form.fields["based_on"] = forms.IntegerField()
    context: dict[str, Any] = {"based_on": request.POST.get("based_on", history[0].number)}
    if form.is_valid():
        wording = form.wording(document)
        if response := _publish(request, form, wording):
            return response
        latest = history_of(document)[0]
        if latest.number != wording.based_on:
            # The page now shows the other admin's wording, so publishing from it is a choice.
            context |= {"rival": latest, "based_on": latest.number}
        day = wording.effective or today
        replaced = context.get("rival") or next((each for each in history if each.in_force(day)), start)
        context |= _preview(request, wording, replaced)
    context |= {"document": document, "start": start, "scheduled": [each for each in scheduled if each != start]}
    return render(request, "documents/editor", _("Edit"), form=form, **context)


def _publish(request: SignedIn, form: WordingForm, wording: Wording) -> HttpResponse | None:
    if "preview" not in request.POST:
        with errors_on(form):
            report_publishing(request, publish(request.user, [wording])[0])
            for warning in form.left_out:
                messages.warning(request, warning)
            return redirect("admin:knowledge_document_detail", wording.document.pk)
    return None


def _preview(request: SignedIn, wording: Wording, replaced: Revision) -> dict[str, Any]:
    old = list(sections_of(replaced))
    new = _split(wording, old)
    return {"sections": new, "replaced": replaced, "differences": differences(request.user, old, new)}


def _split(wording: Wording, previous: list[Section]) -> list[Section]:
    """The sections that publishing would store."""
    parts = split(wording.text, wording.title)
    keys = section_keys(wording.document.key, parts, previous, set())
    return [Section(key=key, position=n, **vars(part)) for n, (part, key) in enumerate(zip(parts, keys, strict=True))]
