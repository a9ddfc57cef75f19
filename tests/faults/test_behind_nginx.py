"""deploy/nginx.conf in front of two web processes and two workers, which share only Postgres and Redis."""

import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.processes import Service, eventually, free_port
from tests.visitor import Visitor

SITE = Path(__file__).parents[2] / "deploy/nginx.conf"
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed.")


def start_nginx(directory, port, webs):
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=tadoru -addext subjectAltName=IP:127.0.0.1"
    command = [*certificate.split(), "-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    site = SITE.read_text()
    for shipped, ours in {
        "server 127.0.0.1:8000;": f"server 127.0.0.1:{webs[0].port};",
        "# server 127.0.0.1:8001;": f"server 127.0.0.1:{webs[1].port};",
        "listen 80;": f"listen 127.0.0.1:{free_port()};",
        "listen 443 ": f"listen 127.0.0.1:{port} ",
        "/etc/ssl/tadoru": str(directory),
        "/var/log/nginx": str(directory),
    }.items():
        assert shipped in site
        site = site.replace(shipped, ours)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(
        f"daemon off; pid pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
    )
    return Service([NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr"], directory / "nginx.log")


def answers(visitor):
    with suppress(httpx2.ConnectError):
        return visitor.get("/readyz").is_success


def test_two_web_processes_and_two_workers(deployment, tmp_path):
    tadoru, reserved = deployment.tadoru, socket.create_server(("127.0.0.1", 0))
    port = reserved.getsockname()[1]
    address = f"https://127.0.0.1:{port}"
    second_worker = deployment.start_worker()
    webs = [deployment.start_web(TADORU_URL=address, TADORU_METRICS_TOKEN="token") for _ in range(2)]
    reserved.close()
    tadoru.services.append(nginx := start_nginx(tmp_path, port, webs))

    with Visitor(address, verify=ssl.create_default_context(cafile=tmp_path / "certificate.pem")) as visitor:
        eventually(lambda: answers(visitor))
        visitor.sign_in("aoi", "a password")
        assert all(cookie.secure for cookie in visitor.cookies.jar)
        assert visitor.get("/metrics", headers={"Authorization": "Bearer token"}).status_code == 404

        # nginx takes turns, so one process walks and the other streams. Steps arrive before the model has answered.
        with deployment.answers:
            walk = visitor.ask("Where do I leave my velocipede or bicycle?")
            with visitor.stream("GET", f"{walk}events/") as stream:
                lines = stream.iter_lines()
                assert "event: activity" in lines
                deployment.answers.opened.set()
                assert "The rules say where" in "".join(lines)
        routes = [{json.loads(line).get("route") for line in web.output.splitlines()} for web in webs]
        assert sorted("/walks/<uuid:pk>/events/" in served for served in routes) == [False, True]
        assert all(served - {None} for served in routes)

        # Either worker and either web process can go.
        second_worker.wait_for("ready")
        with deployment.guides:
            deployment.save("basement")
            deployment.guides.wait_for_a_call()
            deployment.worker.signal(signal.SIGKILL)
            deployment.worker = second_worker
        deployment.wait_until_compiled("basement")
        assert webs[0].signal(signal.SIGTERM) == 0
        assert "parked in the basement" in visitor.answer(visitor.ask("Where do I leave my bicycle?"))

    for service in (nginx, webs[1]):
        service.signal(signal.SIGTERM)
    assert "velocipede" not in "".join(service.output for service in tadoru.services)
