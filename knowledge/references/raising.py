"""Raising review items for the sections that a step from one wording to another affects."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import NamedTuple

import pgbulk
from django.db.models import F, Q
from django.utils import timezone

from knowledge.models import Document, Folder, Revision, Section
from knowledge.models.documents import State
from knowledge.models.references import Anchor, Mention
from knowledge.models.review_items import ReviewItem
from knowledge.parsing.numbering import APPENDIX, ARTICLE, DIVISION, DOTTED
from knowledge.references import repeating
from knowledge.references.meanings import Resolver

Kind = ReviewItem.Kind
RAISED = (Kind.REFERS, Kind.FIGURE, Kind.RENUMBERED, Kind.UNDONE)  # These last only while their cause is published.

_PLACE = re.compile(rf"{ARTICLE}|{DIVISION}|{APPENDIX}|[前次]条|(?i:section|article|rule|clause|chapter)s?{DOTTED}")


class Step(NamedTuple):
    """From one wording of a document to the next, on a day that has not passed."""

    day: date
    old: Revision
    new: Revision | None  # None for a withdrawal.
    is_news: bool = True  # If not, `old` does not come that day. Only what counted on its numbers is affected.


def raise_for_ended(documents: Collection[Document]) -> None:
    """Those of them whose last day has passed are as good as withdrawn."""
    today, keys = timezone.localdate(), [document.pk for document in documents]
    started = Revision.objects.published(today).filter(document__any=keys).select_related("document").defer("text")
    last = started.order_by("document", "-effective", "-number").distinct("document")
    if steps := [Step(today, each, None) for each in last if not each.in_force(today)]:
        store(affected(steps), keys)


def affected(steps: Iterable[Step]) -> list[ReviewItem]:
    groups = defaultdict(list)
    for step in dict.fromkeys(steps):  # A group has one step of a document.
        until = step.new.until if step.new and not step.is_news else date.max
        groups[step.day, until, step.is_news or -step.old.number].append(step)
    return [item for (day, until, _), group in groups.items() for item in _dependents(day, until, group)]


def store(items: list[ReviewItem], documents: Collection[int], sooner: Collection[int] = ()) -> None:
    """Those that are new, after a change to these documents. What was closed for a later day is raised if `sooner`."""
    _replace_void_items(documents, items)
    raised = ReviewItem.objects.filter(cause__any={item.cause_id for item in items})
    known = {(identity(item), item.cause_id) for item in raised.filter(Q(closed=None) | ~Q(cause__any=sooner))}
    new = {(identity(item), item.cause_id): item for item in items}
    pgbulk.copy(ReviewItem, [item for key, item in new.items() if key not in known], exclude=["id"])


def identity(item: ReviewItem) -> tuple[object, ...]:
    return item.kind, item.document_id, item.section, item.cause_section, item.words, item.undone_by_id, item.withdrawal


def _dependents(day: date, until: date, steps: list[Step]) -> Iterator[ReviewItem]:
    revisions = {revision.pk: revision for step in steps for revision in (step.old, step.new) if revision}
    sections: dict[int, dict[str, Section]] = defaultdict(dict)
    for section in Section.objects.filter(revision__any=revisions).defer("terms"):
        section.revision = revisions[section.revision_id]
        sections[section.revision_id][section.key] = section
    changed: dict[str, tuple[Section, Section | None]] = {}
    moved, step_of = set(), {}
    for step in steps:
        for key, old in sections[step.old.pk].items():
            new, step_of[key] = sections[step.new.pk].get(key) if step.new else None, step
            if not new or _text(new) != _text(old):
                changed[key] = old, new
            if new and (new.number, new.trail) != (old.number, old.trail):
                moved.add(key)
    if moved:  # An article whose references were only brought up to date says what it said.
        changed = {key: (old, new) for key, (old, new) in changed.items() if not new or _rule(new) != _rule(old)}

    def item(kind: str, document: int, section: str, words: str, key: str) -> ReviewItem:
        cause = {"cause": step_of[key].new or step_of[key].old, "withdrawal": not step_of[key].new}
        return ReviewItem(kind=kind, document_id=document, section=section, words=words, cause_section=key, **cause)

    published = Revision.objects.published(date.max)
    coming = published.filter(until__gt=day, effective__lt=until).filter(until__gt=F("effective"))
    resolver = Resolver(list(Folder.objects.values_list("pk", flat=True)), day, published.in_force(day))
    if any(not step.new for step in steps):  # What a withdrawn wording was meant by is found as if it still stood.
        resolver.in_force |= Revision.objects.filter(pk__any=[step.old.pk for step in steps if not step.new])
    keys = Anchor.objects.filter(section__key__in=[*changed, *moved]).values("key")
    rows = resolver.mentions(Mention.objects.filter(key__in=keys), coming)
    rows += resolver.mentions(Mention.objects.filter(section__key__in=moved).exclude(take=0), coming)  # 前条, 次条
    is_news, documents = steps[0].is_news, {step.old.document_id for step in steps}
    for row, meaning in zip(rows, resolver.resolve(rows), strict=True):
        meant = [anchor.section_key for anchor in meaning.meant if anchor.section_key in step_of]
        if (
            meaning.outdated
            and meaning.targets
            and (key := next((key for key in meant if key in moved or row.take), ""))
        ):
            yield item(Kind.RENUMBERED, row.document, row.section_key, row.text, key)
        # Its author has had both in view if the referring section is new or revised in the same step.
        is_new = row.document in documents and row.origin in revisions and row.section_key not in step_of
        seen = row.section_key in changed or is_new
        key = next((key for key in meant if key in changed and key != row.section_key), "")
        if key and ((is_news and not seen) or not meaning.targets) and not (row.key.endswith("#") and step_of[key].new):
            yield item(Kind.REFERS, row.document, row.section_key, row.text, key)
    if not is_news:  # What is older than the plan cannot have followed it, and must not learn of it.
        coming = coming.filter(effective__gte=timezone.localdate(min(step.old.created for step in steps)))
    for row, old in repeating.repeated(changed.values(), coming):
        yield item(Kind.FIGURE, row.document, row.section_key, row.text, old.key)


def _text(section: Section) -> str:
    return "".join("".join(section.paragraphs).split())


def _rule(section: Section) -> str:
    return _PLACE.sub("", _text(section))


def _replace_void_items(documents: Collection[int], items: list[ReviewItem]) -> None:
    """Delete those whose cause will never hold. One that was closed stays so if its article reads as it did."""
    never = Revision.objects.filter(document__any=documents, state__in=(State.CANCELLED, State.SUPERSEDED))
    today = timezone.localdate()
    back = Revision.objects.published(today).in_force(today).filter(document__any=documents).values("document")
    void = Q(cause__in=never) | Q(undone_by__in=never) | Q(withdrawal=True, cause__document__in=back)
    stored = ReviewItem.objects.filter(void, kind__in=RAISED)
    if closed := {identity(item): item for item in stored.exclude(closed=None)}:
        again = [(item, closed[identity(item)]) for item in items if identity(item) in closed]
        sections = Section.objects.filter(revision__any={each.cause_id for pair in again for each in pair})
        texts = {(each.revision_id, each.key): (each.number, _text(each)) for each in sections.defer("terms")}
        for item, earlier in again:
            if texts.get((item.cause_id, item.cause_section)) == texts.get((earlier.cause_id, item.cause_section)):
                item.closed, item.closed_by = earlier.closed, earlier.closed_by
    stored.delete()
