from typing import Any

from django.core.management.base import BaseCommand

from portal.celery import app
from portal.operations import database


class Command(BaseCommand):
    help = "Run the scheduler, which has the workers look for due and interrupted work."

    def handle(self, *args: Any, **options: Any) -> None:
        database.disconnect()
        app.start(["--quiet", "beat"])
