"""The two ends of a cross-reference. They meet by key when someone reads, so no change has to relink anything."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from knowledge.models.documents import Section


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
    keys = ArrayField(models.TextField())
    take = models.SmallIntegerField()  # Of the sections found: all if 0, the first n, or the last -n.
    paragraph = models.PositiveIntegerField()  # An index into the section's paragraphs.
    text = models.TextField()
    exception = models.BooleanField()
    outside = models.BooleanField()  # It names a law, which the company is not expected to hold.

    class Meta:
        indexes = (models.Index(fields=("key",), name="mention_key"),)
