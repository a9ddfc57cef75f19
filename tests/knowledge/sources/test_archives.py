import os
import stat
import unicodedata
import zipfile

import pytest

from knowledge.parsing.drafts import File
from knowledge.sources import archives
from knowledge.sources.archives import files, unpack
from tests.knowledge.parsing.formats.samples import zipped


def test_a_directory_gives_its_files_with_their_folders(tmp_path):
    (tmp_path / "人事").mkdir()
    for name in ("人事/a.md", "人事/~$a.docx", ".DS_Store", "Thumbs.db", os.fsdecode("規程.md".encode("cp932"))):
        (tmp_path / name).write_text("x")
    (tmp_path / "人事/b.ZIP").write_bytes(zipped({"旅費/c.md": "y", "__MACOSX/._c.md": "z", "empty/": ""}))
    assert list(files(tmp_path)) == [
        File("a.md", ("人事",), b"x"),
        File("c.md", ("人事", "旅費"), b"y"),
        File("規程.md", (), b"x"),
    ]


def test_missing_files_links_and_pipes_are_problems(tmp_path):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "outside.md").write_text("x")
    (root / "a.md").symlink_to(tmp_path / "outside.md")
    (root / "loop").symlink_to(root)
    os.mkfifo(root / "pipe.md")
    assert [(bool(file.problem), file.data) for file in files(root)] == [(True, b"")] * 3
    assert "No such file" in next(files(root / "missing.md")).problem


@pytest.mark.parametrize(
    "name",
    ["総務\\別表ガイド.md".encode("cp932"), unicodedata.normalize("NFD", "総務/別表ガイド.md").encode()],
    ids=["Windows", "macOS"],
)
def test_japanese_names_without_an_encoding_mark(name):
    data = zipped({"x" * len(name): "text"}).replace(b"x" * len(name), name)
    assert list(unpack("a.zip", data)) == [File("別表ガイド.md", ("総務",), b"text")]


@pytest.mark.parametrize(
    "name", ["のいずれについて.md", "インフルエンザのてびき.md", "Travel Policy 賃金.md", "ｷﾃｲ.md"]
)
def test_windows_names_with_few_or_no_kanji(name):
    placeholder = "x" * len(packed := name.encode("cp932"))
    assert next(unpack("a.zip", zipped({placeholder: "text"}).replace(placeholder.encode(), packed))).name == name


def test_one_bad_member_does_not_stop_the_rest():
    link = zipfile.ZipInfo("link.md")
    link.external_attr = stat.S_IFLNK << 16
    members = {"../up.md": "x", "/root.md": "x", "C:\\a.md": "x", link: "x", zipfile.ZipInfo("bad.md"): "intact"}
    data = zipped({**members, "d/" * 21 + "deep.md": "x", "good.md": "x"}).replace(b"intact", b"broken")
    found = list(unpack("a.zip", data))
    assert len(found) == 7
    assert [file.name for file in found if file.data or not file.problem] == ["good.md"]


def test_a_member_with_a_password():
    data = bytearray(zipped({"a.md": "x"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert "password" in next(unpack("a.zip", bytes(data))).problem


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"text", "damaged"),
        (zipped({".DS_Store": "x"}), "holds no files"),
        (zipped({"b.zip": zipped({"c.zip": zipped({"d.md": "x"})})}), "inside two others"),
        (zipped({f"{number}.md": "" for number in range(archives.MAX_MEMBERS + 1)}), "expands to more"),
    ],
    ids=["damaged", "empty", "nested", "many"],
)
def test_refused_archives(data, problem):
    [file] = unpack("a.zip", data)
    assert problem in file.problem


def test_inner_archives_share_the_limit(monkeypatch):
    monkeypatch.setattr(archives, "MAX_EXPANDED_BYTES", 15_000)
    inner = zipped({"a.md": "x" * 10_000})
    first, second = unpack("a.zip", zipped({"1.zip": inner, "2.zip": inner}))
    assert len(first.data) == 10_000
    assert "expands to more" in second.problem
