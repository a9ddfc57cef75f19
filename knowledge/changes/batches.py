"""Planning a batch of files into a change set. Each file is planned whole or not at all, and the batch goes on."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge import access
from knowledge.changes import approval, checks, destinations, origins, planning
from knowledge.changes.clashes import clashes
from knowledge.changes.dating import Wording
from knowledge.changes.matching import Match, Matcher
from knowledge.changes.origins import Origin, Place
from knowledge.changes.planning import Planned
from knowledge.changes.questions import Choices, Question, day_in
from knowledge.changes.reports import Option, Report, failure, left_out, listed
from knowledge.errors import Conflict, NotFound, Refused
from knowledge.models import Change, ChangeSet, Document, Folder, Level, Section, Source
from knowledge.models.uploads import Upload
from knowledge.parsing import formats
from knowledge.parsing.drafts import Draft, File
from knowledge.transactions import write_transaction

Kind = Change.Kind


@dataclass
class Batch:
    """Files going into one folder, as a user or (None) as the operator."""

    user: User | None
    change_set: ChangeSet
    folder: Folder
    choices: Choices  # For all files.
    readers: str = ""  # The only group that may read where the documents go.
    upload: Upload | None = None
    read: Callable[[str, bytes], list[Draft]] = formats.read
    save_report: Callable[[int, Report], None] = lambda position, report: None  # In the transaction of the file.
    reports: dict[int, Report] = field(default_factory=dict)  # By the position of the file.
    claimed: dict[str, str] = field(default_factory=dict)  # The path of the file that gave each document ID.

    def add(self, position: int, file: File, answers: Choices | None = None) -> None:
        choices = self.choices | (answers or {})
        try:
            if file.problem:
                raise Refused(file.problem)
            drafts = [] if choices.get("skip") else self.read(file.name, file.data)
            with transaction.atomic():
                self.save_report(position, report := self._plan(position, file, drafts, choices))
        except Refused as error:
            asked = error.options | {_("Leave it out"): Choices(skip=True)} if isinstance(error, Question) else {}
            options = [Option(label=label, answers={str(position): each}) for label, each in asked.items()]
            self.save_report(position, report := failure(file.path, error, options or None))
        self.remember(position, report)

    def remember(self, position: int, report: Report) -> None:
        """Note a finished file's documents, which no other file of the batch may overwrite."""
        self.reports[position] = report
        for document in report["documents"]:
            self.claimed.setdefault(document["id"], report["path"])

    def finish(self) -> None:
        """Settle what depends on the batch as a whole."""
        if self.choices.get("revises") and len(self.reports) > 1:
            cause = _("Only one file at a time can be named as a document's new version.")
            self._take_out({position: failure(report["path"], cause) for position, report in self.reports.items()})
        self._take_out(dict(clashes(self.reports)))
        self._settle_withdrawals()

    def send(self) -> None:
        """Publish or submit it unseen. A file whose document has been changed meanwhile fails, and the rest go on."""
        with write_transaction(self.user):
            self.change_set.refresh_from_db()
            try:
                self.change_set = approval.send(self.user, self.change_set)
            except Conflict:
                found = checks.conflicts(checks.load(self.change_set.changes.all()))
                causes = {change.file or 0: cause for change, cause in found.items()}
                self._take_out({n: failure(self.reports[n]["path"], cause) for n, cause in causes.items()})
                self.change_set = approval.send(self.user, self.change_set)

    def _settle_withdrawals(self) -> None:
        """A row that has only moved to a later file stays."""
        planned = self.change_set.changes.filter(upload=self.upload, file__isnull=False, kind=Kind.WITHDRAW)
        moved, by_file = [], defaultdict(list)
        for pk, position, key in planned.order_by("pk").values_list("pk", "file", "document__key"):
            if key in self.claimed:
                moved.append(pk)
            else:
                by_file[position or 0].append(key)
        planned.filter(pk__any=moved).delete()
        for position, keys in by_file.items():
            warning, report = (
                _("Withdrawn, because the file no longer has them: %s.") % listed(keys),
                self.reports[position],
            )
            if warning not in report["warnings"]:
                report["warnings"].append(warning)
                self.save_report(position, report)

    @transaction.atomic
    def _take_out(self, failures: dict[int, Report]) -> None:
        if failures:
            planning.remove(self.change_set.changes.filter(upload=self.upload, file__in=failures))
        for position, report in failures.items():
            self.save_report(position, report)
        self.reports |= failures

    def _plan(self, position: int, file: File, drafts: list[Draft], choices: Choices) -> Report:
        if not drafts:
            return left_out(file.path)
        warnings = [warning for draft in drafts for warning in draft.warnings]
        matches, missing = self._match(file, drafts, choices, warnings)
        documents = [match.document for match in matches if match.document]
        if self.readers:
            destinations.check_readers(self.folder, self.readers, {document.folder_id for document in documents})
        about = {"upload": self.upload, "file": position}
        all_new = not any(document.pk for document in documents)
        source, wordings, fields = Source(name=file.name, data=file.data), [], []
        for match, document in zip(matches, documents, strict=True):
            wordings.append(_wording(document, match.draft, source, choices))
            place = {"folder_id": match.place.folder, "subfolders": match.place.subfolders}
            fields.append(
                about | {"origin": match.origin} | ({} if document.pk and not document.draft_of_id else place)
            )
        moves = self._plan_moves(matches, about)
        planned = planning.add_wordings(self.user, self.change_set, wordings, fields)
        self._plan_origins(matches, planned, about, warnings)
        if missing:
            planning.add_action(self.user, self.change_set, Kind.WITHDRAW, missing, **about)
        changes = [each.change for each in planned if each.change]
        warnings += [note for change in changes for note in change.notes]
        if withdrawn := [document.key for document in documents if document.withdrawn]:
            warnings.append(_("These stay withdrawn until they are reinstated: %s.") % listed(withdrawn))
        status = "imported" if all_new else "revised" if changes or missing or moves else "unchanged"
        report = Report(path=file.path, status=status, error="", warnings=[*dict.fromkeys(warnings)], documents=[])
        report["documents"] = _describe(documents, planned)
        if any(each.revision.standing != "replaced" for each in planned):  # An old edition contends with nothing.
            report["digest"] = sha256("".join(each.revision.digest for each in planned).encode()).hexdigest()
        return report

    def _match(
        self, file: File, drafts: list[Draft], choices: Choices, warnings: list[str]
    ) -> tuple[list[Match], list[Document]]:
        paths = {file.folders, *(file.folders + draft.path for draft in drafts)}
        places = {
            path: found for (_top, path), found in destinations.find(Place(self.folder.pk, p) for p in paths).items()
        }
        access.require(self.user, Level.EDIT, self.folder.pk, *{place.folder for place in places.values()})
        rows, here = formats.READERS[PurePosixPath(file.name).suffix.lower()] == "json", places[file.folders]
        matches = [
            Match(
                draft,
                places[file.folders + draft.path],
                Origin(here, file.name, origins.row_key(draft) if rows else ""),
            )
            for draft in drafts
        ]
        existing = planning.documents_with(self.change_set)
        editable = existing.filter(folder__any=access.folder_ids(self.user, Level.EDIT)) if self.user else existing
        matcher = Matcher(existing, editable, self.folder, here, file.name, choices, self.claimed, warnings)
        return matches, matcher.find_documents(matches)

    def _plan_moves(self, matches: list[Match], about: dict[str, Any]) -> bool:
        """A row with an ID follows its path, when that changes."""
        moves = defaultdict(list)
        for match in matches:
            if not ((document := match.document) and document.pk and match.draft.id) or document.draft_of_id:
                continue
            if origins.row_of(document) != match.origin.row and match.place != Place(document.folder_id):
                moves[match.place].append(document)
        for (folder, names), documents in moves.items():
            try:
                planning.add_action(
                    self.user, self.change_set, Kind.MOVE, documents, folder_id=folder, subfolders=names, **about
                )
            except NotFound:
                raise Refused(
                    _("The file moves %s to another folder, which takes a manager.")
                    % listed(each.key for each in documents)
                ) from None
        return bool(moves)

    def _plan_origins(
        self, matches: list[Match], planned: list[Planned], about: dict[str, Any], warnings: list[str]
    ) -> None:
        """A document whose wording stays still follows its file's new name."""
        renamed = []
        for match, each in zip(matches, planned, strict=True):
            if not (document := match.document) or document.origin == str(match.origin):
                continue
            if each.change and len(matches) == 1:
                warnings.append(_("Taken as another edition of the document %s.") % document.key)
            elif document.key in self.claimed and len(matches) == 1:
                warnings.append(_("It gives the same document as %s, and adds nothing.") % self.claimed[document.key])
            elif not each.change and (match.origin.row or each.revision.until > timezone.localdate()):
                renamed.append(Change(kind=Kind.ORIGIN, document=document, basis=0, origin=match.origin, **about))
        for change in renamed:
            change.change_set = self.change_set
        Change.objects.bulk_create(renamed, planning.BATCH)


def _wording(document: Document, draft: Draft, source: Source, choices: Choices) -> Wording:
    return Wording(
        document,
        draft.title,
        draft.text,
        day_in(choices.get("effective")),
        source,
        ends=day_in(choices.get("ends")) or draft.ends,
        dated=draft.effective,
        imported=True,
        backdate=choices.get("backdate", False),
    )


def _describe(documents: list[Document], planned: list[Planned]) -> list[dict[str, Any]]:
    sections = defaultdict(list)
    rows = Section.objects.filter(revision__any=[each.revision.pk for each in planned]).order_by("position")
    for revision, key, label in rows.values_list("revision", "key", "label"):
        sections[revision].append({"id": key, "label": label})
    return [
        {
            "id": document.key,
            "title": revision.title,
            "effective": str(revision.effective),
            "dated_by": revision.dated_by,
            "sections": sections[revision.pk],
        }
        for document, revision in zip(documents, (each.revision for each in planned), strict=True)
    ]
