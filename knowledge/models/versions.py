from uuid import uuid4

from django.db import models


class ContentVersion(models.Model):
    """One row that every write locks and advances, so writes happen in one order and caches know when they are old."""

    epoch = models.UUIDField(default=uuid4)  # Tells this database's stamps from another's.
    version = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.version)
