"""Installed outside the checkout, the package holds all that the demo and the main job need."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import Tadoru
from tests.visitor import Visitor, sign_ins

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.install


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo_and_the_main_job(tmp_path, source):
    venv = tmp_path / "venv"
    if source == "wheel":  # With the image's pins. From git, with the newest versions allowed.
        run("uv", "build", "--quiet", "--out-dir", tmp_path, ROOT)
        package = [*tmp_path.glob("*.whl"), "--constraints", ROOT / "deploy/requirements.txt"]
    else:
        repository = tmp_path / "repository"
        git = ["git", "--git-dir", repository, "-c", "user.name=Tests", "-c", "user.email=tests@example.com"]
        run("git", "init", "--quiet", "--bare", repository)
        run(*git, "-C", ROOT, "--work-tree=.", "add", ".")
        run(*git, "-C", ROOT, "--work-tree=.", "commit", "--quiet", "--message=The working tree")
        package = [f"git+{repository.as_uri()}"]
    run("uv", "venv", "--quiet", "--python", sys.executable, venv)
    run("uv", "pip", "install", "--quiet", "--python", venv, *package)
    (tmp_path / "bicycles.md").write_text("# Bicycles\n\n## Article 1\n\nBicycles are parked in the north shed.\n")

    with Tadoru(tmp_path, program=[venv / "bin/tadoru"], PYTHONPATH="", PYTHONDONTWRITEBYTECODE="") as tadoru:
        address, passwords = sign_ins(tadoru.start("demo", "--port", 0))
        tadoru.run("import_documents", "bicycles.md", "--folder", "Site", "--readers", "Employees")
        tadoru.run("compile_tree")
        [walk] = tadoru.json("ask", "Where are bicycles parked?", "--as", "employee")
        assert walk["citations"][0]["document"] == "bicycles"
        tadoru.run("verify_audit")

        with Visitor(address) as visitor:
            visitor.sign_in("admin", passwords["admin"])
            assert "/documents/" in visitor.answer(visitor.ask("有休は翌年に繰り越せますか？"))
            pages = [visitor.get(path).raise_for_status().text for path in ("/", "/admin/", "/review/", "/api/docs")]
            for file in set(re.findall(r'"(/static/[^"]+)"', "".join(pages))):
                visitor.get(file).raise_for_status()

        translate = "from django.utils.translation import gettext as _; print(_('Type a question.'))"
        assert not tadoru.run("shell", "-v0", "-c", translate, TADORU_LANGUAGE="ja").isascii()
    shutil.rmtree(venv)
