"""A question and its answer, made ready for a page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agent.history.steps import Place, StepView, routes
from agent.history.visibility import WalkView, WalkVisibility
from agent.models import Ending, Review, Status, Walk
from knowledge.access import Reader
from knowledge.models import Folder
from portal.pages.passages import citation_url, outdated
from portal.rendering import answer_html, answer_text

MOST_CONTACTS = 3
MOST_NAMED = 2  # Of the sections that one step read in one branch. The rest are only counted.


@dataclass(frozen=True)
class Turn:
    walk: Walk
    seen: WalkView
    sources: list[dict[str, Any]]  # The citations, each with its `url` and whether it has `changed`.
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
    def clipboard_text(self) -> str:
        sources = [
            _("[%(number)d] %(heading)s, paragraph %(paragraph)d (%(document)s, effective %(effective)s)")
            % (source | {"number": number})
            for number, source in enumerate(self.sources, 1)
        ]
        return "\n".join([answer_text(self.seen.answer), "", *sources]).strip()


def turns(viewer: User, walks: list[Walk]) -> list[Turn]:
    reader, visibility = Reader.of(viewer), WalkVisibility.of(viewer, walks)
    seen, steps = [visibility.view(walk) for walk in walks], routes(visibility, walks)
    cited = {citation["section"] for view in seen for citation in view.citations}
    stale = outdated(reader, reader.past_sections().filter(key__in=cited))
    reviews = Review.objects.in_bulk([walk.pk for walk in walks])
    unanswered = [walk for walk in walks if walk.status == Status.NOT_FOUND or walk.ending == Ending.UNGROUNDED]
    contacts = _contacts(reader, {walk: steps[walk.pk] for walk in unanswered})
    return [
        Turn(
            view.walk,
            view,
            [_source(citation, stale) for citation in view.citations],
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


def _source(citation: dict[str, Any], stale: set[tuple[str, int]]) -> dict[str, Any]:
    return citation | {
        "url": citation_url(citation),
        "effective": date.fromisoformat(citation["effective"]),
        "changed": (citation["section"], citation["revision"]) in stale,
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
