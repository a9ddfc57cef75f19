from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from portal.operations.backups import restore


class Command(BaseCommand):
    help = "Load a backup into an empty database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        restore(file)
        self.stdout.write(
            f"Restored {file}. Now run `tadoru verify_audit` with the audit key that the log was kept under."
        )
