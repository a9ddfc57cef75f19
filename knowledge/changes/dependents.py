"""What depends on a wording that changes, and so needs its owners' attention."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from itertools import pairwise

from django.utils import timezone

from knowledge.models import Change, Document, Revision
from knowledge.models.documents import State
from knowledge.models.review_items import ReviewItem
from knowledge.references import raising
from knowledge.references.raising import Step

Kind = ReviewItem.Kind


def raise_review_items(changes: Sequence[Change]) -> None:
    """Runs in the transaction that has just applied these changes. A redated `revision` still has its old dates."""
    today, items = timezone.localdate(), list(_duplicates(changes))
    changes = [each for each in changes if each.kind != Change.Kind.WORDING or each.base_id or each.replaces_id]
    histories = _histories({change.document_id for change in changes})
    items += raising.affected(step for each in changes for step in _steps(each, histories[each.document_id]))
    items += _undone(changes, histories)
    redated = {each: each.revision for each in changes if each.kind == Change.Kind.REDATE and each.revision}
    sooner = [was.pk for change, was in redated.items() if (change.effective or today) < was.effective]
    if changes or items:
        raising.store(items, list(histories), sooner)
    if ending := [change.document for change, was in redated.items() if was.in_force(today)]:
        raising.raise_for_ended(ending)


def raise_for_erasure(document: Document, erased: list[Revision]) -> None:
    """These, as they were, are stored as cancelled and about to go. What the next wording keeps still applies."""
    today, history = timezone.localdate(), _histories([document.pk])[document.pk]
    published = [each for each in history if each.state == State.PUBLISHED and not document.withdrawn]
    erased = [each for each in erased if each.state == State.PUBLISHED]
    steps = [Step(max(today, new.effective), old, new) for old, new in pairwise(published)]
    items = raising.affected(
        [step for each in erased if each.until > today for step in _instead(each, published)]
        + [step for step in steps if step.day > today]
    )
    raised = set(map(raising.identity, ReviewItem.objects.filter(cause__in=erased)))
    for step in steps:
        if step.new and any(step.old.effective <= each.effective <= step.new.effective <= today for each in erased):
            items += [item for item in raising.affected([step]) if raising.identity(item) in raised]
    raising.store(items, [document.pk])


def _histories(documents: Collection[int]) -> dict[int, list[Revision]]:
    histories = defaultdict(list)
    stored = Revision.objects.applied().filter(document__any=documents).select_related("document").defer("text")
    for revision in stored.order_by("effective", "number") if documents else ():
        histories[revision.document_id].append(revision)
    return histories


def _steps(change: Change, history: list[Revision]) -> Iterator[Step]:
    today = timezone.localdate()
    published = [each for each in history if each.state == State.PUBLISHED]
    if change.kind == Change.Kind.WITHDRAW:
        yield from (Step(today, each, None) for each in published if each.in_force(today))
    if not (was := change.revision) or change.document.withdrawn:
        return
    position = history.index(was)
    revision = history[position]
    before = next((each for each in reversed(history[:position]) if each.state == State.PUBLISHED), None)
    after = next((each for each in history[position + 1 :] if each.state == State.PUBLISHED), None)
    if change.kind == Change.Kind.REDATE:
        if was.effective == revision.effective or max(was.effective, revision.effective) <= today:
            return
        yield from _instead(was, [each for each in published if each.effective < revision.effective])
    elif change.kind == Change.Kind.CANCEL or change.replaces_id:
        # With those called off earlier, since the items that they left go with the wording that goes now.
        for each in history:
            if each.state != State.PUBLISHED and each.effective > today:
                yield from _instead(each, published)
    if change.kind == Change.Kind.CANCEL:
        yield from [Step(after.effective, before, after)] if before and after else []
    elif before and revision.until > max(today, revision.effective):
        if not revision.scheduled:  # Of several past editions that come together, only the outcome is news.
            earlier = reversed(published[: published.index(revision)])
            before = next((each for each in earlier if each.change_set_id != change.change_set_id), None)
        yield from [Step(max(today, revision.effective), before, revision)] if before else []


def _instead(expected: Revision, published: list[Revision]) -> Iterator[Step]:
    """To each wording that is in force on days for which others may have counted on this one."""
    for each in published:
        if (day := max(timezone.localdate(), expected.effective, each.effective)) < each.until:
            yield Step(day, expected, each, is_news=False)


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
