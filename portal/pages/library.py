"""Reading the regulations without asking: folders, search, documents and their earlier wordings."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from django import forms
from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from knowledge.access import Reader
from knowledge.changes.comparison import compare
from knowledge.errors import NotFound
from knowledge.models import Revision, Section
from knowledge.search import search
from portal.guard import SignedIn
from portal.pages import passages
from portal.pages.sources import downloadable
from portal.rendering import marked_html, plain_text

HITS = 30
NEIGHBOURS = 2  # Sections shown on each side of a cited one.


class SearchForm(forms.Form):
    q = forms.CharField(label=_("Search the regulations"), required=False, max_length=settings.QUESTION_CHARS)


class PlaceForm(forms.Form):
    """The part of a query string that names a place in a document."""

    revision = forms.IntegerField(required=False)
    section = forms.CharField(required=False, strip=False)
    paragraph = forms.IntegerField(required=False)


def library(request: SignedIn, pk: int | None = None) -> HttpResponse:
    reader, form = Reader.of(request.user), SearchForm(request.GET)
    if pk is not None and pk not in reader.folder_ids:
        raise NotFound
    if form.is_valid() and (query := form.cleaned_data["q"]):
        hits = [_search_result(hit.section, next(iter(hit.best_paragraphs), 0)) for hit in search(reader, query, HITS)]
        return render(request, "portal/pages/search.html", {"form": form, "query": query, "hits": hits})
    folders, wordings = reader.folders().order_by("pk"), reader.revisions().select_related("document").defer("text")
    context: dict[str, Any] = {"form": form}
    if pk is None:
        # A folder whose parent is forbidden stands at the top.
        context["folders"] = [folder for folder in folders if folder.parent_id not in reader.folder_ids]
        newest = wordings.order_by("-effective", "-pk")
        context["recent"] = newest.annotate(revises=passages.has_earlier_wording(reader))[:10]
    else:
        context["folders"] = folders.filter(parent=pk)
        *context["crumbs"], context["folder"] = folders.paths([pk])[pk]
        listed = Paginator(wordings.filter(document__folder=pk).order_by("document_id"), 100)
        context["documents"] = listed.get_page(request.GET.get("page"))
    return render(request, "portal/pages/library.html", context)


def _search_result(section: Section, position: int) -> dict[str, Any]:
    revision = section.revision
    place = {"document": revision.document.key, "revision": revision.number, "section": section.key}
    url = passages.citation_url(place | {"paragraph": position + 1})
    return {"section": section, "url": url, "text": plain_text(section.paragraphs[position])}


class RequestedWording:
    """The wording of a document that a request names, or else the newest."""

    def __init__(self, request: SignedIn, key: str) -> None:
        self.reader, form = Reader.of(request.user), PlaceForm(request.GET)
        if not form.is_valid():
            raise NotFound
        self.place = form.cleaned_data
        wordings = self.reader.history().filter(document__key=key).select_related("document").defer("text")
        self.history = list(wordings.order_by("-effective", "-number"))
        with_earlier = zip_longest(self.history, self.history[1:])
        named = [pair for pair in with_earlier if self.place["revision"] in (None, pair[0].number)]
        if not named:
            raise NotFound
        self.revision, self.earlier = named[0]
        self.sections = _sections(self.reader, self.revision)

    def context(self, shown: Iterable[Section], cited: Section | None) -> dict[str, Any]:
        """What a template needs to show some of the sections, with the cited one marked."""
        reader, revision = self.reader, self.revision
        stale = passages.outdated(reader, reader.past_sections().filter(key=cited.key)) if cited else set()
        return {
            "revision": revision,
            "history": self.history,
            "earlier": self.earlier,
            "superseded": not revision.in_force(reader.day),
            "changed": cited and (cited.key, revision.number) in stale,
            "still_there": cited and reader.sections().filter(key=cited.key).exists(),
            "file": downloadable(reader).filter(pk=revision.pk).values_list("source__name", flat=True).first(),
            "passages": passages.render_sections(reader, list(shown)),
            "cited": cited,
            "paragraph": self.place["paragraph"] or 1,
        }


def document(request: SignedIn, key: str) -> HttpResponse:
    wording = RequestedWording(request, key)
    cited = get_object_or_404(wording.sections, key=wording.place["section"]) if wording.place["section"] else None
    number = cited.position // passages.SECTIONS_A_PAGE + 1 if cited else request.GET.get("page")
    page = Paginator(wording.sections, passages.SECTIONS_A_PAGE).get_page(number)
    outline, folder = list(wording.sections.defer("paragraphs", "words")), wording.revision.document.folder_id
    context = {
        "page": page,
        "contents": list(zip(outline, passages.new_headings(outline), map(passages.section_url, outline), strict=True)),
        "crumbs": wording.reader.folders().paths([folder])[folder],
    }
    return render(request, "portal/pages/document.html", context | wording.context(page, cited))


def excerpt(request: SignedIn, key: str) -> HttpResponse:
    """A cited section among its neighbours, to stand beside an answer."""
    wording = RequestedWording(request, key)
    cited = get_object_or_404(wording.sections, key=wording.place["section"])
    near = wording.sections.filter(position__range=(cited.position - NEIGHBOURS, cited.position + NEIGHBOURS))
    return render(request, "portal/pages/excerpt.html", wording.context(near, cited))


def changes(request: SignedIn, key: str) -> HttpResponse:
    wording = RequestedWording(request, key)
    if not wording.earlier:
        raise NotFound
    rows = compare(_sections(wording.reader, wording.earlier), wording.sections)
    shown = [(r, marked_html(r.old_text, "del"), marked_html(r.new_text, "ins")) for r in rows if r.status != "same"]
    context = {"revision": wording.revision, "earlier": wording.earlier, "rows": shown}
    return render(request, "portal/pages/changes.html", context)


def _sections(reader: Reader, revision: Revision) -> QuerySet[Section]:
    return reader.past_sections().filter(revision=revision).order_by("position")
