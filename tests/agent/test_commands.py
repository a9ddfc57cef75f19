import json

import pytest
from django.core.management import call_command

from agent.evaluation.scores import overlap
from agent.models import Walk
from knowledge.errors import Refused


def test_ask_prints_the_answer_and_its_sources(company, capsys):
    call_command("ask", "出張の日当は？", "--as", "employee")
    assert "[1] travel#1  出張旅費規程 第1条 日当" in capsys.readouterr().out
    call_command("ask", "出張の日当は？", "--as", "employee", "--json")
    record = json.loads(capsys.readouterr().out)
    assert "travel" in record["opening"]["read"]
    assert "leave" in record["opening"]["listed"]
    with pytest.raises(Refused, match="no active user named “nobody”"):
        call_command("ask", "Why?", "--as", "nobody")


def test_evaluate_scores_walks_beside_bm25(company, tmp_path, capsys):
    rows = [
        {"id": 1, "question": "annual leave", "gold": ["leave"], "answer": "20 days"},
        {"id": 2, "question": "日当", "gold": ["travel", "zephyr-plan"], "kind": "cross"},
        {"id": 3, "question": "xylophones", "gold": []},
    ]
    questions, output = tmp_path / "questions.jsonl", tmp_path / "walks.jsonl"
    questions.write_text("\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows), encoding="utf-8-sig")
    call_command("evaluate", questions, "--as", "employee", "--output", output, "--json")
    scores = json.loads(capsys.readouterr().out)
    expected = {"reach": 1, "gold_cited": 1, "all_gold_cited": 0.5, "bm25_top_three": 1, "unanswerable_declined": 1}
    assert {name: scores[name] for name in expected} == expected
    assert [json.loads(line)["id"] for line in output.read_text().splitlines()] == ["1", "2", "3"]
    assert {walk.origin for walk in Walk.objects.all()} == {"evaluation"}


@pytest.mark.parametrize(("content", "message"), [('{"question": "a"}\n{"q": 1}', "line 2"), ("", "no questions")])
def test_a_bad_question_set_is_refused_before_any_walk(company, tmp_path, content, message):
    (tmp_path / "set.jsonl").write_text(content)
    with pytest.raises(Refused, match=message):
        call_command("evaluate", tmp_path / "set.jsonl", "--as", "employee")
    assert not Walk.objects.exists()


def test_overlap_segments_japanese():
    assert overlap("日当は支給します[1]。", "日当を支給する") == 1
    assert overlap("宿泊費", "日当") == 0
