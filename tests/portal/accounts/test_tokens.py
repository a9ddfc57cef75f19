import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from agent.models import Record
from portal.accounts import tokens
from portal.models import Token

PAGE = "/accounts/tokens/"


@pytest.fixture
def hana(db, client):
    user = User.objects.create_user("hana")
    client.force_login(user)
    return user


def test_a_secret_is_shown_once_and_stored_nowhere(client, hana):
    page = client.post(PAGE, {"name": "<b>laptop</b>", "days": 7})
    secret = page.context["secret"]
    assert secret in page.text and "no-store" in page["Cache-Control"]
    assert "<b>laptop" not in page.text
    assert secret not in client.get(PAGE).text + str([*Token.objects.values(), *Record.objects.values()])
    token = tokens.authenticate(secret)
    assert (token.user, token.may_write, Token.objects.get().last_used) == (hana, False, timezone.localdate())
    assert tokens.authenticate(token.digest) is None


def test_only_its_owner_sees_or_revokes_a_token(client, hana):
    secret, outsider = tokens.issue(hana, "laptop"), Client()
    assert outsider.get(PAGE).url.startswith("/accounts/login/")
    outsider.force_login(User.objects.create_user("outsider"))
    revoke = f"{PAGE}{Token.objects.get().pk}/revoke/"
    assert "laptop" not in outsider.post(revoke, follow=True).text
    assert tokens.authenticate(secret)
    client.post(revoke)
    assert tokens.authenticate(secret) is None
    logged = Record.objects.filter(kind__startswith="token.").values_list("kind", "actor")
    assert list(logged) == [("token.issued", "hana"), ("token.revoked", "hana")]


def test_tokens_expire_and_are_limited(client, hana, monkeypatch):
    assert tokens.authenticate(tokens.issue(hana, "old", days=-1)) is None
    assert client.post(PAGE, {"name": "for ever", "days": 91}).context["form"].has_error("days")
    monkeypatch.setattr(tokens, "MOST_TOKENS", 1)
    assert "revoke one first" in client.post(PAGE, {"name": "more", "days": 1}).text


def test_a_bulk_deactivation_ends_sessions_and_tokens_at_once(client, hana):
    secret = tokens.issue(hana, "laptop")
    User.objects.update(is_active=False)
    assert tokens.authenticate(secret) is None
    assert client.get(PAGE).status_code == 302


def test_reactivation_revives_nothing(client, hana):
    secret, colleague = tokens.issue(hana, "laptop"), Client()
    colleague.force_login(User.objects.create_user("colleague"))
    for hana.is_active in (False, True):
        hana.save()
    assert tokens.authenticate(secret) is None
    assert get_user(client).is_anonymous
    assert get_user(colleague).is_authenticated
