from typing import Any

from django.core.management.base import BaseCommand

from knowledge.errors import Refused
from portal.operations.diagnosis import CHECKS


class Command(BaseCommand):
    help = "Check the settings, database, broker, workers and model, and say what to fix."

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for name, check in CHECKS.items():
            try:
                self.stdout.write(f"ok    {name}: {check()}")
            except Refused as refusal:
                failed.append(name)
                self.stdout.write(f"FAIL  {name}: {refusal}")
        if failed:
            raise Refused(f"To be fixed: {', '.join(failed)}.")
