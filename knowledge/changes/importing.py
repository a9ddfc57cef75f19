"""From files to published documents. Each file is stored whole or not at all, and the batch goes on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePosixPath
from typing import Any, TypedDict

from django.apps import apps
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge import access
from knowledge.actions.documents import move, set_withdrawn
from knowledge.changes import destinations, editions, matching
from knowledge.changes.matching import Match, Matcher
from knowledge.changes.publishing import Wording, publish
from knowledge.database import fetch
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Folder, Level, Revision, Section, Source
from knowledge.parsing import formats
from knowledge.parsing.drafts import Draft, File
from knowledge.transactions import write_transaction

PREVIEWED_DOCUMENTS = 200
MANY_SECTIONS = 500  # After storing this many, the query planner's statistics are updated.


class Report(TypedDict):
    path: str
    status: str  # imported, revised, unchanged or failed.
    error: str
    warnings: list[str]
    documents: list[dict[str, Any]]


@dataclass
class Import:
    """One batch of files going into one folder, as a user or (None) as the operator."""

    user: User | None
    folder: Folder | tuple[str, ...]  # A folder, or the names down to one that may not exist yet.
    readers: str = ""  # The group to which the folder is restricted.
    effective: date | None = None
    preview: bool = False  # Report what would happen, and store nothing.
    read: Callable[[str, bytes], list[Draft]] = formats.read
    save_report: Callable[[Report], None] = lambda report: None  # Runs in the transaction that stores the file.
    claimed: dict[str, str] = field(default_factory=dict)  # The path of the file that gave each document ID.

    def run(self, files: Iterable[File]) -> Iterator[Report]:
        stored = 0
        for file in files:
            try:
                if file.problem:
                    raise Refused(file.problem)
                drafts = self.read(file.name, file.data)
                with write_transaction(self.user):
                    report = self._store(file, drafts)
                    if self.preview:
                        raise _Previewed(report)
                    self.save_report(report)
            except _Previewed as previewed:
                self.save_report(report := previewed.args[0])
            except Refused as error:
                report = Report(path=file.path, status="failed", error=str(error), warnings=[], documents=[])
                self.save_report(report)
            self.claim(report)
            if report["status"] != "unchanged" and not self.preview:
                stored += sum(len(document["sections"]) for document in report["documents"])
            yield report
        if stored >= MANY_SECTIONS:
            _analyse()

    def claim(self, report: Report) -> None:
        """Note a finished file's documents, which no other file of the batch may overwrite."""
        self.claimed.update((document["id"], report["path"]) for document in report["documents"])

    def _store(self, file: File, drafts: list[Draft]) -> Report:
        start, names = (self.folder, ()) if isinstance(self.folder, Folder) else (None, self.folder)
        inside = (*names, *file.folders)
        paths = [names, inside, *(inside + draft.path for draft in drafts)]
        folders, made = destinations.folders(self.user, start, paths, restricted=names if self.readers else None)
        target, file_folder = folders[names], folders[inside]
        access.require(self.user, Level.EDIT, target.pk)
        rows = formats.READERS[PurePosixPath(file.name).suffix.lower()] == "json"
        matches = [
            Match(draft, folders[inside + draft.path], matching.origin(file_folder, file.name, draft if rows else None))
            for draft in drafts
        ]
        warnings: list[str] = []
        editable = access.editable_documents(self.user) if self.user else Document.objects.all()
        dropped = Matcher(editable, file_folder, file.name, self.claimed, warnings).find_documents(matches)
        documents = [match.document for match in matches if match.document]
        warnings += [warning for draft in drafts for warning in draft.warnings]
        revisions = self._publish(file, list(zip(matches, documents, strict=True)), warnings)
        if self.readers:  # Done last, because creating a group locks the audit log until commit.
            excluded = destinations.restrict(self.user, target, self.readers)
            destinations.check_readers(target, self.readers, documents)
            if excluded and target not in made:
                warnings.append(_("These groups no longer have access to the folder: %s.") % ", ".join(excluded))
        if dropped:
            set_withdrawn(self.user, dropped, True)
            warnings.append(_("Withdrawn, because the file no longer has them: %s.") % _listed(dropped))
        if withdrawn := [document for document in documents if document.withdrawn]:
            warnings.append(_("These stay withdrawn until they are reinstated: %s.") % _listed(withdrawn))
        all_new = len(revisions) == len(documents) and all(revision.number == 1 for revision in revisions)
        status = "imported" if all_new else "revised" if revisions or dropped else "unchanged"
        described = self._describe(documents)
        return Report(path=file.path, status=status, error="", warnings=[*dict.fromkeys(warnings)], documents=described)

    def _publish(self, file: File, matches: list[tuple[Match, Document]], warnings: list[str]) -> list[Revision]:
        source = Source(name=file.name, data=file.data)
        wordings, origins, moves = [], [], defaultdict(list)
        for match, document in matches:
            draft = match.draft
            wording = Wording(document, draft.title, draft.text, self.effective or draft.effective, source)
            if document.pk and len(matches) == 1 and not _supersedes(wording, file.name, warnings):
                continue
            if document.pk and document.origin != match.origin:
                has_new_path = matching.row_of(document.origin) != matching.row_of(match.origin)
                if draft.id and has_new_path and match.folder.pk != document.folder_id:
                    moves[match.folder].append(document)
                document.origin = match.origin
                origins.append(document)
            wordings.append(wording)
        Document.objects.bulk_update(origins, ["origin"], 500)
        for folder, documents in moves.items():
            try:
                move(self.user, documents, folder)
            except NotFound:
                raise Refused(
                    _("The file moves %s to another folder, which takes a manager.") % _listed(documents)
                ) from None
        return [revision for revision in publish(self.user, wordings) if revision]

    def _describe(self, documents: list[Document]) -> list[dict[str, Any]]:
        """Each document with the sections of its latest wording."""
        latest = Revision.objects.filter(document__any=[document.pk for document in documents], cancelled=False)
        shown = dict(latest.order_by("number").values_list("document", "pk"))
        columns = ("label", "number", "trail", "page", "paragraphs") if self.preview else ("label",)
        detailed = documents[:PREVIEWED_DOCUMENTS] if self.preview else documents
        sections = defaultdict(list)
        rows = Section.objects.filter(revision__any=[shown[each.pk] for each in detailed if each.pk in shown])
        for revision, key, *values in rows.order_by("position").values_list("revision", "key", *columns):
            sections[revision].append({"id": key, **dict(zip(columns, values, strict=True))})
        return [{"id": each.key, "title": each.title, "sections": sections[shown.get(each.pk)]} for each in documents]


