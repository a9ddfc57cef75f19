import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from knowledge import pricing
from knowledge.access import Reader
from knowledge.actions.folders import save_folder
from knowledge.actions.guides import pin, recompile, retry
from knowledge.changes.publishing import set_withdrawn
from knowledge.errors import NotFound, Refused
from knowledge.models.tree import Compile
from knowledge.search import search
from knowledge.tasks import sweep
from knowledge.tree import pins, status
from knowledge.tree.guides.writer import FAILURES_IN_A_ROW
from tests.company import folder, person, write
from tests.knowledge.tree.builders import calls, entries, entry, notes, outline, regulation, shown
from tests.knowledge.tree.stand_in import asked, reply, sensitive
from tests.messages_api import HttpError, Reply


def compile_tree(*arguments):
    call_command("compile_tree", "--json", *arguments, stdout=(output := StringIO()), stderr=StringIO())
    return json.loads(output.getvalue())


def topics(user):
    return {each.id for _, each in entries(user) if each.kind == "topic"}


def test_an_edit_rewrites_only_the_guides_above_it(rules, employee, writer):
    write(rules, "work", regulation(3, 3))
    write(rules, "other", regulation(2, 2), title="Other")
    assert calls() == 7
    assert calls() == 0
    before = {each.id: each.about for _, each in entries(employee) if not each.is_leaf}
    write(rules, "work", regulation(3, 3, changed=5))
    kept = Reader.of(employee).sections().filter(revision__document__key="work").order_by("position")
    assert [bool(section.words) for section in kept] == [True] * 4 + [False, True]
    assert calls() == 3
    changed = [each.label for _, each in entries(employee) if before.get(each.id, each.about) != each.about]
    assert changed == ["Rules", "就業規則", "第2章 章名2"]


def test_a_new_article_disturbs_one_run(rules, writer):
    write(rules, "work", regulation(40))
    calls()
    write(rules, "work", regulation(40).replace("### 第3条", "### 第2条の2 追加\n\n追加する。\n\n### 第3条"))
    assert calls() == 2


def test_topics_keep_their_identity_and_limits_through_additions_and_removals(rules, employee, writer):
    rules.max_children, rules.max_top = 5, 3
    save_folder(None, rules)
    documents = notes(rules, 20)
    calls()
    first = topics(employee)
    for number in range(20, 36):
        notes(rules, 1, number)
        assert calls() <= 8
    assert first < topics(employee)
    measures = status.measure([rules.pk])
    assert (measures.max_children, measures.max_top) <= (5, 3)
    set_withdrawn(None, documents[:1], True)
    assert 1 <= calls() <= 5
    assert sum(each.is_leaf for _, each in entries(employee)) == 35


def test_a_cards_words_are_searched(rules, employee, writer):
    write(rules, "leave", "# Annual leave\n\nTwenty days.")
    assert not search(Reader.of(employee), "wanderlust", 5)
    writer.respond = lambda request: reply(request, "wanderlust")
    calls()
    assert search(Reader.of(employee), "wanderlust", 5)


def test_text_too_long_for_one_call_is_all_read(rules, employee, writer, monkeypatch):
    monkeypatch.setattr("knowledge.tree.guides.writer.CALL_CHARACTERS", 100)
    write(rules, "long", text := " ".join(f"word{n}" for n in range(50)), title="Long")
    assert calls() == 4
    assert "".join(item["text"] for request in writer.requests for item in asked(request)["items"]) == text
    assert entry(employee, "Long").guide.startswith("card")


@pytest.mark.parametrize(
    "bad",
    ["Sorry.", "[]", '{"label": 1, "guide": [], "cards": "x"}', Reply("{}", "refusal"), Reply("{", "max_tokens")],
)
def test_a_malformed_reply_leaves_extracts_and_is_retried_later(rules, employee, editor, writer, settings, bad):
    settings.COMPILE_DELAY, writer.respond = 0, lambda request: bad
    write(rules, "leave", "# Leave\n\nTwenty days.")
    sweep()
    sweep()
    assert len(writer.requests) == 1
    assert entry(employee, "Leave").guide == "Twenty days."
    [state] = status.statuses(editor)
    assert (state.state, state.fallbacks) == ("failed", 1)
    assert "malformed" in state.cause
    assert state.retry > timezone.now() + timedelta(minutes=4)
    Compile.objects.update(retry_at=timezone.now())
    writer.respond = sensitive
    sweep()
    assert entry(employee, "Leave").guide.startswith("card")
    assert status.statuses(editor)[0].state == "done"


def test_a_partial_reply_falls_back_for_that_item_alone(rules, employee, editor, writer):
    write(rules, "a", "# A\n\nFirst.")
    write(rules, "b", "# B\n\nSecond.")
    writer.script('```json\n{"label": "L", "guide": "G\\u0000", "cards": {"1": {"line": "One", "words": []}}}\n```')
    assert compile_tree()["fallbacks"] == 1
    assert [each.guide for _, each in entries(employee)] == ["G", "One", "Second."]
    assert [(guide.label, guide.source) for guide in pins.fallbacks(editor, rules)] == [("B", "extracted")]


