from importlib.metadata import version

from tests.processes import Tadoru


def test_help_and_version_are_our_own_and_start_no_server(tmp_path):
    tadoru = Tadoru(tmp_path)
    assert tadoru.run("--version").strip() == version("tadoru")
    overview = tadoru.run()
    assert "ask               Answer one question" in overview
    assert "startproject" not in overview
    assert not (tmp_path / "home/postgres").exists()


def test_a_library_that_lowers_its_own_log_level_stays_quiet(tmp_path):
    script = "import bm25s; bm25s.BM25().index([['leave']], show_progress=False)"
    result = Tadoru(tmp_path).attempt("shell", "-v0", "-c", script)
    assert result.returncode == 0
    assert "Building index" not in result.stderr
