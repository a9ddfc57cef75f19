from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _


class Price(models.Model):
    """What a model costs, in dollars for a million tokens."""

    model = models.CharField(
        _("model"),
        max_length=200,
        unique=True,
        help_text=_("A model's name or a part of it, such as “haiku”. The longest match applies."),
    )
    input = models.FloatField(_("input"), validators=[MinValueValidator(0)])
    output = models.FloatField(_("output"), validators=[MinValueValidator(0)])
    cache_read = models.FloatField(_("cache read"), validators=[MinValueValidator(0)])
    cache_write = models.FloatField(_("cache write"), validators=[MinValueValidator(0)])

    class Meta:
        verbose_name = _("price")
        verbose_name_plural = _("prices")

    def __str__(self) -> str:
        return self.model