def test_a_model_that_is_down_is_not_hammered(rules, employee, editor, writer, settings):
    settings.COMPILE_CONCURRENCY, writer.respond = 1, lambda request: HttpError(401)
    write(rules, "work", regulation(*[2] * 10))
    with pytest.raises(Refused, match="401"):
        compile_tree()
    assert len(writer.requests) == FAILURES_IN_A_ROW
    assert "401" in status.statuses(editor)[0].cause
    with pytest.raises(NotFound):
        retry(employee, rules)
    retry(editor, rules)
    assert status.statuses(editor)[0].state == "waiting"
    writer.respond = sensitive
    assert compile_tree()["model_calls"] == 11


def test_guides_are_written_once_a_model_is_configured(rules, employee, writer, settings):
    settings.ANTHROPIC_API_KEY, settings.COMPILE_DELAY = "", 0
    notes(rules, 16)
    sweep()
    assert not writer.requests
    assert all(each.label and each.guide for _, each in entries(employee))
    settings.ANTHROPIC_API_KEY = "key"
    sweep()
    assert all(each.guide.startswith(("card", "guide")) for _, each in entries(employee))


def test_search_only_folders_send_nothing_to_the_model(rules, writer):
    minutes = folder("Minutes", rules, search_only=True)
    notes(folder("2026", minutes), 16, marked=True)
    write(rules, "leave", "# Leave\n\nTwenty days.")
    assert calls() == 1
    assert "zq" not in json.dumps(writer.requests)
    minutes.search_only = False
    save_folder(None, minutes)
    assert calls() > 2


def test_a_search_only_folder_is_not_quoted_through_the_folders_above_it(rules, writer):
    notes(folder("Minutes", folder("Archive", rules), search_only=True), 2, marked=True)
    write(rules, "leave", "# Leave\n\nTwenty days.")
    assert calls() == 1
    assert "zq" not in json.dumps(writer.requests)


def test_a_reply_is_not_failed_for_what_it_could_not_know_or_for_loose_words(rules, employee, writer):
    folder("Empty", rules)
    write(rules, "a", "# A\n\nFirst.")
    write(rules, "b", "# B\n\nSecond.")
    cards = {"1": {"line": "One\nline"}, "2": {"line": "Two", "words": "wanderlust"}, "3": {"line": "", "words": []}}
    writer.script(json.dumps({"cards": cards, "guide": "G", "label": "L"}).replace("\\n", "\n"))
    assert compile_tree()["fallbacks"] == 0
    assert [each.guide for _, each in entries(employee)][:3] == ["G", "One line", "Two"]
    assert search(Reader.of(employee), "wanderlust", 5)


def test_a_reply_may_take_longer_than_the_timeout_while_it_keeps_coming(rules, writer, settings):
    settings.MODEL_TIMEOUT, writer.pace = 1, 0.25
    write(rules, "a", "# A\n\nFirst.")
    writer.script('{"cards": {"1": {"line": "One"}}, "guide": "G", "label": "L"}')
    assert compile_tree()["fallbacks"] == 0
    assert writer.requests[0]["stream"]


def test_the_command_reshapes_the_tree_and_remembers(rules, employee):
    notes(rules, 40)
    write(rules, "work", regulation(9))
    wide = compile_tree()
    assert (wide["max_children"] <= 12, wide["model_calls"]) == (True, 0)
    narrow = compile_tree("--p", "4", "--max-top", "3")
    assert (narrow["max_children"], narrow["max_top"]) == (4, 3)
    assert compile_tree() == narrow
    compact = compile_tree("--compact")
    assert compact["mean_depth"] < narrow["mean_depth"]
    assert compact["nodes"] == len(outline(employee)) < narrow["nodes"]
    assert compile_tree("--no-compact") == narrow
    with pytest.raises(Refused, match="--p"):
        compile_tree("--p", "1")


def test_a_full_recompile_is_estimated_and_counted(rules, employee, editor, writer):
    notes(rules, 30)
    made, before, ids = calls(), shown(employee), topics(employee)
    with pytest.raises(NotFound):
        recompile(editor, rules)
    assert status.estimate(person("admin", is_superuser=True), rules).calls == made
    writer.usages.clear()
    assert compile_tree("--full")["model_calls"] == made
    assert (shown(employee), topics(employee)) == (before, ids)
    [state] = status.statuses(editor)
    assert (state.state, state.done, state.total, state.calls) == ("done", made, made, made)
    assert state.input_tokens == sum(usage["input_tokens"] for usage in writer.usages)
    price = pricing.price_of("haiku")
    assert state.cost == pytest.approx((state.input_tokens * price.input + state.output_tokens * price.output) / 1e6)
    assert status.statuses(employee) == []


def test_a_pin_outlives_compiles_and_tells_when_the_text_below_changes(rules, employee, editor, writer):
    write(rules, "work", regulation(2, 2))
    ids = [entry(employee, label).id for label in ("Rules", "第1章 章名1", "第2章 章名2")]
    for guide in pins.guides(editor, ids).values():
        pin(editor, guide.id, "Ours", guide.version)
    compile_tree("--full")
    assert pins.needing_review(editor) == []
    seen = pins.guides(editor, ids)[ids[0]]
    write(rules, "work", regulation(2, 2, changed=3))
    calls()
    assert entry(employee, "第2章 章名2").guide == "Ours"
    assert {guide.label for guide in pins.needing_review(editor)} == {"Rules", "第2章 章名2"}
    with pytest.raises(Refused, match="changed"):
        pin(editor, seen.id, "Late", seen.version)
    with pytest.raises(NotFound):
        pin(employee, seen.id, "", 0)
    assert pins.guides(employee, ids) == {}
    pin(editor, seen.id, "", 0)
    assert entry(employee, "Rules").guide.startswith("guide")
