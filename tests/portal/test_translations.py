import ast
import gettext
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from portal.templatetags.wording import full_name

ROOT = Path(__file__).parents[2]
PACKAGES = ("agent", "knowledge", "portal")
PO = Path("portal/locale/ja/LC_MESSAGES/django.po")


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def messages(mo):
    catalogue = gettext.GNUTranslations(io.BytesIO(mo))._catalog
    return {key if isinstance(key, str) else key[0]: text for key, text in catalogue.items() if key}


@pytest.fixture
def shipped():
    return messages((ROOT / PO).with_suffix(".mo").read_bytes())


def test_every_message_in_the_source_is_translated(tmp_path, settings, monkeypatch):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    settings.LOCALE_PATHS = [tmp_path / "portal/locale"]
    monkeypatch.chdir(tmp_path)
    call_command("makemessages", locale=["ja"], no_obsolete=True, no_wrap=True, verbosity=0)

    assert output("msgattrib", "--untranslated", PO).decode() == ""
    assert output("msgattrib", "--only-fuzzy", PO).decode() == ""


def test_no_message_hides_in_an_f_string():
    """Some versions of xgettext do not look there, so the message would stay English unnoticed."""
    hidden = [
        f"{path.relative_to(ROOT)}:{call.lineno}"
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        for string in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(string, ast.JoinedStr)
        for call in ast.walk(string)
        if isinstance(call, ast.Call) and re.fullmatch(r"_|n?p?gettext(_lazy)?", ast.unparse(call.func))
    ]
    assert hidden == []


def test_translations_keep_their_placeholders(shipped):
    def placeholders(text):
        found = re.findall(r"%(?:\(\w+\))?[.\d]*[a-z%]|\{\w*\}", text)
        return {each for each in found if "(" in each}, [each for each in found if "(" not in each]

    assert {english: text for english, text in shipped.items() if placeholders(english) != placeholders(text)} == {}


def test_the_compiled_catalogue_matches_its_source(shipped):
    assert shipped == messages(output("msgfmt", "--check-format", "--output-file=-", ROOT / PO))


def test_pages_follow_the_browsers_language(client, db):
    page = client.get("/", headers={"Accept-Language": "ja-JP,ja;q=0.9,en;q=0.8"}, follow=True).text
    assert '<html lang="ja">' in page
    assert "本文へ移動" in page


def test_the_admin_is_japanese_where_django_is_not(admin_client, admin_user):
    page = admin_client.get(f"/admin/auth/user/{admin_user.pk}/password/", headers={"Accept-Language": "ja"}).text
    assert "現在のパスワードは消去されます" in page
    assert "If disabled" not in page


@pytest.mark.parametrize(
    ("first", "last", "shown"), [("花子", "山田", "山田 花子"), ("Ann", "Lee", "Ann Lee"), ("", "山田", "山田")]
)
def test_a_japanese_name_puts_the_family_first(first, last, shown):
    assert full_name(User(first_name=first, last_name=last)) == shown
