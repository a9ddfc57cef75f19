from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Token(models.Model):
    """A personal token for the API and MCP. Only the hash of its secret is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    may_write = models.BooleanField(_("may change documents"), default=False)
    created = models.DateTimeField(_("created"), default=timezone.now)
    expires = models.DateTimeField(_("expires"))
    last_used = models.DateField(_("last used"), null=True, blank=True)

    class Meta:
        verbose_name = _("personal token")
        verbose_name_plural = _("personal tokens")
        ordering = ("-created",)

    def __str__(self) -> str:
        return self.name


class Identity(models.Model):
    """Who a user is at the OpenID provider. Names and addresses change hands; a subject does not."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.TextField()
    groups = models.ManyToManyField("auth.Group", related_name="+")  # Those that the last sign-in gave.

    class Meta:
        constraints = (models.UniqueConstraint(fields=("issuer", "subject"), name="one_user_a_subject"),)

    def __str__(self) -> str:
        return self.subject


class SignInAttempt(models.Model):
    """A password that was wrong, or is still being checked."""

    account = models.CharField(max_length=64, db_index=True)  # Hashed: people type passwords into the wrong box.
    address = models.TextField(db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
