"""Nothing derived from content outlasts its readers' right to it."""

import random
import re

import pytest

from knowledge.access import Reader
from knowledge.actions.folders import save_folder
from knowledge.actions.guides import pin
from knowledge.changes.publishing import move, set_withdrawn
from knowledge.models import Folder
from knowledge.models.tree import Node
from knowledge.search import search
from knowledge.tree import pins
from knowledge.tree.compiling import compile_now
from knowledge.tree.guides import rewriting
from tests.company import folder, person, write
from tests.knowledge.tree.builders import entries, entry, marker, notes, shown
from tests.knowledge.tree.stand_in import gossiping


@pytest.fixture
def gossip(model):
    model.respond = gossiping
    return model


@pytest.fixture(params=["withdrawn", "moved", "restricted", "folder moved"])
def hide(request, rules):
    """Puts a secret among other documents, and gives the function that takes it from the staff."""
    notes(rules, 14)
    drawer, vault = folder("Drawer", rules), folder("Vault")
    place = drawer if request.param in ("restricted", "folder moved") else rules
    secret = write(place, "secret", "# zqsecret hotel\n\nA zqsecret flight.")

    def act():
        match request.param:
            case "withdrawn":
                set_withdrawn(None, [secret], True)
            case "moved":
                move(None, [secret], vault)
            case "restricted":
                save_folder(None, Folder(pk=drawer.pk, name="Drawer", parent=rules, restricted=True))
            case _:
                save_folder(None, Folder(pk=drawer.pk, name="Drawer", parent=vault))

    return act


def test_guides_cards_words_and_pins_go_with_the_content(hide, employee, editor, gossip):
    compile_now()
    assert shown(employee).count("zqsecret") > 5
    [root] = pins.guides(editor, [entry(employee, "Rules").id]).values()
    pin(editor, root.id, "Also the zqsecret", root.version)
    hide()
    for _ in ("in the gap", "after the compile"):
        assert "zqsecret" not in shown(employee) + repr(pins.needing_review(editor))
        assert not search(Reader.of(employee), "zqsecret", 5)
        assert all(each.label for _, each in entries(employee))
        compile_now()
    assert pins.needing_review(person("admin", is_superuser=True))[0].text == "Also the zqsecret"


@pytest.mark.parametrize("wave", [0, 1])
def test_a_compile_in_flight_cannot_write_it_back(hide, employee, gossip, monkeypatch, wave):
    write_transaction, waves = rewriting.write_transaction, []

    def after_the_calls(*arguments, **options):
        waves.append(None)
        if len(waves) == wave + 1:
            hide()
        return write_transaction(*arguments, **options)

    def look():
        assert len(waves) <= wave or "zqsecret" not in shown(employee)

    monkeypatch.setattr(rewriting, "write_transaction", after_the_calls)
    compile_now(look)
    assert len(waves) > wave + 1


def test_forbidden_folders_change_nothing_that_a_reader_sees(db, gossip):
    def world(name, crowded):
        top = folder(f"Top {name}")
        if crowded:
            notes(top, 14, 100, marked=True)
        own = folder("Own", top, readers=[name])
        if crowded:
            notes(folder("Inner", own, restricted=True), 14, 200, marked=True)
        documents = notes(own, 20, marked=True)
        compile_now()
        seen = shown(person(name, name))
        set_withdrawn(None, documents, True)
        for document in documents:
            type(document).objects.filter(pk=document.pk).update(key=f"{name}-{document.key}")
        return seen

    assert world("alone", False) == world("crowded", True)


@pytest.mark.parametrize("seed", range(2))
def test_no_marker_lingers_through_random_regrouping(db, gossip, seed):
    chance = random.Random(seed)
    places = {name: folder(name, readers=[name], max_children=3, max_top=2) for name in "AB"}
    users = {name: person(name, name) for name in places}
    documents = notes(places["A"], 10, marked=True)
    homes = dict.fromkeys(range(10), "A")
    for _ in range(16):
        number, name, action = chance.randrange(len(documents)), chance.choice("AB"), chance.random()
        if action < 0.3:
            homes[len(documents)] = name
            documents += notes(places[name], 1, len(documents), marked=True)
        elif action < 0.6 and number in homes:
            move(None, [documents[number]], places[name])
            homes[number] = name
        elif action < 0.75:
            set_withdrawn(None, [documents[number]], True)
            homes.pop(number, None)
        elif number in homes:
            write(None, documents[number].key, f"Now {marker(number)} {action}.", title="Changed")
        for name, user in users.items():
            allowed = {marker(number) for number, home in homes.items() if home == name}
            assert set(re.findall(r"zq[a-z]{3}", shown(user))) <= allowed
            assert sum(each.is_leaf for _, each in entries(user)) == len(allowed)
        if chance.random() < 0.6:
            compile_now()
            assert not Node.objects.filter(stale=True).exists()
