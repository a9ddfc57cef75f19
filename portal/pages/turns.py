"""A question and its answer, made ready for a page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agent.history.announced import announced_url
from agent.history.steps import Place, StepView, routes
from agent.history.visibility import WalkView, WalkVisibility
from agent.models import Ending, Review, Status, Walk
from knowledge.access import Reader
from knowledge.models import ChangeSet, Folder, Revision
from portal.pages.passages import citation_url, outdated
from portal.rendering import answer_html, answer_text

MOST_CONTACTS = 3
MOST_NAMED = 2  # Of the sections that one step read in one branch. The rest are only counted.


@dataclass(frozen=True)
class Turn:
    walk: Walk
    seen: WalkView
    sources: list[dict[str, Any]]  # The citations, each with its `url` and whether it has `changed` or is `early`.
    activity: list[tuple[str, str]]
    contacts: list[Folder]
    review: Review | None

    @property
    def html(self) -> SafeString:
        return answer_html(self.seen.answer, [source["url"] for source in self.sources])

    @property
    def changed(self) -> bool:
        return any(source["changed"] for source in self.sources)

    @property
    def looks_ahead(self) -> bool:
        return (self.walk.as_of or date.min) > timezone.localdate(self.walk.started)

    @property
    def clipboard_text(self) -> str:
        sources = [
            _("[%(number)d] %(heading)s, paragraph %(paragraph)d (%(document)s, effective %(effective)s)")
            % (source | {"number": number})
            for number, source in enumerate(self.sources, 1)
        ]
        return "\n".join(
            [answer_text(self.seen.answer), "", *(text for text, _url in self.seen.warnings), *sources]
        ).strip()


def turns(viewer: User, walks: list[Walk]) -> list[Turn]:
    reader, visibility = Reader.of(viewer), WalkVisibility.of(viewer, walks)
    seen, steps = [visibility.view(walk) for walk in walks], routes(visibility, walks)
    cited = {citation["section"] for view in seen for citation in view.citations}
    sections = reader.past_sections().filter(key__in=cited)
    stale, readable = outdated(reader, sections), set(sections.values_list("key", "revision__number"))
    early = _early_urls(reader, seen)
    reviews = Review.objects.in_bulk([walk.pk for walk in walks])
    unanswered = [walk for walk in walks if walk.status == Status.NOT_FOUND or walk.ending == Ending.UNGROUNDED]
    contacts = _contacts(reader, {walk: steps[walk.pk] for walk in unanswered})
    return [
        Turn(
            view.walk,
            view,
            [
                _source(citation, stale, readable, early.get((view.walk, citation["document"], citation["revision"])))
                | {"original": view.originals.get(citation["document"])}
                for citation in view.citations
            ],
            list(dict.fromkeys(line for step in steps[view.walk.pk] for line in activity(step))),
            contacts.get(view.walk, []),
            reviews.get(view.walk.pk),
        )
        for view in seen
    ]


def activity(step: StepView) -> Iterator[tuple[str, str]]:
    """What a step did, as lines that each have a verb and its object."""
    if step.data.get("name") == "search" and not step.data["failed"] and "input" in step.data:
        yield pgettext("step", "Searched"), " / ".join(step.data["input"]["queries"])
    elif step.kind == "opening":
        yield pgettext("step", "Searched"), _("the regulations open to you, by the words of your question")
    read: dict[str, list[str]] = defaultdict(list)
    for place in step.places:
        labels = short_labels(place)
        if place.action == "read":
            read[labels[1] if len(labels) > 2 else labels[0]].append(labels[-1])
        elif step.data.get("name") == "list_children":
            yield pgettext("step", "Opened"), " › ".join(labels)
    for branch, labels in read.items():
        more = f" +{len(labels) - MOST_NAMED}" if len(labels) > MOST_NAMED else ""
        yield pgettext("step", "Read"), f"{branch} › {', '.join(labels[:MOST_NAMED])}{more}"


def short_labels(place: Place) -> list[str]:
    """The labels down to a place. Where one begins by repeating a label above it, that part is left out."""
    labels: list[str] = []
    for _id, label in place.path:
        labels.append(min((label.removeprefix(f"{above} ") for above in labels), key=len, default=label))
    return labels


def _early_urls(reader: Reader, seen: list[WalkView]) -> dict[tuple[Walk, str, int], str]:
    """Where each cited wording that has not taken effect can be read, by walk, document ID and revision number."""
    walks = [view.walk for view in seen if view.citations and (view.walk.coming or view.walk.trial)]
    if not walks:
        return {}
    wordings = Revision.objects.filter(pk__any={key for walk in walks for key in walk.coming})
    announced, urls = set(reader.announced().filter(pk__in=wordings).values_list("pk", flat=True)), {}
    for revision in wordings.exclude(pk__in=reader.history()).select_related("document").defer("text"):
        if revision.pk in announced:
            url = announced_url(revision)
        elif reader.user.is_staff:
            url = reverse("admin:knowledge_document_detail", args=[revision.document_id, revision.number])
        else:  # An editor without the admin's pages has only the API for this wording.
            url = reverse("library")
        urls[revision.document.key, revision.number] = url
    tried = ChangeSet.objects.only("pk").in_bulk([walk.trial["change_set"] for walk in walks if walk.trial])
    found = {}
    for walk in walks:
        for key, number in ((citation["document"], citation["revision"]) for citation in walk.citations):
            if walk.trial and not number:
                pk = walk.trial["change_set"]
                page, args = ("detail", [pk]) if pk in tried else ("changelist", [])
                found[walk, key, number] = reverse(f"admin:knowledge_changeset_{page}", args=args)
            elif (key, number) in urls:
                found[walk, key, number] = urls[key, number]
    return found


def _source(
    citation: dict[str, Any], stale: set[tuple[str, int]], readable: set[tuple[str, int]], early_url: str | None
) -> dict[str, Any]:
    place = citation["section"], citation["revision"]
    taken_back = not early_url and place not in readable  # Its wording has since been moved to a coming day.
    return citation | {
        "url": reverse("library") if taken_back else early_url or citation_url(citation),
        "early": bool(early_url),
        "effective": date.fromisoformat(citation["effective"]),
        "changed": taken_back or place in stale,
    }


def _contacts(reader: Reader, unanswered: dict[Walk, list[StepView]]) -> dict[Walk, list[Folder]]:
    """Whom to ask: the contacts nearest to where each walk looked, or else those of the reader's topmost folders."""
    if not unanswered:
        return {}
    paths = reader.folders().paths(sorted(reader.folder_ids))
    keys = {walk: [place.section for step in steps for place in step.places] for walk, steps in unanswered.items()}
    sections = reader.sections().filter(key__in={key for each in keys.values() for key in each})
    folder_of = dict(sections.values_list("key", "revision__document__folder"))

    def nearest(starts: Iterable[int]) -> list[Folder]:
        found: dict[str, Folder] = {}
        for start in starts:
            if folder := next((each for each in reversed(paths.get(start, [])) if each.contact), None):
                found.setdefault(folder.contact, folder)
        return list(found.values())[:MOST_CONTACTS]

    return {walk: nearest(folder_of.get(key, 0) for key in each) or nearest(paths) for walk, each in keys.items()}
