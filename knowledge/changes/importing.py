"""Importing files with nobody looking on, as the command does."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from knowledge.actions.folders import delete_folder
from knowledge.changes import approval, destinations, planning
from knowledge.changes.batches import Batch
from knowledge.changes.origins import Place
from knowledge.changes.questions import Choices
from knowledge.changes.reports import Report, waiting
from knowledge.database import try_locks
from knowledge.errors import Refused
from knowledge.models import ChangeSet, Folder
from knowledge.parsing.drafts import File
from knowledge.transactions import write_transaction

LOCKS = 7303  # The class of the advisory locks on the change sets of running imports.


def clear_abandoned() -> None:
    """Delete what a killed command had planned."""
    drafts = ChangeSet.objects.filter(author="", state=ChangeSet.State.DRAFT)
    with try_locks(LOCKS, list(drafts.values_list("pk", flat=True))) as idle, transaction.atomic():
        for change_set in drafts.filter(pk__any=idle):
            approval.delete(change_set)


@dataclass
class Import:
    """One change set, by a user or (None) by the operator."""

    user: User | None
    folder: Folder | tuple[str, ...]  # A folder or, for the operator, the names down to one that may not exist yet.
    readers: str = ""  # The group to which the folder is restricted.
    choices: Choices = field(default_factory=Choices)
    reason: str = ""
    reference: str = ""
    waiting: ChangeSet | None = None  # Afterwards, the change set if it waits for approval.

    def run(self, files: Iterable[File]) -> list[Report]:
        with write_transaction(self.user) as write:
            folder, made = self._destination()
            destinations.log_made(write, made)
        clear_abandoned()
        with ExitStack() as held:
            with transaction.atomic():
                change_set = planning.start(self.user, self.reason, self.reference)
                held.enter_context(try_locks(LOCKS, [change_set.pk]))
            return self._run(Batch(self.user, change_set, folder, self.choices, self.readers), files, made)

    def _run(self, batch: Batch, files: Iterable[File], made: list[Folder]) -> list[Report]:
        try:
            self._plan(batch, files)
            with write_transaction(self.user):
                batch.send()
                self._restrict(batch, made)
        except BaseException:
            approval.delete(batch.change_set)
            self._remove(made)
            raise
        reports = list(batch.reports.values())
        if not any(report["documents"] for report in reports):
            self._remove(made)
        self.waiting = batch.change_set if batch.change_set.is_open else None
        return [*map(waiting, reports)] if self.waiting else reports

    def dry_run(self, files: Iterable[File]) -> list[Report]:
        with planning.previewing():
            batch = Batch(self.user, planning.start(self.user), self._destination()[0], self.choices, self.readers)
            self._plan(batch, files)
        return list(batch.reports.values())

    def _plan(self, batch: Batch, files: Iterable[File]) -> None:
        for position, file in enumerate(files):
            batch.add(position, file)
        batch.finish()

    def _destination(self) -> tuple[Folder, list[Folder]]:
        if isinstance(self.folder, Folder):
            return self.folder, []
        [place] = destinations.find([Place(destinations.TOP, self.folder)]).values()
        keys, made = destinations.make([place], restricted=place if self.readers else None)
        return Folder.objects.get(pk=keys[place]), made

    def _restrict(self, batch: Batch, made: list[Folder]) -> None:
        """Done last, because creating a group locks the audit log until commit."""
        if self.readers and (stored := [report for report in batch.reports.values() if report["documents"]]):
            batch.folder.refresh_from_db()
            if (excluded := destinations.restrict(self.user, batch.folder, self.readers)) and batch.folder not in made:
                warning = _("These groups no longer have access to the folder: %s.") % ", ".join(excluded)
                stored[0]["warnings"].append(warning)

    def _remove(self, made: list[Folder]) -> None:
        with suppress(Refused):  # Somebody else has put something there.
            for folder in reversed(made):
                delete_folder(self.user, folder)
