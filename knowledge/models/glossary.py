from django.db import models
from django.utils.translation import gettext_lazy as _


class GlossaryEntry(models.Model):
    """A question that uses one of the everyday words also searches for the official ones. Readers never see it."""

    everyday = models.CharField(
        _("everyday words"), max_length=200, unique=True, help_text=_("What people type, separated by commas.")
    )
    official = models.CharField(
        _("official words"), max_length=200, help_text=_("What the documents say, separated by commas.")
    )

    class Meta:
        ordering = ("everyday",)
        verbose_name = _("glossary entry")
        verbose_name_plural = _("glossary")

    def __str__(self) -> str:
        return f"{self.everyday} → {self.official}"
