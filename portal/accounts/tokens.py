"""Personal tokens, with which the API and MCP act as their owner."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.audit import chain
from knowledge.errors import Refused
from portal.models import Token

PREFIX = "tadoru_"  # For secret scanners.
MOST_TOKENS = 50


@transaction.atomic
def issue(user: User, name: str, days: int = 30, may_write: bool = False) -> str:
    """Make a token. Its secret is returned this once."""
    if user.tokens.count() >= MOST_TOKENS:
        raise Refused(_("You already have %d tokens: revoke one first.") % MOST_TOKENS)
    secret = PREFIX + secrets.token_urlsafe(32)
    expires = timezone.now() + timedelta(days=days)
    token = user.tokens.create(name=name, digest=_digest(secret), may_write=may_write, expires=expires)
    chain.append("token.issued", user.username, {"token": token.pk, "name": name, "days": days, "may_write": may_write})
    return secret


@transaction.atomic
def revoke(user: User, pk: int) -> None:
    """Delete one of the user's own tokens, if it is still there."""
    if user.tokens.filter(pk=pk).delete()[0]:
        chain.append("token.revoked", user.username, {"token": pk})


def authenticate(secret: str) -> Token | None:
    """The live token that has this secret, with its user."""
    live = Token.objects.filter(user__is_active=True, expires__gt=timezone.now()).select_related("user")
    token = live.filter(digest=_digest(secret)).first()
    if token and token.last_used != (today := timezone.localdate()):
        Token.objects.filter(pk=token.pk).update(last_used=today)
    return token


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return sha256(secret.encode()).hexdigest()
