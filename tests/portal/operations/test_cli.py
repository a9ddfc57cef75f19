from importlib.metadata import version

from tests.processes import Tadoru


def test_help_and_version_are_our_own_and_start_no_server(tmp_path):
    tadoru = Tadoru(tmp_path)
    assert tadoru.run("--version").strip() == version("tadoru")
    overview = tadoru.run()
    assert "ask               Answer one question" in overview
    assert "startproject" not in overview
    assert not (tmp_path / "home/postgres").exists()