def _analyse() -> None:
    """Update the query planner's statistics. A private server may stop before autovacuum runs."""
    tables = ", ".join(model._meta.db_table for model in apps.get_app_config("knowledge").get_models())
    fetch(f"ANALYZE (SKIP_LOCKED) {tables}")


class _Previewed(Exception):
    """Carries a preview's report out of the transaction, undoing it."""


def _supersedes(wording: Wording, name: str, warnings: list[str]) -> bool:
    """Whether the file is to be published. An old edition that is imported again must not replace the new one."""
    document = wording.document
    day = wording.effective or timezone.localdate()
    earlier = document.revisions.filter(cancelled=False, source__isnull=False, effective__lte=day)
    before = earlier.order_by("effective", "number").values_list("source__name", flat=True).last()
    is_older = before and editions.is_older(editions.stem(name), editions.stem(before))
    is_renamed = matching.file_of(document) != name
    if (is_older or is_renamed) and document.revisions.filter(digest=wording.digest, source__name=name).exists():
        return False
    if is_older:
        raise Refused(
            _("By its name it is an earlier edition of %s. Import it with its own effective date, or rename it.")
            % before
        )
    if is_renamed:
        warnings.append(_("Taken as another edition of the document %s.") % document.key)
    return True


def _listed(documents: list[Document]) -> str:
    return ", ".join(document.key for document in documents[:10]) + (" …" if len(documents) > 10 else "")
