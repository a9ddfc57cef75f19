"""Running the web server."""

import socket
from importlib import import_module

import uvicorn

from knowledge import claude
from knowledge.errors import Refused


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise Refused(f"Cannot listen on {host}:{port} ({cause}): choose another with --port.") from error


def serve(listener: socket.socket, *, grace: int) -> None:
    """Serve until a signal comes, then give open requests `grace` seconds to finish."""
    _warm_up()
    # Without this, a reply sent in two pieces waits 40 ms for the client's acknowledgement of the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        "portal.asgi:application",
        lifespan="off",
        log_config=None,
        access_log=False,  # It would log query strings.
        server_header=False,
        timeout_keep_alive=75,  # Longer than a proxy keeps an idle connection.
        timeout_graceful_shutdown=grace,
    )
    uvicorn.Server(config).run([listener])


def _warm_up() -> None:
    """Load now what the first asker would otherwise wait for."""
    import_module("portal.urls")
    if claude.configured():
        import_module("agent.navigators.claude")
