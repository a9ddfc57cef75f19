"""Who may come in with an OpenID provider's verified claims, as which user, and in which groups."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.utils.translation import gettext as _

from knowledge.errors import Refused
from portal.models import Identity

Claims: TypeAlias = Mapping[str, Any]

GOOGLE = "https://accounts.google.com"


@transaction.atomic
def admit(claims: Claims) -> User:
    if not _belongs(claims):
        raise Refused(_("This account does not belong to your organisation."))
    identity = Identity.objects.filter(issuer=claims["iss"], subject=claims["sub"]).first() or _enrol(claims)
    if not identity.user.is_active:
        raise Refused(_("This account has been deactivated."))
    _refresh_groups(identity, claims)
    return identity.user


def _belongs(claims: Claims) -> bool:
    domains = {domain.lower() for domain in settings.OIDC_DOMAINS}
    if claims["iss"] == GOOGLE:
        # Anyone can have a Google account, under any address. Only `hd` shows that a company manages it.
        return str(claims.get("hd")).lower() in domains
    verified = any(claims.get(name) in (True, "true") for name in ("email_verified", "xms_edov"))  # The latter: Entra.
    email = str(claims.get("email")).lower()
    return "*" in domains or (verified and any(email.endswith(f"@{domain}") for domain in domains))


def _enrol(claims: Claims) -> Identity:
    email = claims.get("email") or ""
    username = User.normalize_username(email or claims.get("preferred_username") or claims["sub"]).lower()[:150]
    # Never join an existing account by its name: whoever was given that address next would inherit its rights.
    if User.objects.filter(username__iexact=username).exists():
        raise Refused(_("Another account is already named “%s”: ask an administrator to rename it.") % username)
    user = User.objects.create_user(
        username,
        email[:254],
        first_name=(claims.get("given_name") or "")[:150],
        last_name=(claims.get("family_name") or "")[:150],
    )
    return Identity.objects.create(user=user, issuer=claims["iss"], subject=claims["sub"])


def _refresh_groups(identity: Identity, claims: Claims) -> None:
    """The provider decides who is in the mapped groups. Admins decide the rest."""
    mapping = settings.OIDC_GROUPS
    claimed = claims.get(settings.OIDC_GROUPS_CLAIM)
    values = map(str, claimed if isinstance(claimed, list) else filter(None, [claimed]))
    names = {mapping[value] for value in ("*", *values) if value in mapping}
    given = {Group.objects.get_or_create(name=name)[0] for name in names}
    managed = {*Group.objects.filter(name__in=mapping.values()), *identity.groups.all()}
    identity.user.groups.set({*identity.user.groups.all()} - managed | given)
    identity.groups.set(given)
