"""The two ends of a cross-reference. They meet by key when someone reads, so no change has to relink anything."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from knowledge.models.documents import Document, Revision, Section


class Anchor(models.Model):
    """One of the addresses that a section answers to, such as 賃金規程#12 or 賃金規程#ch3."""

    section = models.ForeignKey(Section, models.CASCADE, related_name="anchors")
    key = models.TextField(db_collation="C")

    class Meta:
        indexes = (models.Index(fields=("key", "section"), name="anchor_key"),)


class Mention(models.Model):
    """A reference in a section's text. It has a row for each key, so that every possible target finds it."""

    section = models.ForeignKey(Section, models.CASCADE, related_name="mentions")
    key = models.TextField(db_collation="C")
    keys = ArrayField(models.TextField())  # As it is printed.
    take = models.SmallIntegerField()  # Of the sections found: all if 0, the first n, or the last -n.
    paragraph = models.PositiveIntegerField()  # An index into the section's paragraphs.
    text = models.TextField()
    exception = models.BooleanField()
    outside = models.BooleanField()  # It names a law, which the company is not expected to hold.

    # What it remembers. `references.carrying` hands these on from one wording to the next.
    # After an erasure, `written` may be a wording of the target: see `references.keeping`.
    written = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")  # If not in its own wording.
    written_keys = ArrayField(models.TextField(), null=True)  # Its keys there, if they were others.
    # The reference that stood in its place, with another number. This one may be the correction of that.
    former = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    former_keys = ArrayField(models.TextField(), null=True)
    confirmed = models.DateTimeField(null=True)  # When an editor said that it means what then had its number.

    class Meta:
        indexes = (models.Index(fields=("key",), name="mention_key"),)


class Figure(models.Model):
    """An amount that a section states. When an article stops stating one, these tell who still does."""

    section = models.ForeignKey(Section, models.CASCADE, related_name="figures")
    key = models.TextField(db_collation="C", db_index=True)  # The same for every spelling, such as 9000円.
    text = models.TextField()
    subject = models.TextField()  # The words that say what it is an amount of, with spaces between.


class Dismissal(models.Model):
    """Editors know that these words of this section lead nowhere. It holds for every revision that keeps them."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    section = models.TextField()  # Its ID.
    words = models.TextField()

    class Meta:
        indexes = (models.Index(fields=("section",), name="dismissal_section"),)


class OutdatedReferences(models.Model):
    """A document whose references an earlier version recorded. A migration adds these, and the sweep removes them."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="+")
