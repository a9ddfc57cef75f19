"""Slows the guessing of passwords. As a backend it guards every sign-in form, the admin's included."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from portal.models import SignInAttempt

MINUTES = 15
# Only the first is low. Otherwise a stranger could lock a person out, or one person's typos a whole office.
LIMITS = {("account", "address"): 5, ("account",): 30, ("address",): 200}


class ThrottledBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        source = {
            "account": salted_hmac(__name__, username or "", algorithm="sha256").hexdigest(),
            "address": request.META.get("REMOTE_ADDR", "") if request else "",
        }
        attempts = SignInAttempt.objects
        attempts.filter(at__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
        attempt = attempts.create(**source)  # Before the check, so that parallel guesses count one another.
        if any(attempts.filter(**{key: source[key] for key in keys}).count() > most for keys, most in LIMITS.items()):
            attempt.delete()
            message = _("Too many failed sign-ins: try again in %d minutes.") % MINUTES
            raise ValidationError(message, code="throttled")
        if user := super().authenticate(request, username, password, **kwargs):
            attempts.filter(**source).delete()
        return user
