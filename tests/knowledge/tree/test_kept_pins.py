from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from knowledge.actions.documents import take_effect
from knowledge.actions.guides import pin
from knowledge.changes.publishing import move, redate, set_withdrawn
from knowledge.models import Document
from knowledge.models.tree import KeptPin, Node, Pin
from knowledge.tree import pins
from knowledge.tree.compiling import compile_now
from tests.company import folder, write
from tests.knowledge.tree.builders import notes, regulation, shown


def days(count):
    return timezone.localdate() + timedelta(days=count)


def pin_node(editor, node, text):
    pin(editor, node.handle, text, Node.objects.get(pk=node.pk).version)


def for_review(editor):
    return {guide.label: (guide.pin, guide.text) for guide in pins.needing_review(editor)}


@pytest.fixture
def pinned(rules, editor):
    """A regulation with a pin on each kind of node, and what its editor should find when they come back."""
    document = write(rules, "work", regulation(2, 30), effective=days(-10))
    compile_now()
    nodes = [Node.objects.filter(kind=kind).last() for kind in ("document", "chapter", "run", "section")]
    for node in nodes:
        pin_node(editor, node, f"Our {node.kind}")
    return document, {node.label: (Pin.RETURNED, f"Our {node.kind}") for node in nodes}


@contextmanager
def withdrawn(document):
    set_withdrawn(None, [document], True)
    yield
    set_withdrawn(None, [document], False)


@contextmanager
def postponed(document):
    redate(None, document.revisions.get(), days(5))
    yield
    redate(None, document.revisions.get(), days(-10))


@contextmanager
def ended(document):
    redate(None, document.revisions.get(), days(-10), days(0))
    with patch("django.utils.timezone.localdate", return_value=days(1)):
        take_effect()
        yield
        redate(None, document.revisions.get(), days(-11))


@pytest.mark.parametrize("away", [withdrawn, postponed, ended])
def test_pins_come_back_for_review_each_time(pinned, away, editor, employee):
    document, expected = pinned
    for _ in range(2):
        with away(document):
            compile_now()
            assert not for_review(editor)
            assert "Our" not in shown(employee)
        assert for_review(editor) == expected
        compile_now()
        assert for_review(editor) == expected
    assert not KeptPin.objects.exists()


def test_the_pin_of_a_document_that_moved_meanwhile_is_withheld_and_stays_so(pinned, editor, employee):
    document, expected = pinned
    with withdrawn(document):
        move(None, [document], folder("Other", readers=["Staff"], editors=["Editors"]))
    with withdrawn(document):
        pass
    found = for_review(editor)
    assert found.pop("就業規則")[0] == Pin.WITHHELD
    assert found == {label: each for label, each in expected.items() if label != "就業規則"}
    assert "Our document" not in shown(employee)


def test_a_pin_that_was_taken_off_stays_off(pinned, editor):
    with withdrawn(pinned[0]):
        pass
    for guide in pins.needing_review(editor):
        pin(editor, guide.id, "", 0)
    with withdrawn(pinned[0]):
        pass
    assert not Node.objects.exclude(pin="").exists()


def test_an_article_brings_its_pin_back_when_its_revision_is_in_force_again(rules, editor):
    write(rules, "work", regulation(2), effective=days(-10))
    second = write(rules, "work", regulation(3), effective=days(-5)).revisions.get(number=2)
    pin_node(editor, Node.objects.get(label__contains="条名3", kind="section"), "Ours")
    redate(None, second, days(5))
    assert not for_review(editor)
    redate(None, second, days(-5))
    assert list(for_review(editor).values()) == [(Pin.RETURNED, "Ours")]


@pytest.fixture
def topic(rules, editor):
    notes(rules, 24)
    compile_now()
    node = Node.objects.filter(kind="topic").last()
    pin_node(editor, node, "Our topic")
    return node


def members(topic):
    return list(Document.objects.filter(pk__in=Node.objects.below([topic.pk]).values("document")).order_by("pk"))


@pytest.mark.parametrize("leaving", ["its members", "all but one", "one by one", "the whole folder"])
def test_a_topic_comes_back_with_its_pin(topic, leaving, editor, employee):
    own = members(topic)
    steps = {
        "its members": [own],
        "all but one": [own[1:]],
        "one by one": [[each] for each in own],
        "the whole folder": [list(Document.objects.all())],
    }[leaving]
    for _ in range(2):
        for state in (True, False):
            for documents in steps:
                assert state or "Our topic" not in shown(employee)
                set_withdrawn(None, documents, state)
                compile_now()
            assert state != Node.objects.filter(pk=topic.pk).exists()
        assert list(for_review(editor).values()) == [(Pin.RETURNED, "Our topic")]
        assert members(topic) == own
    assert not KeptPin.objects.exists()


def test_a_topic_is_withheld_if_a_member_has_moved_meanwhile(topic, editor, employee):
    own = members(topic)
    set_withdrawn(None, own, True)
    move(None, own[:1], folder("Vault"))
    set_withdrawn(None, own, False)
    compile_now()
    assert [state for state, _text in for_review(editor).values()] == [Pin.WITHHELD]
    assert "Our topic" not in shown(employee)


def test_a_newer_pin_is_not_overwritten(topic, editor):
    with withdrawn(members(topic)[0]):
        pin_node(editor, topic, "Newer")
    assert Node.objects.get(pk=topic.pk).pinned_text == "Newer"
