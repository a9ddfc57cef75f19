"""Reading the regulations without asking: folders, search, documents and their earlier wordings."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.access import Reader
from knowledge.actions import originals
from knowledge.changes import announced
from knowledge.changes.comparison import compare, spans
from knowledge.errors import NotFound
from knowledge.models import Revision, Section
from knowledge.search import search
from portal.guard import SignedIn
from portal.pages import passages
from portal.pages.sources import downloadable
from portal.rendering import document_html, marked_html, plain_text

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
    """The wording of a document that a request names, or else the newest whose day has come."""

    def __init__(self, request: SignedIn, key: str) -> None:
        self.reader, form = Reader.of(request.user), PlaceForm(request.GET)
        if not form.is_valid():
            raise NotFound
        self.place = form.cleaned_data
        seen = (self.reader.history() | self.reader.announced()).filter(document__key=key)
        newest_first = list(seen.select_related("document").defer("text").order_by("-effective", "-number"))
        self.history = [each for each in newest_first if not each.scheduled]
        self.coming = [each for each in reversed(newest_first) if each.scheduled]
        named = [each for each in self.history + self.coming if self.place["revision"] in (None, each.number)]
        if not named:
            raise NotFound
        self.revision = named[0]
        self.before = newest_first[newest_first.index(self.revision) + 1 :]
        self.sections = _sections(self.revision)

    def context(self, shown: Iterable[Section], cited: Section | None) -> dict[str, Any]:
        """What a template needs to show some of the sections, with the cited one marked."""
        reader, revision = self.reader, self.revision
        stale = passages.outdated(reader, reader.past_sections().filter(key=cited.key)) if cited else set()
        return {
            "revision": revision,
            "history": self.history,
            "coming": self.coming,
            "earlier": bool(self.before),
            "ended": not self.history[0].in_force(reader.day) and self.history[0].ends,
            "original": originals.of(reader, [revision, *self.before]),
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
    if wording.revision.scheduled:
        return redirect(reverse("changes", args=[key], query={"revision": wording.revision.number}))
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
    if wording.revision.scheduled:
        raise NotFound
    cited = get_object_or_404(wording.sections, key=wording.place["section"])
    near = wording.sections.filter(position__range=(cited.position - NEIGHBOURS, cited.position + NEIGHBOURS))
    return render(request, "portal/pages/excerpt.html", wording.context(near, cited))


def changes(request: SignedIn, key: str) -> HttpResponse:
    """A wording beside the one before it. An announced one that has none before it is shown whole."""
    wording = RequestedWording(request, key)
    reader, revision, before = wording.reader, wording.revision, wording.before
    told = announced.with_messages(reader, list(announced.told(reader).filter(pk=revision.pk)))
    if told:  # People are told what differs from the day before, not from a mistake that was corrected on the day.
        before = [each for each in before if each.effective < revision.effective] or before
    elif not before:
        raise NotFound
    context: dict[str, Any] = {"revision": revision, "told": told and told[0], "has_page": bool(wording.history)}
    context["original"] = originals.of(reader, [revision, *wording.before])
    if before:
        earlier, heading = before[0], _("What will change") if revision.scheduled else _("What changed")
        rows = [row for row in compare(_sections(earlier), wording.sections) if row.status != "same"]
        context |= {
            "heading": heading,
            "earlier": earlier,
            "titles": [spans(earlier.title, revision.title)] if earlier.title != revision.title else [],
            "rows": [(row, marked_html(row.old_text, "del"), marked_html(row.new_text, "ins")) for row in rows],
        }
    else:
        page = Paginator(wording.sections, passages.SECTIONS_A_PAGE).get_page(request.GET.get("page"))
        context |= {"heading": _("New document"), "page": page, "passages": _unlinked(list(page))}
    return render(request, "portal/pages/changes.html", context)


def _sections(revision: Revision) -> QuerySet[Section]:
    """Of a wording that a Reader has given."""
    return revision.sections.defer("terms").order_by("position")


def _unlinked(sections: list[Section]) -> list[passages.RenderedSection]:
    """Without references: on its day, a coming wording's may lead to wordings that are not announced."""
    return [
        passages.RenderedSection(section, headings, list(map(document_html, section.paragraphs)), [])
        for section, headings in zip(sections, passages.new_headings(sections), strict=True)
    ]
