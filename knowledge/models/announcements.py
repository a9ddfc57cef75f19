from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.documents import Revision


class Announcement(models.Model):
    """Tells readers of a change (周知). While it stands, they may read its wordings before their day.

    A revision is in at most one that stands.
    """

    revisions = models.ManyToManyField(Revision, related_name="announcements")
    message = models.TextField(_("message"), max_length=2000, blank=True)
    author = models.CharField(_("author"), max_length=150, blank=True)
    created = models.DateTimeField(_("announced"), auto_now_add=True)
    retracted = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("announcement")
        verbose_name_plural = _("announcements")


class Confirmation(models.Model):
    """One person has read one announced wording."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="confirmations", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    effective = models.DateField(null=True)  # The day that they were told. If it moves, they must confirm again.
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("revision", "user"), name="one_confirmation"),)
