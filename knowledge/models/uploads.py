from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.models.documents import StoredFile
from knowledge.models.folders import Folder


class Upload(models.Model):
    """Files on their way in. This row is the truth about the job; the broker only wakes a worker."""

    class State(models.TextChoices):
        WAITING = "waiting", _("waiting")
        RUNNING = "running", _("being read")
        PREVIEWED = "previewed", _("ready to publish")
        DONE = "done", _("done")
        FAILED = "failed", _("failed")
        DISCARDED = "discarded", _("discarded")

    ACTIVE = (State.WAITING, State.RUNNING)

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("uploaded by"))
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+", verbose_name=_("folder"))
    choices = models.JSONField(default=dict)  # What the uploader has said of all files, as `questions.Choices`.
    answers = models.JSONField(default=dict)  # The same for single files, by position.
    change_set = models.ForeignKey("ChangeSet", models.SET_NULL, null=True, blank=True, related_name="uploads")
    preview = models.BooleanField(_("preview before publishing"), default=False)
    language = models.CharField(max_length=15)  # The report is written in the uploader's.
    state = models.CharField(_("state"), max_length=10, choices=State.choices, default=State.WAITING)
    done = models.PositiveIntegerField(_("files read"), default=0)
    total = models.PositiveIntegerField(_("files"), default=0)
    attempts = models.PositiveSmallIntegerField(default=0)  # Starts since the last file was finished.
    error = models.TextField(_("error"), blank=True)
    created = models.DateTimeField(_("uploaded"), auto_now_add=True)
    queued = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("upload")
        verbose_name_plural = _("uploads")

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.pk}"

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE

    def end(self, state: str) -> None:
        """The files' bytes are dropped, unless one still waits for an answer. Each revision keeps its own source."""
        if state == self.State.DISCARDED:
            published = self.changes.filter(change_set__applied__isnull=False).values("file")
            self.outcomes.exclude(position__in=published).delete()
            state = self.State.DONE if published.exists() else state
        Upload.objects.filter(pk=self.pk).update(state=state)
        if not self.outcomes.filter(report__has_key="options").exists():
            self.attachments.update(data=b"")


class Attachment(StoredFile):
    """One uploaded file."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="attachments")


class Outcome(models.Model):
    """The report on one file, committed together with its drafts, so that a job resumes where it was lost."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="outcomes")
    position = models.PositiveIntegerField(default=0)  # Of the file in the upload.
    report = models.JSONField()

    def __str__(self) -> str:
        return str(self.report["path"])
