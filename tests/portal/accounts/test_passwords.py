from datetime import timedelta

import pytest
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from portal.accounts import throttle
from portal.models import SignInAttempt

THROTTLED = "Too many failed sign-ins"


@pytest.fixture(autouse=True)
def hana(db):
    return User.objects.create_user("hana", password="right", is_staff=True)


def attempt(password, username="hana", address="127.0.0.1"):
    return Client().post("/accounts/login/", {"username": username, "password": password}, REMOTE_ADDR=address)


@pytest.mark.parametrize("username", ["hana", "nobody"])
def test_five_failures_close_an_account_to_that_address_for_a_while(username):
    assert not any(THROTTLED in attempt("wrong", username).text for _ in range(5))
    assert THROTTLED in attempt("right", username).text
    assert attempt("right", address="127.0.0.2").status_code == 302
    SignInAttempt.objects.update(at=timezone.now() - timedelta(minutes=throttle.MINUTES, seconds=1))
    assert attempt("right").status_code == 302
    assert not SignInAttempt.objects.exists()


def test_a_success_forgives_earlier_failures():
    for _ in range(2):
        for _ in range(4):
            attempt("wrong")
        assert attempt("right").status_code == 302


def test_guesses_spread_over_addresses_or_accounts_are_stopped(monkeypatch):
    monkeypatch.setattr(throttle, "LIMITS", dict.fromkeys(throttle.LIMITS, 3))
    for n in range(3):
        attempt("wrong", address=f"127.0.1.{n}")
        attempt("wrong", f"user{n}", "127.0.2.1")
    assert THROTTLED in attempt("right").text
    assert THROTTLED in attempt("wrong", "another", "127.0.2.1").text
    assert THROTTLED not in attempt("wrong", "another").text


def test_the_admins_form_shares_the_throttle(rf):
    def form():
        return AdminAuthenticationForm(rf.post("/"), {"username": "hana", "password": "right"})

    assert form().is_valid()
    for _ in range(5):
        attempt("wrong")
    assert form().has_error("__all__", "throttled")


def test_changing_the_password_signs_other_browsers_out(client, hana):
    other = Client()
    for browser in (client, other):
        browser.force_login(hana)
    new = {"old_password": "right", "new_password1": "tide-lantern-9", "new_password2": "tide-lantern-9"}
    assert client.post("/accounts/password/", new).status_code == 302
    assert get_user(client) == hana
    assert get_user(other).is_anonymous
