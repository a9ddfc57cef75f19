from typing import Any
from uuid import uuid4

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models.functions import Upper
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

# The columns of a walk that its first and its last record hold too.
ASKED = ("user_id", "username", "conversation", "question", "as_of", "origin", "started")
ENDED = (
    *("status", "ending", "navigator", "answer", "citations", "cited", "folders", "documents", "documents_read"),
    *("model_calls", "input_tokens", "cached_tokens", "output_tokens", "cost", "seconds"),
)
# Those two records hold these as well, unless they were written before the columns existed.
ALSO_ASKED, ALSO_ENDED = ("trial", "trial_folders"), ("coming", "too_early")


class Status(models.TextChoices):
    RUNNING = "running", _("running")
    ANSWERED = "answered", _("answered")
    NOT_FOUND = "not_found", _("not found")
    FAILED = "failed", _("failed")


class Ending(models.TextChoices):
    """Every way in which a walk can end, with the sentence that the asker sees."""

    COMPLETE = "complete", ""
    PASSAGES = "passages", _("No AI model wrote this: these are the closest passages, word for word.")
    MODEL_DOWN = "model_down", _("The AI model is unavailable, so only a keyword search was made.")
    LIMIT = "limit", _("The AI model did not finish within its limits, so only a keyword search was made.")
    UNGROUNDED = "ungrounded", _("No answer could be backed by the text of the regulations. Try other words.")
    ACCESS_CHANGED = "access_changed", _("The documents or your access changed while answering. Please ask again.")
    STOPPED = "stopped", _("You stopped this answer.")
    CRASHED = "crashed", _("The answer was interrupted. Please ask again.")


class Origin(models.TextChoices):
    PORTAL = "portal", _("portal")
    COMMAND = "command", _("command")
    API = "api", _("API")
    MCP = "mcp", _("MCP")
    EVALUATION = "evaluation", _("evaluation")
    TRIAL = "trial", _("trial of a change set")


class Walk(models.Model):
    """One question. It repeats its first and last records in columns, for listing. Once it ends, it cannot change."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    username = models.CharField(_("asked by"), max_length=150)  # Outlives the account.
    conversation = models.UUIDField(default=uuid4, db_index=True)
    question = models.TextField(_("question"))
    as_of = models.DateField(_("as of"), null=True, blank=True)
    origin = models.CharField(_("origin"), max_length=20, choices=Origin.choices)
    started = models.DateTimeField(_("asked at"), default=timezone.now, db_index=True)

    status = models.CharField(_("outcome"), max_length=20, choices=Status.choices, default=Status.RUNNING)
    ending = models.CharField(max_length=40, blank=True)  # An Ending.
    navigator = models.CharField(_("navigator"), max_length=20, blank=True)
    answer = models.TextField(_("answer"), blank=True)  # Markdown, where [1] is the first citation.
    citations = models.JSONField(default=list, blank=True)
    cited = ArrayField(models.TextField(), default=list, blank=True)  # The IDs of the cited documents and sections.
    # What the answer may derive from, and so what a viewer must be able to read.
    folders = ArrayField(models.BigIntegerField(), default=list, blank=True)
    documents = ArrayField(models.BigIntegerField(), default=list, blank=True)
    documents_read = ArrayField(models.BigIntegerField(), default=list, blank=True)
    # The wordings that it was shown before their day, and the documents that had none yet on the day asked about.
    coming = ArrayField(models.BigIntegerField(), default=list, blank=True)
    too_early = ArrayField(models.BigIntegerField(), default=list, blank=True)
    # For a trial: `change_set`, its `version`, whether it counted as `applied`, and whether the user is its `author`.
    trial = models.JSONField(null=True, blank=True)
    trial_folders = ArrayField(models.BigIntegerField(), default=list, blank=True)  # Only their editors may see it.
    model_calls = models.PositiveIntegerField(_("model calls"), default=0)
    input_tokens = models.PositiveIntegerField(_("input tokens"), default=0)  # Cached ones included.
    cached_tokens = models.PositiveIntegerField(_("tokens read from the cache"), default=0)
    output_tokens = models.PositiveIntegerField(_("output tokens"), default=0)
    cost = models.FloatField(_("cost in dollars"), default=0)
    seconds = models.FloatField(_("seconds"), default=0)

    class Meta:
        verbose_name = _("walk")
        verbose_name_plural = _("walks")
        permissions = (("review_walks", "Can review walks"),)
        indexes = (
            models.Index(fields=("user", "started"), name="walks_by_user"),
            models.Index(fields=("status", "started"), name="walks_by_status"),
            models.Index(Upper("username"), "started", name="walks_by_username"),
            GinIndex(fields=("cited",), name="walks_by_citation"),
        )

    def columns(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


class Record(models.Model):
    """One link of the audit log: a step of a walk, or something else that was done. Postgres refuses to change it."""

    number = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=40)
    actor = models.CharField(max_length=150, blank=True)
    walk = models.ForeignKey(Walk, models.DO_NOTHING, null=True, blank=True, db_constraint=False, related_name="steps")
    data = models.JSONField()
    seal = models.CharField(max_length=64)

    class Meta:
        ordering = ("number",)
        indexes = (models.Index(fields=("kind", "number"), name="records_by_kind"),)


class Review(models.Model):
    """What people have said of a walk. Each change to it is also a record."""

    walk = models.OneToOneField(Walk, models.CASCADE, primary_key=True, related_name="review")
    helpful = models.BooleanField(_("helpful"), null=True, db_index=True)  # The asker's verdict.
    comment = models.TextField(_("comment"), blank=True)
    flagged = models.BooleanField(_("flagged"), default=False, db_index=True)
    held = models.BooleanField(_("legal hold"), default=False)
    notes = models.JSONField(default=list, blank=True)  # Each has `by`, `at` and `text`.


class SavedQuestion(models.Model):
    """A test question, with the documents that a right answer cites: none, if it should be declined."""

    question = models.TextField(_("question"))
    asker = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("asked as"))
    gold = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("expected IDs"))
    previous = models.ForeignKey(Walk, models.SET_NULL, null=True, blank=True, related_name="+")
    latest = models.ForeignKey(Walk, models.SET_NULL, null=True, blank=True, related_name="+")
    # The score that it had before it got worse. It outlives the walk that had it, which may be purged.
    lost_score = models.FloatField(default=0)

    class Meta:
        verbose_name = _("saved question")
        verbose_name_plural = _("saved questions")

    def __str__(self) -> str:
        return self.question


class TrialResult(models.Model):
    """A saved question, asked for one editor without and with one version of a change set."""

    change_set = models.ForeignKey("knowledge.ChangeSet", models.CASCADE, related_name="+")
    version = models.PositiveIntegerField()
    day = models.DateField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    question = models.ForeignKey(SavedQuestion, models.CASCADE, related_name="+")
    before = models.ForeignKey(Walk, models.CASCADE, null=True, related_name="+")
    after = models.ForeignKey(Walk, models.CASCADE, null=True, related_name="+")
