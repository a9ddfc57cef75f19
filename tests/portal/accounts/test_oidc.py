import httpx2
import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import Group, User
from django.test import Client
from joserfc.jwk import RSAKey

from knowledge.errors import Refused
from portal.accounts.identities import GOOGLE, admit
from tests.portal.accounts.provider import CLIENT_ID, CLIENT_SECRET, Provider

pytestmark = pytest.mark.django_db
HANA = {
    "sub": "1",
    "email": "Hana@corp.example",
    "email_verified": True,
    "given_name": "花",
    "groups": ["g-hr", "other"],
}


@pytest.fixture
def provider(settings):
    with Provider() as provider:
        settings.OIDC_ISSUER = provider.url
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, CLIENT_SECRET
        settings.OIDC_DOMAINS = ["corp.example"]
        settings.OIDC_GROUPS = {"*": "Everyone", "g-hr": "HR", "g-legal": "Legal"}
        provider.claims = dict(HANA)
        yield provider


def callback(client, target=""):
    return httpx2.get(client.get("/accounts/oidc/", {"next": target}).url, trust_env=False).headers["location"]


def sign_in():
    client = Client()
    client.get(callback(client))
    return get_user(client)


def groups(user):
    return {group.name for group in user.groups.all()}


def test_the_first_sign_in_makes_a_plain_user_in_the_mapped_groups(provider, client):
    assert "/accounts/oidc/" in client.get("/accounts/login/").text
    assert client.get(callback(client, "/accounts/tokens/")).url == "/accounts/tokens/"
    user = get_user(client)
    assert (user.username, user.first_name, groups(user)) == ("hana@corp.example", "花", {"Everyone", "HR"})
    assert not (user.is_staff or user.has_usable_password())


def test_each_sign_in_refreshes_mapped_groups_and_keeps_the_others(provider, settings):
    sign_in().groups.add(Group.objects.create(name="Project"))
    provider.claims |= {"groups": "g-legal", "email": "married-name@corp.example"}
    assert groups(sign_in()) == {"Everyone", "Legal", "Project"}
    del settings.OIDC_GROUPS["g-legal"]
    assert groups(sign_in()) == {"Everyone", "Project"}
    User.objects.get().groups.add(Group.objects.get(name="HR"))
    provider.claims["groups"] = None
    assert groups(sign_in()) == {"Everyone", "Project"}


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "hana@elsewhere.example"},
        {"email": "hana@not-corp.example"},
        {"email": "corp.example"},
        {"email": None},
        {"email_verified": False},
        {"email_verified": "false"},
        {"email_verified": None},
        {"iss": "http://127.0.0.1/another-tenant"},
        {"aud": "another-application"},
        {"aud": "another-application", "azp": CLIENT_ID},
        {"nonce": "another"},
        {"nonce": None},
        {"exp": 1},
        {"sub": None},
    ],
    ids=str,
)
def test_outsiders_and_bad_tokens_are_refused(provider, claims):
    provider.claims |= claims
    assert sign_in().is_anonymous
    assert not User.objects.exists()


def test_a_token_signed_with_another_key_is_refused(provider):
    provider.key = RSAKey.generate_key(2048)
    assert sign_in().is_anonymous


def test_a_callback_works_once_and_only_in_the_browser_that_began(provider, client):
    url, other = callback(client), Client()
    assert "Single sign-on failed" in other.get(url, follow=True).text
    assert get_user(other).is_anonymous
    assert client.get(url).url == "/"
    assert client.get(url).url == "/accounts/login/"


def test_nobody_comes_in_until_domains_are_named(provider, settings):
    settings.OIDC_DOMAINS = []
    assert sign_in().is_anonymous
    settings.OIDC_DOMAINS = ["*"]
    provider.claims = {"sub": "2", "preferred_username": "taro"}
    assert sign_in().username == "taro"


def test_google_accounts_must_be_managed_by_the_company(settings):
    settings.OIDC_DOMAINS = ["corp.example", "*"]
    with pytest.raises(Refused):
        admit({**HANA, "iss": GOOGLE})
    assert admit({**HANA, "iss": GOOGLE, "hd": "corp.example"}).is_active


def test_a_shared_issuer_is_not_taken_for_a_tenant(provider, client):
    provider.issuer = provider.url.replace("tenant", "{tenantid}")
    assert client.get("/accounts/oidc/").url == "/accounts/login/"


def test_an_address_does_not_take_over_an_account(provider, client):
    User.objects.create_superuser("hana@corp.example")
    assert "already named" in client.get(callback(client), follow=True).text
    assert get_user(client).is_anonymous


def test_a_deactivated_user_stays_out(provider, client):
    User.objects.filter(pk=sign_in().pk).update(is_active=False)
    assert "deactivated" in client.get(callback(client), follow=True).text


@pytest.mark.parametrize("target", ["//elsewhere.example/", "https://elsewhere.example/", "javascript:alert(1)"])
def test_sign_in_never_leads_off_the_site(provider, client, target):
    assert client.get(callback(client, target)).url == "/"


def test_a_provider_that_is_down_or_says_no_gets_a_message(provider, client):
    assert "Single sign-on failed" in client.get("/accounts/oidc/callback/?error=access_denied", follow=True).text
    provider.server_close()
    assert "Single sign-on failed" in client.get("/accounts/oidc/", follow=True).text


def test_without_a_provider_there_is_no_single_sign_on(client):
    assert "/accounts/oidc/" not in client.get("/accounts/login/").text
    assert client.get("/accounts/oidc/").status_code == 404
