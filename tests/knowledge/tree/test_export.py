import json
import re
from io import BytesIO, StringIO
from zipfile import ZipFile

import pytest
import yaml
from django.core.management import call_command

from knowledge.access import Reader
from knowledge.errors import Refused
from knowledge.tree.compiling import compile_now
from knowledge.tree.export import output
from tests.company import folder, write
from tests.knowledge.tree.builders import notes, regulation


def exported(directory, user):
    call_command("export_skills", directory, "--as", user, stderr=StringIO())
    return {str(path.relative_to(directory)): path.read_text() for path in directory.rglob("*") if path.is_file()}


def test_skills_are_valid_and_every_document_is_reached_by_links(company, tmp_path):
    names = ["出張旅費規程", "Rules!", "---: <b>'x'</b>", "../..", "Claude", "長" * 200]
    for number, name in enumerate(names):
        write(folder(name, readers=["Staff"]), f"../{number}/CON", regulation(2, 14), title="A [link](x)")
    notes(company.rules, 30)
    compile_now()
    files = exported(tmp_path / "out", "employee")
    skills = list((tmp_path / "out/.claude/skills").iterdir())
    assert len(skills) == len(names) + 1
    assert {"rules", "rules-2", "syuttyouryohi-kitei"} < {skill.name for skill in skills}
    reached = set()
    for skill in skills:
        front = yaml.safe_load((skill / "SKILL.md").read_text().split("---")[1])
        assert front["name"] == skill.name
        assert re.fullmatch(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*", skill.name)
        assert re.fullmatch(r"[^<>]{1,1024}", front["description"])
        waiting = [skill / "SKILL.md"]
        for page in waiting:
            assert page.is_relative_to(skill)
            links = re.findall(r"^- \[.*?(?<!\\)\]\((.*?)\)", page.read_text(), re.MULTILINE)
            waiting += {(page.parent / link).resolve() for link in links} - {*waiting}
        reached |= set(waiting)
    documents = json.loads(files["documents.json"])
    assert len(documents) == json.loads(files["MANIFEST.json"])["documents"] == 38
    for document in documents.values():
        assert tmp_path / "out" / document["file"] in reached
        assert all(section["text"] in files[document["file"]] for section in document["sections"])
    with ZipFile(BytesIO(output.archive(Reader.of(company.employee)))) as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == files


def test_an_export_replaces_the_last_and_spares_other_skills(company, tmp_path):
    (own := tmp_path / "out/.claude/skills/own/SKILL.md").parent.mkdir(parents=True)
    own.write_text("mine")
    assert "zephyr" in repr(exported(tmp_path / "out", "hr"))
    assert not re.search("zephyr|personnel", repr(exported(tmp_path / "out", "employee")), re.IGNORECASE)
    assert set(exported(tmp_path / "out", "outsider")) == {
        "MANIFEST.json",
        "documents.json",
        ".claude/skills/own/SKILL.md",
    }


def test_nothing_of_the_users_own_is_overwritten(company, tmp_path):
    (own := tmp_path / "documents.json").write_text("mine")
    with pytest.raises(Refused, match="in the way"):
        exported(tmp_path, "employee")
    with pytest.raises(Refused, match="cannot be written"):
        exported(own, "employee")
    assert own.read_text() == "mine"
