from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from knowledge.errors import Refused

pytestmark = pytest.mark.django_db


def add_user(*arguments):
    """The password that was printed, if any."""
    call_command("add_user", *arguments, stdout=(output := StringIO()))
    return output.getvalue().partition("Password: ")[2].strip()


def test_a_new_user_has_a_password_and_no_rights():
    password = add_user("aoi", "--group", "人事部")
    user = User.objects.get(username="aoi")
    assert user.check_password(password)
    assert [group.name for group in user.groups.all()] == ["人事部"]
    assert not (user.is_staff or user.is_superuser or user.has_perm("agent.review_walks"))


def test_running_it_again_adds_roles_and_keeps_the_rest():
    password = add_user("aoi", "--group", "HR")
    assert add_user("aoi", "--reviewer") == ""
    user = User.objects.get(username="aoi")
    assert user.check_password(password)
    assert user.has_perm("agent.review_walks")
    assert {group.name for group in user.groups.all()} == {"HR", "Reviewers"}


def test_an_admin_can_be_given_a_new_password():
    add_user("aoi", "--admin")
    password = add_user("aoi", "--reset-password")
    assert User.objects.get(username="aoi", is_staff=True, is_superuser=True).check_password(password)


@pytest.mark.parametrize("arguments", [["two words"], [""], ["aoi", "--group", " "], ["aoi", "--group", "g" * 200]])
def test_a_bad_name_stores_nothing(arguments):
    with pytest.raises(Refused, match="is not valid"):
        add_user(*arguments)
    assert not User.objects.exists()
