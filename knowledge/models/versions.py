"""What tells a cache, or a stored walk, that content has changed since."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models


class ContentVersion(models.Model):
    """One row that every write locks and advances, so writes happen in one order and caches know when they are old."""

    epoch = models.UUIDField(default=uuid4)  # Tells this database's versions from those of another, or of a backup.
    version = models.BigIntegerField(default=0)


class ContentMove(models.Model):
    """Content left a folder, by a move or a restriction. Guides in earlier walks may still tell of it."""

    at = models.DateTimeField(auto_now_add=True, db_index=True)
    version = models.BigIntegerField(db_index=True)
    ancestor_folders = ArrayField(models.BigIntegerField())  # Those whose guides were written from the content.
    folders = ArrayField(models.BigIntegerField())  # Empty if documents were moved on their own.
    documents = ArrayField(models.BigIntegerField())
