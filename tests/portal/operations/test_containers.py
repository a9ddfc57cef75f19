"""What can be checked of the image and the Compose file without a Docker engine."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.processes import SECRETS

ROOT = Path(__file__).parents[3]
VARIABLES = SECRETS | {"POSTGRES_PASSWORD": "p", "REDIS_PASSWORD": "r", "TADORU_URL": "https://tadoru.test"}


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    directory = tmp_path_factory.mktemp("compose")  # Away from a developer's own .env.
    shutil.copy(ROOT / "docker-compose.yml", directory)
    for compose in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(compose[0]) and subprocess.run([*compose, "version"], capture_output=True).returncode == 0:
            command = [*compose, "config", "--format=json"]
            return lambda variables, command=command: subprocess.run(
                command, cwd=directory, env={"PATH": os.environ["PATH"], **variables}, capture_output=True, text=True
            )
    pytest.skip("Docker Compose is not installed.")


def test_compose_defines_the_services_and_publishes_only_the_web_on_loopback(configure):
    services = json.loads(configure(VARIABLES).stdout)["services"]
    assert services.keys() == {"migrate", "postgres", "redis", "scheduler", "web", "worker"}
    published = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert published == [("web", "127.0.0.1")]
    for name in ("scheduler", "web", "worker"):
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"


@pytest.mark.parametrize("missing", VARIABLES)
def test_compose_has_no_default_secret(configure, missing):
    result = configure({name: value for name, value in VARIABLES.items() if name != missing})
    assert result.returncode
    assert missing in result.stderr


def test_the_image_pins_every_dependency_within_its_bounds():
    lines = (ROOT / "deploy/requirements.txt").read_text().splitlines()
    pins = {pin.name: str(pin.specifier) for pin in (Requirement(line) for line in lines if not line.startswith("#"))}
    for wanted in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[canonicalize_name(wanted.name)].removeprefix("==") in wanted.specifier
