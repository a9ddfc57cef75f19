"""The references that a change set would leave with a wrong number, and adding their corrections to that set."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from django.contrib.auth.models import User
from django.db.models import Case, Exists, F, OuterRef, Prefetch, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import Reader, changes_for, folder_ids, hidden_wordings
from knowledge.changes import planning
from knowledge.changes.dating import NEVER, Wording
from knowledge.errors import Conflict
from knowledge.models import Change, ChangeSet, Folder, Level, Revision, Section
from knowledge.models.documents import State
from knowledge.models.references import Anchor, Mention
from knowledge.references import correcting
from knowledge.references.meanings import Meaning, Resolver, Row

Kind = Change.Kind


@dataclass
class Redirected:
    """The outdated references of one wording."""

    revision: Revision
    day: date | None  # From when they are wrong. None is the day of publishing.
    corrections: list[correcting.Correction]
    editable: bool
    change: Change | None  # What the set does to its document already.

    @property
    def correctable(self) -> bool:
        """A set has one change for a document, so a draft for another day cannot take the correction."""
        fits = not self.change or (self.change.revision == self.revision and _day(self.change) == self.day)
        return fits and any(each.edits for each in self.corrections)


def redirected(user: User, change_set: ChangeSet) -> list[Redirected]:
    """As far as the user may see both ends."""
    changes, editable = changes_for(user).filter(change_set=change_set), folder_ids(user, Level.EDIT)
    revising = changes.filter(kind=Kind.WORDING).exclude(base=None)
    found: dict[int, Redirected] = {}
    today = timezone.localdate()
    days = {max(day or today, today) for day in revising.values_list("effective", flat=True).distinct()}
    for day in sorted(days):
        resolver = Resolver(folder_ids(user), day, _in_force(user, changes, day))
        due = revising.filter(effective=day) if day > today else revising.exclude(effective__gt=today)
        known = Anchor.objects.filter(section__revision__document__in=due.values("document")).values("key")
        mentions = Mention.objects.filter(key__in=known).values("section")
        own = Mention.objects.filter(section__revision__in=due.values("revision")).values("section")
        rows = resolver.mentions(Mention.objects.filter(section__in=mentions.union(own), key=F("keys__0")))
        revised, outdated = set(due.values_list("document", flat=True)), defaultdict(list)
        for row, meaning in zip(rows, resolver.resolve(rows), strict=True):
            if meaning.outdated and not revised.isdisjoint(each.document for each in (row, *meaning.meant)):
                outdated[row.document].append((row, meaning))
        planned = {each.document_id: each for each in changes.filter(document__any=outdated).order_by("effective")}
        for revision, corrections in _corrections(resolver, outdated):
            is_editable, change = revision.document.folder_id in editable, planned.get(revision.document_id)
            each = Redirected(revision, day if day > today else None, corrections, is_editable, change)
            found.setdefault(revision.pk, each)
    return list(found.values())


def correct(user: User, change_set: ChangeSet, revisions: set[int]) -> None:
    """Add the corrected wording of each of these to the user's set, at the version that they saw."""
    seen = change_set.version
    with planning.altering(user, change_set):
        chosen = [each for each in redirected(user, change_set) if each.revision.pk in revisions and each.correctable]
        if change_set.version != seen + 1 or len(chosen) < len(revisions):
            raise Conflict(_("This change set has been altered since you opened it. Look at it again."))
        for each in chosen:
            _add(user, change_set, each)


def _add(user: User, change_set: ChangeSet, each: Redirected) -> None:
    revision, change = each.revision, each.change
    text = correcting.corrected_text(revision.text, each.corrections)
    wording = Wording(revision.document, revision.title, text, each.day, ends=revision.ends or NEVER)
    if change:
        wording.effective, wording.basis = change.effective, change.basis
        wording.replaces = change.replaces.number if change.replaces else None
        planned = planning.rewrite(user, change, wording, Level.READ)
        Revision.objects.filter(pk=planned.revision.pk, state=State.DRAFT).update(dated_by=revision.dated_by)
    else:
        [planned] = planning.add_wordings(user, change_set, [wording], level=Level.READ)
    if planned.change and not change and (last := planned.change.replaces or planned.change.base) != revision and last:
        # Only the document's editors are shown notes, so this tells its author nothing.
        note = _("Its author could not see revision %d, so it lacks that revision's changes.") % last.number
        Change.objects.filter(pk=planned.change.pk).update(notes=[*planned.change.notes, note])


def _day(change: Change) -> date | None:
    return change.effective if change.effective and change.effective > timezone.localdate() else None


def _in_force(user: User, changes: QuerySet[Change], day: date) -> QuerySet[Revision]:
    """The wordings on that day once these changes are applied, without the scheduled ones that the user cannot see."""
    reader = Reader.of(user)
    drafts = changes.filter(kind=Kind.WORDING).exclude(effective__gt=day)
    dropped = Q(pk__in=changes.filter(kind=Kind.CANCEL).values("revision"))
    dropped |= Q(pk__in=changes.exclude(replaces=None).values("replaces"))
    stored = Revision.objects.published(day).filter(document__folder__any=reader.folder_ids).exclude(dropped)
    seen = ~Exists(hidden_wordings(user).filter(pk=OuterRef("pk")))
    # For all other documents, the stored dates say which wording it is.
    special = {
        *changes.values_list("document", flat=True),
        *stored.filter(~seen, effective__gt=reader.day).values_list("document", flat=True),
    }
    shown = Q(pk__in=stored.filter(seen, document__any=special)) | Q(pk__in=drafts.values("revision"))
    candidates = Revision.objects.filter(shown, document__any=special)
    candidates = candidates.exclude(document__in=changes.filter(kind=Kind.WITHDRAW).values("document"))
    # An undated draft starts on the day of publishing.
    undated = Q(pk__in=drafts.filter(effective=None).values("revision"))
    starts = Case(When(undated, then=reader.day), default=F("effective"))
    last = candidates.order_by("document", starts.desc(), "-pk").distinct("document")
    keys = [pk for pk, ends in last.values_list("pk", "ends") if not ends or ends >= day]
    others = Revision.objects.published(day).in_force(day).filter(document__folder__any=reader.folder_ids)
    return others.exclude(document__any=special) | Revision.objects.filter(pk__any=keys)


def _corrections(
    resolver: Resolver, outdated: dict[int, list[tuple[Row, Meaning]]]
) -> Iterator[tuple[Revision, list[correcting.Correction]]]:
    targets = {pk for pairs in outdated.values() for _row, meaning in pairs for pk in meaning.targets}
    loaded = Section.objects.defer("terms").order_by("position")
    meant = loaded.filter(pk__any=targets).select_related("revision").defer("revision__text")
    current = {section.key: section for section in meant}
    revisions = resolver.in_force.filter(document__any=outdated).select_related("document").order_by("document")
    revisions = revisions.prefetch_related(Prefetch("sections", loaded))
    paths = Folder.objects.inheritance({revision.document.folder_id for revision in revisions})
    for revision in revisions:
        folders = [folder.name for folder in paths[revision.document.folder_id]]
        sections = list(revision.sections.all())
        yield revision, correcting.corrections(revision, sections, folders, outdated[revision.document_id], current)
