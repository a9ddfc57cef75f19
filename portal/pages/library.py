"""Reading the regulations without asking: folders, search, documents and their earlier wordings."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from knowledge.access import Reader
from knowledge.changes.comparison import compare
from knowledge.errors import NotFound
from knowledge.models import Revision, Section
from knowledge.search import search
from portal.guard import SignedIn, page
from portal.pages.passages import SECTIONS_A_PAGE, citation_url, new_headings, outdated, passages, section_url
from portal.pages.sources import downloadable
from portal.rendering import marked_html, plain_text

HITS = 30
NEIGHBOURS = 2  # Sections shown on each side of a cited one.


class SearchForm(forms.Form):
    q = forms.CharField(label=_("Search the regulations"), required=False, max_length=settings.QUESTION_CHARS)


class Address(forms.Form):
    """A place in a document."""

    revision = forms.IntegerField(required=False)
    section = forms.CharField(required=False, strip=False)
    paragraph = forms.IntegerField(required=False)


@dataclass(frozen=True)
class Opened:
    reader: Reader
    revision: Revision
    history: list[Revision]  # Newest first.
    address: dict[str, Any]

    @property
    def earlier(self) -> Revision | None:
        return next(iter(self.history[self.history.index(self.revision) + 1 :]), None)

    def sections(self, revision: Revision) -> QuerySet[Section]:
        return self.reader.past_sections().filter(revision=revision).order_by("position")


@page
def library(request: SignedIn, pk: int | None = None) -> HttpResponse:
    reader, form = Reader.of(request.user), SearchForm(request.GET)
    folders = reader.folders().in_bulk()
    if pk is not None and pk not in folders:
        raise NotFound
    context: dict[str, Any] = {"form": form}
    if form.is_valid() and (query := form.cleaned_data["q"]):
        hits = [_found(hit.section, next(iter(hit.best_paragraphs), 0)) for hit in search(reader, query, HITS)]
        return render(request, "portal/pages/search.html", context | {"query": query, "hits": hits})
    # A folder whose parent is forbidden stands at the top.
    below = [folder for folder in folders.values() if (folder.parent_id if folder.parent_id in folders else None) == pk]
    wordings = reader.revisions().select_related("document").defer("text")
    context |= {"folders": sorted(below, key=lambda folder: folder.pk)}
    if pk is None:
        earlier = reader.history().filter(document=OuterRef("document")).exclude(pk=OuterRef("pk"))
        context["recent"] = wordings.annotate(revises=Exists(earlier)).order_by("-effective", "-pk")[:10]
    else:
        *context["crumbs"], context["folder"] = reader.folders().paths([pk])[pk]
        listed = Paginator(wordings.filter(document__folder=pk).order_by("document_id"), 100)
        context["documents"] = listed.get_page(request.GET.get("page"))
    return render(request, "portal/pages/library.html", context)


@page
def document(request: SignedIn, key: str) -> HttpResponse:
    opened = _open(request, key)
    sections = opened.sections(opened.revision)
    outline = list(sections.defer("paragraphs", "words"))
    cited = next((section for section in outline if section.key == opened.address["section"]), None)
    if opened.address["section"] and not cited:
        raise NotFound
    number = cited.position // SECTIONS_A_PAGE + 1 if cited else request.GET.get("page")
    current = Paginator(sections, SECTIONS_A_PAGE).get_page(number)
    folder = opened.revision.document.folder_id
    context = {
        "page": current,
        "contents": list(zip(outline, new_headings(outline), map(section_url, outline), strict=True)),
        "crumbs": opened.reader.folders().paths([folder])[folder],
    }
    return render(request, "portal/pages/document.html", context | _shown(opened, list(current), cited))


@page
def excerpt(request: SignedIn, key: str) -> HttpResponse:
    """A cited section among its neighbours, to stand beside an answer."""
    opened = _open(request, key)
    sections = opened.sections(opened.revision)
    cited = get_object_or_404(sections, key=opened.address["section"])
    near = sections.filter(position__range=(cited.position - NEIGHBOURS, cited.position + NEIGHBOURS))
    return render(request, "portal/pages/excerpt.html", _shown(opened, list(near), cited))


@page
def changes(request: SignedIn, key: str) -> HttpResponse:
    opened = _open(request, key)
    if not opened.earlier:
        raise NotFound
    rows = compare(opened.sections(opened.earlier), opened.sections(opened.revision))
    shown = [(r, marked_html(r.old_text, "del"), marked_html(r.new_text, "ins")) for r in rows if r.status != "same"]
    context = {"revision": opened.revision, "earlier": opened.earlier, "rows": shown}
    return render(request, "portal/pages/changes.html", context)


def _open(request: SignedIn, key: str) -> Opened:
    reader, address = Reader.of(request.user), Address(request.GET)
    if not address.is_valid():
        raise NotFound
    wordings = reader.history().filter(document__key=key).select_related("document").defer("text")
    history = list(wordings.order_by("-effective", "-number"))
    for revision in history:
        if address.cleaned_data["revision"] in (None, revision.number):
            return Opened(reader, revision, history, address.cleaned_data)
    raise NotFound


def _shown(opened: Opened, sections: list[Section], cited: Section | None) -> dict[str, Any]:
    reader, revision = opened.reader, opened.revision
    stale = outdated(reader, reader.past_sections().filter(key=cited.key)) if cited else set()
    return {
        "revision": revision,
        "history": opened.history,
        "earlier": opened.earlier,
        "superseded": not revision.in_force(reader.day),
        "changed": cited and (cited.key, revision.number) in stale,
        "still_there": cited and reader.sections().filter(key=cited.key).exists(),
        "file": downloadable(reader).filter(pk=revision.pk).values_list("source__name", flat=True).first(),
        "passages": passages(reader, sections),
        "cited": cited,
        "paragraph": opened.address["paragraph"] or 1,
    }


def _found(section: Section, position: int) -> dict[str, Any]:
    revision = section.revision
    place = {"document": revision.document.key, "revision": revision.number, "section": section.key}
    url = citation_url(place | {"paragraph": position + 1})
    return {"section": section, "url": url, "text": plain_text(section.paragraphs[position])}
