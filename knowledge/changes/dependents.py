"""What depends on a wording that changes, and so needs its owners' attention."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import pgbulk
from django.db.models import F, Q
from django.utils import timezone

from knowledge.models import Change, Document, Folder, Revision, Section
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
    is_news: bool = True  # If not, `old` was cancelled, and only references that counted on its numbers are affected.


def raise_review_items(changes: Sequence[Change]) -> None:
    """Runs in the transaction that has just applied these changes."""
    items = list(_duplicates(changes))
    if changes := [each for each in changes if each.kind != Change.Kind.WORDING or each.base_id or each.replaces_id]:
        histories = defaultdict(list)
        stored = Revision.objects.applied().filter(document__any={change.document_id for change in changes})
        for revision in stored.select_related("document").defer("text").order_by("effective", "number"):
            histories[revision.document_id].append(revision)
        by_day = defaultdict(list)
        for step in dict.fromkeys(step for each in changes for step in _steps(each, histories[each.document_id])):
            by_day[step.day].append(step)
        items += [item for day, steps in by_day.items() for item in _dependents(day, steps)]
        items += _undone(changes, histories)
        _replace_void_items(changes, items)
        # A cancellation has the revision after it looked at again.
        raised = ReviewItem.objects.filter(cause__any={item.cause_id for item in items})
        known = {(_identity(item), item.cause_id) for item in raised}
        items = [item for item in items if (_identity(item), item.cause_id) not in known]
    pgbulk.copy(ReviewItem, list({(_identity(item), item.cause_id): item for item in items}.values()), exclude=["id"])


def _identity(item: ReviewItem) -> tuple[object, ...]:
    return item.kind, item.document_id, item.section, item.cause_section, item.words, item.undone_by_id


def _steps(change: Change, history: list[Revision]) -> Iterator[Step]:
    today = timezone.localdate()
    published = [each for each in history if each.state == State.PUBLISHED]
    if change.kind == Change.Kind.WITHDRAW:
        yield from (Step(today, each, None) for each in published if each.in_force(today))
    elif change.kind in (Change.Kind.WORDING, Change.Kind.CANCEL) and not change.document.withdrawn:
        position = next(n for n, each in enumerate(history) if each.pk == change.revision_id)
        revision = history[position]
        before = next((each for each in reversed(history[:position]) if each.state == State.PUBLISHED), None)
        after = next((each for each in history[position + 1 :] if each.state == State.PUBLISHED), None)
        if before and change.kind == Change.Kind.CANCEL:
            yield Step(revision.effective, revision, before, is_news=False)
            yield from [Step(after.effective, before, after)] if after else []
        elif before and revision.until > max(today, revision.effective):
            if not revision.scheduled:  # Of several past editions that come together, only the outcome is news.
                earlier = reversed(published[: published.index(revision)])
                before = next((each for each in earlier if each.change_set_id != change.change_set_id), None)
            yield from [Step(max(today, revision.effective), before, revision)] if before else []


def _dependents(day: date, steps: list[Step]) -> Iterator[ReviewItem]:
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
            if step.is_news and (not new or _text(new) != _text(old)):
                changed[key] = old, new
            if new and (new.number, new.trail) != (old.number, old.trail):
                moved.add(key)
    if moved:  # An article whose references were only brought up to date says what it said.
        changed = {key: (old, new) for key, (old, new) in changed.items() if not new or _rule(new) != _rule(old)}

    def item(kind: str, document: int, section: str, words: str, key: str) -> ReviewItem:
        cause = {"cause": step_of[key].new or step_of[key].old, "withdrawal": not step_of[key].new}
        return ReviewItem(kind=kind, document_id=document, section=section, words=words, cause_section=key, **cause)

    published = Revision.objects.published(date.max)
    coming = published.filter(until__gt=day).filter(until__gt=F("effective"))
    resolver = Resolver(list(Folder.objects.values_list("pk", flat=True)), day, published.in_force(day))
    if any(not step.new for step in steps):  # What a withdrawn wording was meant by is found as if it still stood.
        resolver.in_force |= Revision.objects.filter(pk__any=[step.old.pk for step in steps if not step.new])
    keys = Anchor.objects.filter(section__key__in=[*changed, *moved]).values("key")
    rows = resolver.mentions(Mention.objects.filter(key__in=keys), coming)
    rows += resolver.mentions(Mention.objects.filter(section__key__in=moved).exclude(take=0), coming)  # 前条, 次条
    for row, meaning in zip(rows, resolver.resolve(rows), strict=True):
        meant = [anchor.section_key for anchor in meaning.meant if anchor.section_key in step_of]
        if (
            meaning.outdated
            and meaning.targets
            and (key := next((key for key in meant if key in moved or row.take), ""))
        ):
            yield item(Kind.RENUMBERED, row.document, row.section_key, row.text, key)
        # Its author has had both in view if the referring section is new or revised in the same step.
        seen = row.section_key in changed or (row.origin in revisions and row.section_key not in step_of)
        key = next((key for key in meant if key in changed and key != row.section_key), "")
        if key and (not seen or not meaning.targets) and not (row.key.endswith("#") and step_of[key].new):
            yield item(Kind.REFERS, row.document, row.section_key, row.text, key)
    for row, old in repeating.repeated(changed.values(), coming):
        yield item(Kind.FIGURE, row.document, row.section_key, row.text, old.key)


def _text(section: Section) -> str:
    return "".join("".join(section.paragraphs).split())


def _rule(section: Section) -> str:
    return _PLACE.sub("", _text(section))


def _undone(changes: Sequence[Change], histories: dict[int, list[Revision]]) -> Iterator[ReviewItem]:
    """A wording whose changes a revision that was scheduled earlier lacks, or the one that now replaces that."""
    replaced = {change.replaces_id: change.revision_id for change in changes if change.replaces_id}
    items = ReviewItem.objects.filter(undone_by__any=replaced).values_list("cause", "undone_by")
    pairs, checks = {(cause, replaced[later]) for cause, later in items}, []
    for change in (change for change in changes if change.kind == Change.Kind.WORDING):
        published = [each for each in histories[change.document_id] if each.state == State.PUBLISHED]
        for n, wording in enumerate(published[1:], 1):
            for later in (each for each in published[n + 1 :] if each.scheduled):
                is_new = wording.pk == change.revision_id and later.change_set_id != change.change_set_id
                if (is_new and wording.until > timezone.localdate()) or (wording.pk, later.pk) in pairs:
                    checks.append((published[n - 1], wording, later))
    texts = Revision.objects.filter(pk__any={each.pk for check in checks for each in check}).values_list("pk", "text")
    lines = {pk: set(map(str.strip, text.splitlines())) - {""} for pk, text in texts}
    for before, wording, later in checks:
        old, new, coming = lines[before.pk], lines[wording.pk], lines[later.pk]
        if new - old - coming or (old - new) & coming:
            yield ReviewItem(kind=Kind.UNDONE, document_id=wording.document_id, cause=wording, undone_by=later)


def _replace_void_items(changes: Sequence[Change], items: list[ReviewItem]) -> None:
    """Delete those whose cause will never hold. One that was closed stays so if its article reads as it did."""
    documents = {change.document_id for change in changes}
    never = Revision.objects.filter(document__any=documents, state__in=(State.CANCELLED, State.SUPERSEDED))
    back = [change.document_id for change in changes if change.kind == Change.Kind.REINSTATE]
    void = Q(cause__in=never) | Q(undone_by__in=never) | Q(withdrawal=True, cause__document__any=back)
    stored = ReviewItem.objects.filter(void, kind__in=RAISED)
    if closed := {_identity(item): item for item in stored.exclude(closed=None)}:
        again = [(item, closed[_identity(item)]) for item in items if _identity(item) in closed]
        sections = Section.objects.filter(revision__any={each.cause_id for pair in again for each in pair})
        texts = {(each.revision_id, each.key): (each.number, _text(each)) for each in sections.defer("terms")}
        for item, earlier in again:
            if texts.get((item.cause_id, item.cause_section)) == texts.get((earlier.cause_id, item.cause_section)):
                item.closed, item.closed_by = earlier.closed, earlier.closed_by
    stored.delete()


def _duplicates(changes: Sequence[Change]) -> Iterator[ReviewItem]:
    """An import asks about a title that is taken. A document that is written by hand is only pointed out."""
    revisions = [change.revision for change in changes if change.kind == Change.Kind.WORDING and change.file is None]
    if not (new := {each.document for each in revisions if each and each.number == 1 and not each.source_id}):
        return
    others = Document.objects.filter(folder__any={each.folder_id for each in new}, withdrawn=False)
    others = others.filter(title__in={each.title for each in new}).order_by("-pk")
    first = {(folder, title): pk for pk, folder, title in others.values_list("pk", "folder", "title")}
    twins = {each.pk: twin for each in new if (twin := first.get((each.folder_id, each.title), each.pk)) != each.pk}
    answering = Revision.objects.published(date.max).filter(
        document__any=set(twins.values()), until__gt=timezone.localdate()
    )
    causes = dict(answering.order_by("-effective", "number").values_list("document", "pk"))
    for document, twin in twins.items():
        if twin in causes:
            yield ReviewItem(kind=Kind.DUPLICATE, document_id=document, cause_id=causes[twin])
