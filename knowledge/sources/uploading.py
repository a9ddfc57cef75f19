"""Upload jobs: files wait in Postgres, and a worker imports them with the uploader's rights."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, timedelta
from itertools import islice

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from knowledge import access
from knowledge.changes.importing import Import, Report
from knowledge.database import try_locks
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Folder, Level
from knowledge.models.uploads import Attachment, Outcome, Upload
from knowledge.parsing.drafts import File
from knowledge.parsing.formats.limits import check_size
from knowledge.parsing.parser_process import ParserProcess
from knowledge.sources import archives
from knowledge.transactions import wake_worker

ATTEMPTS = 3  # A file that has taken the worker down this often is given up.
LONGEST_WAIT = timedelta(seconds=20)  # How long a job may wait before the sweep wakes a worker again.
PREVIEW_LIFE = timedelta(days=7)
LOCKS = 7301  # The class of the advisory locks on uploads.

State = Upload.State


def submit(
    user: User, folder: Folder, files: Sequence[tuple[str, bytes]], effective: date | None = None, preview: bool = False
) -> Upload:
    access.require(user, Level.EDIT, folder.pk)
    if not files:
        raise Refused(_("Choose at least one file."))
    with transaction.atomic():
        language = translation.get_language() or "en"
        upload = Upload.objects.create(
            user=user, folder=folder, effective=effective, preview=preview, language=language, total=len(files)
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
    found = list(Outcome.objects.filter(upload=_own(user, upload)).order_by("pk").values_list("report", flat=True))
    keys = [document["id"] for report in found for document in report["documents"]]
    lost = Document.objects.filter(key__in=keys).exclude(folder__any=access.folder_ids(user, Level.EDIT))
    hidden = set(lost.values_list("key", flat=True))
    for report in found:
        if len(shown := [each for each in report["documents"] if each["id"] not in hidden]) < len(report["documents"]):
            report.update(documents=shown, warnings=[])
    return found


def confirm(user: User, upload: Upload) -> None:
    """Publish what was previewed."""
    with transaction.atomic():
        previewed = Upload.objects.filter(pk=_own(user, upload).pk, state=State.PREVIEWED)
        if not previewed.update(state=State.WAITING, preview=False, done=0, attempts=0, queued=timezone.now()):
            raise Refused(_("This upload is not waiting to be published."))
        upload.outcomes.all().delete()
        _wake(upload.pk)


def discard(user: User, upload: Upload) -> None:
    if not _end(_own(user, upload), State.DISCARDED, State.WAITING, State.PREVIEWED):
        raise Refused(_("This upload has already been read. Withdraw its documents instead."))


def recover() -> None:
    """Wake a worker for each unfinished job, in case the broker or a worker lost it, and clear old previews."""
    now = timezone.now()
    for upload in Upload.objects.filter(state__in=Upload.ACTIVE, queued__lt=now - LONGEST_WAIT):
        with try_locks(LOCKS, [upload.pk]) as idle:
            Upload.objects.filter(pk=upload.pk).update(queued=now)
        if idle:
            _wake(upload.pk)
    for upload in Upload.objects.filter(state=State.PREVIEWED, queued__lt=now - PREVIEW_LIFE):
        _end(upload, State.DISCARDED, State.PREVIEWED)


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
        _end(upload, State.FAILED, State.RUNNING)
        return

    def save_report(report: Report) -> None:
        with transaction.atomic():
            upload.outcomes.create(report=report)
            row.update(done=F("done") + 1, attempts=1)

    job = Import(
        upload.user,
        upload.folder,
        effective=upload.effective,
        preview=upload.preview,
        read=parser.read,
        save_report=save_report,
    )
    statuses = set()
    for report in upload.outcomes.values_list("report", flat=True):
        job.claim(report)
        statuses.add(report["status"])
    statuses.update(report["status"] for report in job.run(_remaining(upload)))
    if statuses == {"failed"}:
        _end(upload, State.FAILED, State.RUNNING)
    elif upload.preview:
        row.update(state=State.PREVIEWED)
    else:
        _end(upload, State.DONE, State.RUNNING)


def _remaining(upload: Upload) -> Iterator[File]:
    Upload.objects.filter(pk=upload.pk).update(total=sum(1 for _file in _files(upload)))
    files = islice(_files(upload), upload.done, None)
    if upload.attempts > ATTEMPTS and (file := next(files, None)):
        yield File(file.name, file.folders, problem=_("The worker stopped each time it came to this file. Split it."))
    yield from files


def _files(upload: Upload) -> Iterator[File]:
    for pk in upload.attachments.order_by("pk").values_list("pk", flat=True):
        attachment = Attachment.objects.get(pk=pk)  # One at a time, as each may be large.
        yield from archives.unpack(attachment.name, bytes(attachment.data))


def _own(user: User, upload: Upload) -> Upload:
    if not uploads_for(user).filter(pk=upload.pk).exists():
        raise NotFound
    return upload


@transaction.atomic
def _end(upload: Upload, state: str, *before: str) -> bool:
    ended = Upload.objects.filter(pk=upload.pk, state__in=before).update(state=state)
    if ended:
        upload.attachments.update(data=b"")
        if state == State.DISCARDED:
            upload.outcomes.all().delete()
    return bool(ended)


def _wake(pk: int) -> None:
    wake_worker("knowledge.tasks.process_upload", args=[pk])
