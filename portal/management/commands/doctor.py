from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from knowledge.errors import Refused
from portal.operations.diagnosis import CHECKS


class Command(BaseCommand):
    help = "Check the settings, database, broker, workers, scheduler and model, and say what to fix."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--only", choices=CHECKS, help="make this one check")

    def handle(self, *args: Any, only: str | None, **options: Any) -> None:
        failed = []
        for name in [only] if only else CHECKS:
            try:
                self.stdout.write(f"ok    {name}: {CHECKS[name]()}")
            except Refused as refusal:
                failed.append(name)
                self.stdout.write(f"FAIL  {name}: {refusal}")
        if failed:
            raise Refused(f"To be fixed: {', '.join(failed)}.")
