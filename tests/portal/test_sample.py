import pytest
from django.contrib.auth import authenticate
from django.contrib.auth.models import User

from agent.models import Origin
from agent.walk.asking import ask
from knowledge.access import Reader
from knowledge.changes.publishing import set_withdrawn
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Revision
from knowledge.references import checking
from portal import sample
from tests.company import write

pytestmark = pytest.mark.django_db
ANSWERS = {  # The article that answers each of the demo's questions.
    "ja": [
        ("shugyo-kisoku", "第8条"),
        ("ryohi-kitei", "別表"),
        ("zaitaku-kinmu-kitei", "第8条"),
        ("joho-security-kitei", "第8条"),
    ],
    "en": [
        ("work-rules", "Article 8"),
        ("travel-regulations", "Appendix"),
        ("remote-work-regulations", "Article 8"),
        ("security-regulations", "Article 8"),
    ],
}


def signed_in():
    return {role: authenticate(username=name, password=password) for role, name, password in sample.load()}


def test_the_company_has_three_roles_and_answers_its_own_questions():
    users = signed_in()
    assert {role: (user.is_staff, user.has_perm("agent.review_walks")) for role, user in users.items()} == {
        "admin": (True, True),
        "employee": (False, False),
        "reviewer": (False, True),
    }
    assert [Reader.of(user).revisions().count() for user in users.values()] == [12, 10, 10]
    assert not Folder.objects.filter(contact="").exists()
    assert not checking.broken(Reader.of(users["admin"]))
    for language, questions in sample.QUESTIONS.items():
        for question, (document, label) in zip(questions, ANSWERS[language], strict=True):
            cited = [
                (c["document"], c["heading"]) for c in ask(users["employee"], question, origin=Origin.COMMAND).citations
            ]
            assert any(key == document and label in heading for key, heading in cited), (question, cited)


def test_a_second_start_keeps_edits_and_its_sign_ins_work():
    owner = User.objects.create_user("admin", password="my own")
    employee = signed_in()["employee"]
    write(None, "work-rules", "# Work Rules\n\nRewritten.")
    set_withdrawn(None, [Document.objects.get(key="ryohi-kitei")], True)
    Folder.objects.filter(name="Komorebi Instruments").update(name="Renamed")
    employee.groups.clear()
    employee.set_password("changed")
    employee.save()
    users = signed_in()
    assert all(users.values()) and users["employee"] == employee and not employee.groups.exists()
    assert (Folder.objects.count(), Revision.objects.count(), User.objects.count()) == (4, 13, 4)
    assert authenticate(username="admin", password="my own") == owner != users["admin"]


def test_production_never_gets_the_sample(settings):
    settings.PRODUCTION = True
    with pytest.raises(Refused):
        sample.load()
    assert not User.objects.exists()
