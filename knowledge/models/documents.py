from datetime import date
from typing import Any, Self

from django.contrib.postgres.indexes import HashIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.models.folders import Folder


class WithoutDrafts(models.Manager["Document"]):
    def get_queryset(self) -> models.QuerySet["Document"]:
        return super().get_queryset().filter(draft_of=None)


class Document(models.Model):
    """Documents are withdrawn, not deleted: old answers cite them."""

    key = models.CharField(_("document ID"), max_length=200, db_index=True)
    folder = models.ForeignKey(Folder, models.PROTECT, related_name="documents", verbose_name=_("folder"))
    # For editors alone, since it may be that of a future revision. Readers are shown the revision's.
    title = models.TextField(_("title"))
    origin = models.TextField(blank=True, db_index=True)  # The name by which an import finds this document again.
    withdrawn = models.BooleanField(_("withdrawn"), default=False)
    share_original = models.BooleanField(_("readers may download the original file"), default=False)
    due = models.DateField(_("next revision takes effect"), null=True, blank=True, db_index=True)  # Or this one ends.
    version = models.BigIntegerField(default=0, db_index=True)  # The content version of its last change.
    edition = models.PositiveIntegerField(default=0)  # Counts the change sets applied to it. Plans rest on this.
    erased_number = models.PositiveIntegerField(db_default=0, default=0)  # Its highest, so that none is used again.
    # Until this change set is applied, the document does not exist for anyone else, and its ID is not reserved.
    draft_of = models.ForeignKey("ChangeSet", models.PROTECT, null=True, blank=True, related_name="+")

    objects = WithoutDrafts()
    with_drafts = models.Manager["Document"]()

    class Meta:
        verbose_name = _("document")
        verbose_name_plural = _("documents")
        constraints = (models.UniqueConstraint(fields=("key",), condition=Q(draft_of=None), name="document_key"),)

    def __str__(self) -> str:
        return self.title


class StoredFile(models.Model):
    name = models.TextField()
    data = models.BinaryField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Source(StoredFile):
    """A file as it was imported."""

    class Meta:
        indexes = (HashIndex(fields=("name",), name="source_name"),)


def in_force(effective: Any, until: Any, day: Any) -> Any:
    """Whether a wording is in force on a day. It takes arrays too. `Revisions.in_force` says the same in SQL."""
    return (effective <= day) & (day < until)


class State(models.TextChoices):
    DRAFT = "draft", _("Draft")  # Its change set has not been applied.
    PUBLISHED = "published", _("Published")  # In force on its days, whether those are past or to come.
    SUPERSEDED = "superseded", _("Replaced before its day")
    CANCELLED = "cancelled", _("Cancelled")


class Revisions(models.QuerySet["Revision"]):
    """In any folder. People's queries start from a Reader."""

    def in_force(self, day: date) -> Self:
        return self.filter(effective__lte=day, until__gt=day)

    def published(self, day: date) -> Self:
        """The wordings that readers may see by this day, past ones included."""
        return self.filter(effective__lte=day, state=State.PUBLISHED, document__withdrawn=False)

    def applied(self) -> Self:
        """All but drafts."""
        return self.exclude(state=State.DRAFT)


class Revision(models.Model):
    """One wording, in force from `effective` up to but not including `until`. Its title and text never change.

    `until` is worked out from the document's other revisions. It equals `effective` for one that is in force on no day.
    """

    document = models.ForeignKey(Document, models.PROTECT, related_name="revisions")
    change_set = models.ForeignKey("ChangeSet", models.PROTECT, null=True, blank=True, related_name="revisions")
    state = models.CharField(_("state"), max_length=10, choices=State.choices, default=State.DRAFT)
    number = models.PositiveIntegerField(_("revision"), default=0)  # A draft has none yet.
    title = models.TextField(_("title"))
    text = models.TextField(_("text"))
    digest = models.CharField(max_length=64)
    source = models.ForeignKey(Source, models.PROTECT, null=True, blank=True, related_name="revisions")
    author = models.CharField(_("author"), max_length=150, blank=True)
    created = models.DateTimeField(_("saved"), auto_now_add=True)
    effective = models.DateField(_("effective date"))
    dated_by = models.TextField(blank=True)  # The words of the document that gave that date, if they did.
    ends = models.DateField(_("last day in force"), null=True, blank=True)
    until = models.DateField(default=date.max)

    objects = Revisions.as_manager()

    class Meta:
        verbose_name = _("revision")
        verbose_name_plural = _("revisions")
        constraints = (
            models.UniqueConstraint(fields=("document", "number"), condition=Q(number__gt=0), name="revision_number"),
        )

    def in_force(self, day: date) -> bool:
        return bool(in_force(self.effective, self.until, day))

    @property
    def scheduled(self) -> bool:
        return self.state == State.PUBLISHED and self.effective > timezone.localdate()

    @property
    def standing(self) -> str:
        """Its state or, if it is published, where it stands today: scheduled, in_force, ended or replaced."""
        if self.state != State.PUBLISHED:
            return self.state
        if self.scheduled:
            return "scheduled"
        if self.in_force(timezone.localdate()):
            return "in_force"
        return "ended" if self.ends and self.ends < self.until else "replaced"


class Section(models.Model):
    """The unit that is read and cited. Each revision has its own rows; `key` is what they share."""

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="sections")
    key = models.TextField(_("section ID"), db_index=True)
    position = models.PositiveIntegerField()
    label = models.TextField()
    number = models.TextField(blank=True)  # The normalised address that references use.
    trail = models.JSONField(default=list)  # The headings around it, outermost first.
    paragraphs = models.JSONField()  # Markdown, one string for each citable paragraph.
    page = models.PositiveIntegerField(null=True, blank=True)
    terms = models.BinaryField()  # For the keyword index.
    words = models.TextField(blank=True)  # Everyday words from its card, which the index also reads.

    @property
    def handle(self) -> str:
        """The short opaque key by which a model names this section, in fewer tokens than its ID."""
        return f"s{self.pk}"

    @property
    def heading(self) -> str:
        """The document's title and this section's label, without saying the same thing twice."""
        title = self.revision.title
        if self.label in title:
            return title
        # An article of the 附則 would otherwise pass for the main article of that number.
        part = self.trail[:1] if self.number.startswith("suppl-") else []
        return " ".join([title, *part, self.label])
