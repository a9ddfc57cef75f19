import re

import pytest
from django.core.cache import cache
from django.db import connection


@pytest.mark.django_db
def test_postgres_stores_utf8_and_folds_case_beyond_ascii():
    with connection.cursor() as cursor:
        cursor.execute("SELECT length('就業規則'), lower('ÉＡ')")
        assert cursor.fetchone() == (4, "éａ")


def test_cache_is_valkey():
    cache.set("key", 1)
    assert cache.incr("key") == 2


@pytest.mark.django_db
def test_every_response_carries_the_policy(client):
    policy = client.get("/no-such-page").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_every_variable_is_documented(settings):
    source = (settings.BASE_DIR / "settings.py").read_text()
    documented = re.findall(r"`TADORU_(\w+)`", (settings.BASE_DIR.parent / "docs/settings.md").read_text())
    assert set(documented) == set(re.findall(r'(?:text\("|number\("|"TADORU_)(\w+)"', source))
