"""Erasing a document, or some of its revisions, from the library. `agent.walk.erasing` calls this, and does the log."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self
from uuid import uuid4

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Replace
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import require
from knowledge.actions.documents import update_dates_and_nodes
from knowledge.changes import dependents, origins
from knowledge.errors import NotFound, Refused
from knowledge.models import (
    Change,
    ChangeSet,
    ContentMove,
    ContentVersion,
    Document,
    Folder,
    Level,
    Remark,
    Revision,
    Section,
    Source,
)
from knowledge.models.announcements import Announcement
from knowledge.models.documents import State
from knowledge.models.references import Dismissal, Figure, Mention
from knowledge.models.review_items import ReviewItem
from knowledge.models.uploads import Outcome, Upload
from knowledge.references import keeping
from knowledge.transactions import Write
from knowledge.tree.nodes.erasing import erase_derived, erase_pins

ERASED = "[erased]"


@dataclass
class Scope:
    """What one erasure takes away. Its properties are worked out when first used, so use them before erasing."""

    document: Document
    revisions: list[Revision]  # With the drafts that came from them.
    kept: list[Revision]  # Empty if the whole document goes.

    @classmethod
    def of(cls, user: User, pk: int, numbers: Collection[int] = ()) -> Self:
        """The revisions with these numbers or, with none, the whole document."""
        require(user, Level.MANAGE, None)
        if not (document := Document.with_drafts.filter(pk=pk).first()):
            raise NotFound
        history = list(document.revisions.order_by("pk"))
        if missing := set(numbers) - {each.number for each in history if each.number}:
            raise Refused(_("This document has no revision %d.") % min(missing))
        chosen = [each for each in history if not numbers or each.number in numbers]
        digests, first = {each.digest for each in chosen}, min(each.created for each in chosen)
        # A later draft may have been started from any wording that there was.
        chosen += [e for e in history if numbers and not e.number and (e.created > first or e.digest in digests)]
        kept = [each for each in history if each not in chosen]
        if numbers and not any(each.state == State.PUBLISHED for each in kept):
            raise Refused(_("No published revision would be left. Erase the whole document instead."))
        # A file that was previewed twice has left another new document in another change set.
        twins = Revision.objects.filter(document__draft_of__isnull=False).exclude(document=document)
        alike = Q(digest__in=digests) | Q(document__key=document.key, document__folder=document.folder_id)
        twins = twins.filter(Q(digest__in=digests) if numbers else alike)
        return cls(document, [*chosen, *twins], kept)

    @cached_property
    def since(self) -> datetime:
        """Before this, nothing can have been derived from it."""
        planned = self._changes.filter(kind=Change.Kind.WORDING).values_list("change_set__created", flat=True)
        return min([*planned, *(each.created for each in self.revisions)])

    @cached_property
    def folders(self) -> set[int]:
        """Those whose guides have ever been written from the document."""
        if all(each.state == State.DRAFT for each in self.revisions):
            return set()
        above = Folder.objects.above([self.document.folder_id], "inherits_from").values_list("pk", flat=True)
        moves = ContentMove.objects.filter(documents__contains=[self.document.pk], at__gt=self.since)
        return set(above).union(*moves.values_list("ancestor_folders", flat=True))

    @cached_property
    def files(self) -> set[str]:
        """The names of the files that it came from."""
        names = set(Source.objects.filter(revisions__in=self.revisions).values_list("name", flat=True))
        if not self.kept:
            names.add(origins.file_of(self.document))
            names.update(origin[1] for origin in self._changes.values_list("origin", flat=True) if origin)
        return {name for name in names if name}

    @cached_property
    def names(self) -> set[str]:
        """The IDs, titles, digests and file names that go with it."""

        def names_of(revisions: list[Revision]) -> set[str]:
            rows = Revision.objects.filter(pk__any=[each.pk for each in revisions])
            found = rows.values_list("document__key", "title", "digest", "source__name")
            return {name for row in found for name in row if name} | set(rows.values_list("sections__key", flat=True))

        return {name for name in (names_of(self.revisions) | self.files) - names_of(self.kept) if name}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        names = "|".join(map(re.escape, sorted(self.names, key=len, reverse=True))) or "(?!)"
        return re.compile(rf"(?<![\w-])(?:{names})(?![\w-])", re.ASCII)

    def without_names(self, text: str) -> str:
        return self._pattern.sub(ERASED, text)

    @cached_property
    def sources(self) -> set[int]:
        """Its files. Each edition of a JSON file holds all of its rows, though it is stored with the changed ones."""
        found = {each.source_id for each in self.revisions if each.source_id}
        if origins.row_of(self.document):
            file = self.document.origin.removesuffix(origins.row_of(self.document))
            rows = Q(document__origin__startswith=file) | Q(document__revisions__source__any=found)
            later = Revision.objects.filter(rows, created__gte=self.since, source__name__iregex=r"\.(nd)?jsonl?$")
            found.update(later.values_list("source", flat=True))
        return found

    @cached_property
    def change_sets(self) -> set[int]:
        return set(self._changes.values_list("change_set", flat=True))

    @cached_property
    def uploads(self) -> set[int]:
        """Those that held its file, whatever became of the file."""
        reports = Q(pk__in=[])
        for name in self.files:
            reports |= Q(report__path=name) | Q(report__path__endswith=f"/{name}")
        for each in self.revisions:
            reports |= Q(report__digest=each.digest)
        if not self.kept:
            reports |= Q(report__documents__contains=[{"id": self.document.key}])
        held = Q(attachments__name__in=self.files) | Q(pk__in=Outcome.objects.filter(reports).values("upload"))
        nearby = self.nearby_uploads()
        found = {*nearby.filter(held).values_list("pk", flat=True), *self._changes.values_list("upload", flat=True)}
        for pk, choices, answers in nearby.values_list("pk", "choices", "answers"):
            if any(each.get("revises") in self.names for each in (choices, *answers.values())):
                found.add(pk)
        return found - {None}

    def nearby_uploads(self) -> QuerySet[Upload]:
        """A file of the same name that someone else has uploaded somewhere else is another file."""
        moves = ContentMove.objects.filter(documents__contains=[self.document.pk])
        places = {self.document.folder_id}.union(*moves.values_list("ancestor_folders", flat=True))
        authors = {each.author for each in self.revisions}
        return Upload.objects.filter(Q(folder__in=Folder.objects.above(places)) | Q(user__username__in=authors))

    def repeated_in(self) -> list[Revision]:
        """What stays and may hold the same: revisions with a line that an erased one brought, and exact copies."""
        first = min(each.pk for each in self.revisions)
        brought = {line for each in self.revisions for line in (each.title, *each.text.splitlines()) if line.strip()}
        for each in self.kept:
            if each.pk < first:
                brought -= {each.title, *each.text.splitlines()}
        later = [each for each in self.kept if not brought.isdisjoint((each.title, *each.text.splitlines()))]
        copies = Revision.objects.applied().filter(digest__in={each.digest for each in self.revisions})
        return [*later, *copies.exclude(document=self.document).select_related("document")]

    @property
    def _changes(self) -> QuerySet[Change]:
        own = Q(revision__any=[each.pk for each in self.revisions])
        return Change.objects.filter(own if self.kept else own | Q(document=self.document))


def erase(write: Write, scope: Scope) -> None:
    """Delete all of it but its copies in the log."""
    document, folders, sources, change_sets = scope.document, scope.folders, scope.sources, scope.change_sets
    _erase_uploads(scope)
    _forget_file_names(scope)
    revisions = Revision.objects.filter(pk__any=[each.pk for each in scope.revisions])
    meanings = keeping.at_risk(revisions) if scope.kept else {}
    revisions.applied().update(state=State.CANCELLED)
    _bring_back_replaced(scope)
    if not document.draft_of_id:
        erase_pins(document, folders)
        update_dates_and_nodes(write, [document])
        if folders:
            erase_derived(document)
    if scope.kept:
        dependents.raise_for_erasure(document, scope.revisions)
    _erase_dependents(scope, revisions)
    Section.objects.filter(revision__in=revisions).only("pk").delete()
    revisions.only("pk").delete()
    Document.with_drafts.filter(pk__any=[each.document_id for each in scope.revisions], revisions=None).delete()
    keeping.keep(meanings)
    last = max(document.erased_number, *(each.number for each in scope.revisions))
    Document.objects.filter(pk=document.pk).update(edition=F("edition") + 1, erased_number=last)
    Revision.objects.filter(source__any=sources).update(source=None)
    Source.objects.filter(pk__any=sources).only("pk").delete()
    _erase_notes(scope, change_sets)
    ContentVersion.objects.update(epoch=uuid4())  # Makes running processes drop their copies of the index.


def _bring_back_replaced(scope: Scope) -> None:
    """A scheduled revision that an erased one corrected is scheduled again, if its day is to come and is free."""
    taken = {each.effective for each in scope.kept if each.state == State.PUBLISHED}
    for revision in scope.revisions:
        replaced = revision.changes.filter(kind=Change.Kind.WORDING).values_list("replaces", flat=True).first()
        Change.objects.filter(replaces=revision).update(replaces=replaced)
        for each in scope.kept if revision.state == State.PUBLISHED else ():
            if each.pk == replaced and each.effective > timezone.localdate() and each.effective not in taken:
                Revision.objects.filter(pk=each.pk).update(state=State.PUBLISHED)
                taken.add(each.effective)


def _erase_uploads(scope: Scope) -> None:
    """An upload goes whole, since an archive or a report cannot be taken apart. Its other drafts stay in their set."""
    uploads = Upload.objects.filter(pk__any=scope.uploads)
    if Upload.State.RUNNING in uploads.select_for_update().values_list("state", flat=True):
        raise Refused(_("An upload with this file is being read. Wait until it is ready."))
    uploads.delete()
    for outcome in Outcome.objects.filter(upload__in=scope.nearby_uploads()).iterator():
        report = outcome.report
        erased = report | {"error": scope.without_names(report["error"])}
        erased["warnings"] = [scope.without_names(warning) for warning in report["warnings"]]
        if "options" in report:
            erased["options"] = [
                option | {"label": scope.without_names(option["label"])}
                for option in report["options"]
                if not any(answer.get("revises") in scope.names for answer in option["answers"].values())
            ]
        if erased != report:
            Outcome.objects.filter(pk=outcome.pk).update(report=erased)


def _forget_file_names(scope: Scope) -> None:
    """The document, and the other rows of its file, are found by their IDs and titles at the next import."""
    place = scope.document.origin.partition("/")[0]
    sharing = Revision.objects.filter(source__any=scope.sources).values("document")
    for name in scope.files & scope.names:
        documents = Document.with_drafts.filter(
            Q(pk__in=sharing) | Q(pk=scope.document.pk) | Q(origin__startswith=f"{place}/{name[-255:]}/")
        )
        Change.objects.filter(document__in=documents, origin__1=name).update(origin=None)
        named = Value(f"/{name[-255:]}/")
        documents.update(origin=Replace("origin", named, Value("//")))


def _erase_dependents(scope: Scope, revisions: QuerySet[Revision]) -> None:
    for revision in reversed(scope.revisions):  # What followed it is compared with what it followed.
        before = revision.changes.filter(kind=Change.Kind.WORDING).values_list("base", flat=True).first()
        Change.objects.filter(base=revision).update(base=before)
    ReviewItem.objects.filter(cause_section__in=scope.names).delete()
    figures = set(Figure.objects.filter(section__revision__in=scope.kept).values_list("text", flat=True))
    for model in (ReviewItem, Dismissal):
        for pk, section, words in model.objects.filter(document=scope.document).values_list("pk", "section", "words"):
            if section in scope.names or not (words in figures or any(words in each.text for each in scope.kept)):
                model.objects.filter(pk=pk).delete()
    Mention.objects.filter(written__in=revisions).update(written_keys=None)
    Mention.objects.filter(former__in=revisions).update(former_keys=None)
    announced = list(Announcement.objects.filter(revisions__in=revisions).values_list("pk", flat=True))
    Announcement.revisions.through.objects.filter(revision__in=revisions).delete()
    Announcement.objects.filter(pk__any=announced, revisions=None).delete()
    Announcement.objects.filter(pk__any=announced).exclude(message="").update(message=ERASED)


def _erase_notes(scope: Scope, keys: set[int]) -> None:
    """What was said of a change set may tell of any of its changes. Approvals were of the set as it was."""
    change_sets = ChangeSet.objects.filter(pk__any=keys)
    change_sets.filter(changes=None, revisions=None).exclude(uploads__state__in=Upload.ACTIVE).delete()
    Remark.objects.filter(change_set__in=change_sets).exclude(text="").update(text=ERASED)
    for each in change_sets:
        each.reason, each.reference = each.reason and ERASED, scope.without_names(each.reference)[:100]
        each.version += each.is_open
        each.save()
