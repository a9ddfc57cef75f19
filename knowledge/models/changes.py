from typing import Self

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.documents import Document, Revision
from knowledge.models.folders import Folder


class ChangeSets(models.QuerySet["ChangeSet"]):
    def open(self) -> Self:
        return self.exclude(state=ChangeSet.State.APPLIED)


class ChangeSet(models.Model):
    """Changes that are planned, shown, approved and applied together. One that is discarded is deleted."""

    class State(models.TextChoices):
        DRAFT = "draft", _("draft")
        SUBMITTED = "submitted", _("waiting for approval")
        RETURNED = "returned", _("returned")
        APPLIED = "applied", _("published")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    author = models.CharField(_("author"), max_length=150, blank=True)  # Outlives the account. The operator has none.
    reason = models.TextField(_("reason"), max_length=2000, blank=True)
    reference = models.CharField(_("reference number"), max_length=100, blank=True)
    state = models.CharField(_("state"), max_length=10, choices=State.choices, default=State.DRAFT, db_index=True)
    version = models.PositiveIntegerField(default=0)  # Rises with each alteration. A decision names the one it saw.
    created = models.DateTimeField(_("started"), auto_now_add=True)
    applied = models.DateTimeField(null=True, blank=True)

    objects = ChangeSets.as_manager()

    class Meta:
        verbose_name = _("change set")
        verbose_name_plural = _("change sets")

    def __str__(self) -> str:
        return _("Change set %d") % self.pk

    @property
    def is_open(self) -> bool:
        return self.state != self.State.APPLIED


class Change(models.Model):
    """What a change set does to one document."""

    class Kind(models.TextChoices):
        WORDING = "wording", _("New wording")
        CANCEL = "cancel", _("Cancellation")
        REDATE = "redate", _("Corrected dates")
        WITHDRAW = "withdraw", _("Withdrawal")
        REINSTATE = "reinstate", _("Reinstatement")
        MOVE = "move", _("Move")
        ORIGIN = "origin", ""  # Only the file that it comes from has changed, which nobody needs to see or approve.

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="changes")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    document = models.ForeignKey(Document, models.CASCADE, related_name="changes")
    basis = models.PositiveIntegerField()  # The document's edition when this was planned.
    planned = models.DateTimeField(auto_now_add=True)
    notes = models.JSONField(default=list)  # What its author was warned of, for its approvers to see too.

    # The new wording, or the one to cancel or redate.
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="changes")
    base = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")  # The wording that it follows.
    replaces = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")  # A scheduled one.
    effective = models.DateField(null=True)  # None is the day on which the set is applied.
    ends = models.DateField(null=True)

    # Where a new or moved document goes: a folder that exists, and the names of subfolders to make in it.
    folder = models.ForeignKey(Folder, models.SET_NULL, null=True, related_name="+")
    subfolders = models.JSONField(default=list)

    # For a change that comes from a file.
    upload = models.ForeignKey("Upload", models.SET_NULL, null=True, related_name="changes")
    file = models.PositiveIntegerField(null=True)  # Its position in the import.
    origin = models.JSONField(null=True)  # The document's new origin, as the fields of `origins.Origin`.

    @property
    def title(self) -> str:
        """A new wording's own, since the document's may be that of a revision which its author cannot see."""
        return self.revision.title if self.revision else self.document.title


class Remark(models.Model):
    """A step in a change set's approval."""

    class Kind(models.TextChoices):
        SUBMITTED = "submitted", _("Submitted")
        COMMENTED = "commented", _("Commented")
        APPROVED = "approved", _("Approved")
        RETURNED = "returned", _("Returned")

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="remarks")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    author = models.CharField(max_length=150, blank=True)
    text = models.TextField(max_length=2000, blank=True)
    version = models.PositiveIntegerField()  # Of the change set. An approval holds for that version alone.
    folders = ArrayField(models.BigIntegerField(), default=list)  # Those that an approval is for.
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("pk",)
