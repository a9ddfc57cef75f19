from typing import Any

from django.core.management.base import BaseCommand

from portal.celery import app


class Command(BaseCommand):
    help = "Run the scheduler, which has the workers look for due and interrupted work."

    def handle(self, *args: Any, **options: Any) -> None:
        app.start(["--quiet", "beat"])
