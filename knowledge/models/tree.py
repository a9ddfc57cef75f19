import re
from collections.abc import Collection, Iterable
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from knowledge.models.documents import Document, Revision, Section
from knowledge.models.folders import Folder, Hierarchy


class Kind(models.TextChoices):
    FOLDER = "folder", _("folder")
    TOPIC = "topic", _("topic")
    RUN = "run", _("run")
    DOCUMENT = "document", _("document")
    CHAPTER = "chapter", _("chapter")
    SECTION = "section", _("section")


GROUPS = (Kind.TOPIC, Kind.RUN)


class Pin(models.TextChoices):
    CURRENT = "current", _("pinned")
    CHANGED = "changed", _("pinned, but the text below has changed")
    RETURNED = "returned", _("pinned, but the text below has since been out of force")
    WITHHELD = "withheld", _("withheld, because content below was withdrawn, moved or restricted")


class Node(models.Model):
    """An entry in the tree. The node of a top-level or restricted folder has no parent.

    A leaf is a node with a section. A document of only one section is itself a leaf.
    """

    kind = models.CharField(max_length=8, choices=Kind.choices)
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="+")
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.DO_NOTHING, null=True, related_name="+")
    revision = models.ForeignKey(Revision, models.DO_NOTHING, null=True, related_name="+", db_index=False)
    section = models.OneToOneField(Section, models.DO_NOTHING, null=True, related_name="+")
    see_also = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="+", db_constraint=False)
    match_key = models.TextField(blank=True)  # Matches it to a chapter or section of the document's next revision.
    sort_key = models.TextField(blank=True)  # Orders siblings. It is made from labels and IDs, not primary keys.
    folded = models.BooleanField(default=False)  # Its parent lists its children in its place.

    # Taken from the text.
    label = models.TextField(blank=True)
    extract = models.TextField(blank=True)  # Stands in for a guide that the model has not written.
    keywords = models.TextField(blank=True)  # What a document is clustered by.
    content_hash = models.CharField(max_length=32, blank=True)  # Of the document's text and structure below this node.

    # Written by the compiler.
    display_label = models.TextField(blank=True)  # The model's name for a group, or "A / B" for a folded subfolder.
    guide = models.TextField(blank=True)
    card = models.TextField(blank=True)  # A line on it, from the model's call for its parent and siblings.
    input_hash = models.CharField(max_length=32, blank=True)  # Of the input of its last wholly successful call.
    fault = models.TextField(blank=True)  # Why its last call failed.

    # Written by an admin.
    pinned_text = models.TextField(blank=True)
    pin = models.CharField(max_length=8, choices=Pin.choices, blank=True)

    stale = models.BooleanField(default=False)  # The ancestors of a stale node are stale too.
    version = models.PositiveIntegerField(default=0)  # A compile stores nothing if this has changed since it was read.

    objects = Hierarchy.as_manager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("folder",), condition=Q(kind="folder"), name="folder_node"),)
        indexes = (
            models.Index(fields=("folder",), condition=Q(stale=True), name="stale_nodes"),
            models.Index(fields=("folder",), condition=~Q(pin=""), name="pinned_nodes"),
            models.Index(fields=("folder",), condition=~Q(fault=""), name="faulty_nodes"),
        )

    @property
    def handle(self) -> str:
        """The short opaque key by which a model names this node. A leaf goes by its section's."""
        return f"s{self.section_id}" if self.section_id else f"n{self.pk}"

    def visible_pin(self) -> str:
        """The pinned text, unless it is withheld: it may then tell of content that its readers can no longer read."""
        return "" if self.pin == Pin.WITHHELD else self.pinned_text


class KeptPin(models.Model):
    """The pin of a node whose text has gone out of force, kept for when that text comes back."""

    node = models.BigIntegerField(primary_key=True)  # Which may no longer exist.
    kind = models.CharField(max_length=8, choices=Kind.choices)
    folder = models.BigIntegerField()
    text = models.TextField()
    withheld = models.BooleanField()

    # For a node in a document. A run is known by the match keys of its sections.
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")
    match_keys = ArrayField(models.TextField(), default=list)

    # For a group of documents.
    parent = models.BigIntegerField(null=True)
    members = ArrayField(models.BigIntegerField(), default=list)
    sources = ArrayField(models.BigIntegerField(), default=list)  # The documents that the text may tell of.


def keys_in(handles: Iterable[str], letter: str = "n") -> list[int]:
    """The keys in nodes' handles, or with "s" in sections'. Other text is ignored."""
    return [int(handle[1:]) for handle in handles if re.fullmatch(rf"{letter}[1-9][0-9]{{0,17}}", handle)]


def nodes_named(handles: Collection[str]) -> models.QuerySet[Node]:
    return Node.objects.filter(Q(pk__any=keys_in(handles), section=None) | Q(section__any=keys_in(handles, "s")))


class Compile(models.Model):
    """A folder's pending work, and what its latest compile used."""

    folder = models.OneToOneField(Folder, models.CASCADE, primary_key=True, related_name="compile")
    since = models.DateTimeField(null=True)  # The time of the first save that is still waiting.
    due = models.DateTimeField(null=True, db_index=True)  # None while nothing is pending.
    needs_regroup = models.BooleanField(default=False)  # Something has joined or left the folder.
    rebuild_groups = models.BooleanField(default=False)  # Its topics or runs are to be formed from scratch.
    retry_at = models.DateTimeField(null=True, db_index=True)  # When the model is next asked for the missing guides.
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    finished = models.DateTimeField(null=True)
    total = models.PositiveIntegerField(default=0)  # The nodes that the compile has to rewrite.
    calls = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(default=0)


class Shape(models.Model):
    """One row: the settings of folders that have none of their own."""

    max_children = models.PositiveSmallIntegerField(default=12)
    max_top = models.PositiveSmallIntegerField(default=8)
    compact = models.BooleanField(default=False)

    @classmethod
    def standard(cls) -> Self:
        return cls.objects.first() or cls(pk=1)

    def of(self, folder: Folder) -> "Shape":
        max_children = folder.max_children or self.max_children
        max_top = min(folder.max_top or self.max_top, max_children)
        return Shape(max_children=max_children, max_top=max_top, compact=folder.compact or self.compact)
