import logging
from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from portal.operations import web
from portal.operations.signals import Stopped

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Run one web process. For more, run it again on another port or machine."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        with web.listen(host, port) as listener, suppress(Stopped):
            logger.info("Listening on %s:%d", host, listener.getsockname()[1])
            web.serve(listener, grace=25)
