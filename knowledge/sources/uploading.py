"""Upload jobs: files wait in Postgres, and a worker plans them into a change set with the uploader's rights."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from itertools import islice

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from knowledge import access
from knowledge.changes import approval, checks, planning
from knowledge.changes.batches import Batch
from knowledge.changes.questions import Choices
from knowledge.changes.reports import Report, has_changes, left_out
from knowledge.database import try_locks
from knowledge.errors import NotFound, Refused
from knowledge.models import Change, ChangeSet, Document, Folder, Level
from knowledge.models.uploads import Attachment, Upload
from knowledge.parsing.drafts import File
from knowledge.parsing.formats.limits import check_size
from knowledge.parsing.parser_process import ParserProcess
from knowledge.sources import archives
from knowledge.transactions import wake_worker, write_transaction

ATTEMPTS = 3  # A file that has taken the worker down this often is given up.
LONGEST_WAIT = timedelta(seconds=20)  # How long a job may wait before the sweep wakes a worker again.
LOCKS = 7301  # The class of the advisory locks on uploads.

State = Upload.State


def submit(
    user: User,
    folder: Folder,
    files: Sequence[tuple[str, bytes]],
    choices: Choices | None = None,
    preview: bool = False,
    change_set: ChangeSet | None = None,
) -> Upload:
    """Queue the files. Without `preview`, their change set is published or submitted as soon as they are read."""
    access.require(user, Level.EDIT, folder.pk)
    if not files:
        raise Refused(_("Choose at least one file."))
    with transaction.atomic(), planning.altering(user, change_set := change_set or planning.start(user)):
        upload = Upload.objects.create(
            user=user,
            folder=folder,
            choices=choices or {},
            preview=preview,
            change_set=change_set,
            language=translation.get_language() or "en",
            total=len(files),
        )
        for name, data in sorted(files, key=lambda file: file[0]):
            try:
                check_size(len(data))
            except Refused as error:
                raise Refused(f"{name}: {error}") from None
            upload.attachments.create(name=name, data=data)
        _wake(upload.pk)
    return upload


def uploads_for(user: User) -> QuerySet[Upload]:
    return Upload.objects.filter(user=user, folder__any=access.folder_ids(user, Level.EDIT))


def reports(user: User, upload: Upload) -> list[Report]:
    """What became of each file so far, less the documents that the user has since lost access to."""
    outcomes = _own(user, upload).outcomes.order_by("position").values_list("position", "report")
    planned = set(upload.changes.values_list("file", flat=True).distinct())
    found = [
        left_out(report["path"]) if upload.change_set_id and has_changes(report) and position not in planned else report
        for position, report in outcomes
    ]
    keys = [document["id"] for report in found for document in report["documents"]]
    lost = Document.objects.filter(key__in=keys).exclude(folder__any=access.folder_ids(user, Level.EDIT))
    hidden = set(lost.values_list("key", flat=True))
    for report in found:
        if len(shown := [each for each in report["documents"] if each["id"] not in hidden]) < len(report["documents"]):
            report["documents"], report["warnings"] = shown, []
    return found


def confirm(user: User, upload: Upload, version: int | None = None) -> None:
    """Publish or submit what was previewed, which was this version of its change set."""
    if (upload := _own(user, upload)).state != State.PREVIEWED:
        raise Refused(_("This upload is not waiting to be published."))
    if not upload.change_set:  # Release 0.1.0 kept no plan, so there is nothing to say what was shown.
        preview_again(user, upload)
        return
    upload.change_set.version = upload.change_set.version if version is None else version
    approval.send(user, upload.change_set)


def preview_again(user: User, upload: Upload) -> None:
    """Plan afresh the files whose documents have changed, unless their drafts have been edited by hand."""
    with write_transaction(user):
        if (upload := _own(user, upload)).state != State.PREVIEWED:
            raise Refused(_("This upload is not waiting to be published."))
        files = set(upload.outcomes.values_list("position", flat=True))
        if upload.change_set:
            changes = upload.change_set.changes.filter(upload=upload)
            edited = changes.filter(kind=Change.Kind.WORDING, revision__source=None).values_list("file", flat=True)
            files &= {change.file for change in checks.conflicts(checks.load(changes))} - set(edited)
        if not files:
            raise Refused(_("No file needs reading again. A draft that was edited is compared by editing it."))
        _requeue(user, upload, files)


def answer(user: User, upload: Upload, picks: Mapping[int, int]) -> None:
    """Answer files' questions, each by its position and an option's index, and plan those files again."""
    with write_transaction(user):
        upload, answers = _own(user, upload), dict[str, Choices]()
        for position, report in upload.outcomes.filter(position__in=picks).values_list("position", "report"):
            if picks[position] < len(options := report.get("options", [])):
                answers |= options[picks[position]]["answers"]
        if upload.active or not answers:
            raise Refused(_("This upload is not waiting for that. Look at it again."))
        for file, choices in answers.items():
            taken_back = {"revises": ""} if "new" in choices else {}
            upload.answers[file] = upload.answers.get(file, {}) | taken_back | choices
        _requeue(user, upload, set(map(int, answers)))


def _requeue(user: User, upload: Upload, files: set[int]) -> None:
    if not upload.change_set or not upload.change_set.is_open:
        upload.change_set = planning.start(user)
    with planning.altering(user, upload.change_set):
        planning.remove(upload.change_set.changes.filter(upload=upload, file__in=files))
    upload.outcomes.filter(position__in=files).delete()
    upload.state, upload.preview, upload.queued = State.WAITING, True, timezone.now()
    upload.done, upload.attempts = upload.outcomes.count(), 0
    upload.save()
    _wake(upload.pk)


def discard(user: User, upload: Upload) -> None:
    """Drop all of it that has not been published."""
    with write_transaction(user):
        unread = Upload.objects.filter(pk=_own(user, upload).pk, state__in=(State.WAITING, State.PREVIEWED))
        if not unread.select_for_update().first():
            raise Refused(_("This upload has already been read. Withdraw its documents instead."))
        _abandon(upload, State.DISCARDED)


def recover() -> None:
    """Wake a worker for each unfinished job, in case the broker or a worker lost it."""
    now = timezone.now()
    for upload in Upload.objects.filter(state__in=Upload.ACTIVE, queued__lt=now - LONGEST_WAIT):
        with try_locks(LOCKS, [upload.pk]) as idle:
            Upload.objects.filter(pk=upload.pk).update(queued=now)
        if idle:
            _wake(upload.pk)


def process(pk: int) -> None:
    """Run a job, or go on with it after the last file that was stored. Calling it twice does no harm."""
    with try_locks(LOCKS, [pk]) as alone:
        active = Upload.objects.filter(pk=pk, state__in=Upload.ACTIVE)
        if alone and active.update(state=State.RUNNING, attempts=F("attempts") + 1):
            upload = Upload.objects.get(pk=pk)
            with translation.override(upload.language), closing(ParserProcess()) as parser:
                _run(upload, parser)


def _run(upload: Upload, parser: ParserProcess) -> None:
    row = Upload.objects.filter(pk=upload.pk)
    if upload.attempts > ATTEMPTS + 1:
        row.update(error=_("The upload keeps stopping the worker. Upload its files one at a time."))
        _abandon(upload, State.FAILED)
        return

    @transaction.atomic
    def save_report(position: int, report: Report) -> None:
        _outcome, added = upload.outcomes.update_or_create(position=position, defaults={"report": report})
        row.update(done=F("done") + int(added), attempts=1)

    change_set = upload.change_set = upload.change_set or planning.start(upload.user)
    row.update(change_set=change_set, total=sum(1 for _file in _files(upload)))
    batch = Batch(
        upload.user, change_set, upload.folder, upload.choices, upload=upload, read=parser.read, save_report=save_report
    )
    published = set(upload.changes.exclude(change_set=change_set).values_list("file", flat=True))
    for position, report in upload.outcomes.values_list("position", "report"):
        if position in published:
            report.pop("digest", "")  # It is too late for it to clash.
        batch.remember(position, report)
    remaining = ((position, file) for position, file in enumerate(_files(upload)) if position not in batch.reports)
    for position, file in islice(remaining, 1) if upload.attempts > ATTEMPTS else ():
        batch.add(position, replace(file, problem=_("The worker stopped each time it came to this file. Split it.")))
    for position, file in remaining:
        batch.add(position, file, upload.answers.get(str(position)))
    batch.finish()
    _finish(upload, batch)


def _finish(upload: Upload, batch: Batch) -> None:
    row = Upload.objects.filter(pk=upload.pk)
    try:
        with write_transaction(upload.user):
            row.update(state=State.PREVIEWED)
            if not upload.preview:
                batch.send()
            failed = all(report["status"] == "failed" for report in batch.reports.values())
            if failed and not (upload.preview and any("options" in report for report in batch.reports.values())):
                _abandon(upload, State.FAILED)
    except Refused as refusal:  # The uploader's rights have changed.
        row.update(error=str(refusal))
        _abandon(upload, State.FAILED)


def _abandon(upload: Upload, state: str) -> None:
    """Take its changes out of their set, which goes too if it has nothing else."""
    with write_transaction(upload.user):
        upload.end(state)
        if change_set := ChangeSet.objects.filter(uploads=upload).open().first():
            with planning.altering(upload.user, change_set):
                planning.remove(change_set.changes.filter(upload=upload))
            if not change_set.changes.exists() and change_set.uploads.count() == 1:
                approval.discard(upload.user, change_set)


def _files(upload: Upload) -> Iterator[File]:
    for pk in upload.attachments.order_by("pk").values_list("pk", flat=True):
        attachment = Attachment.objects.get(pk=pk)  # One at a time, as each may be large.
        yield from archives.unpack(attachment.name, bytes(attachment.data))


def _own(user: User, upload: Upload) -> Upload:
    """As it now stands."""
    if not (stored := uploads_for(user).filter(pk=upload.pk).first()):
        raise NotFound
    return stored


def _wake(pk: int) -> None:
    wake_worker("knowledge.tasks.process_upload", args=[pk])
