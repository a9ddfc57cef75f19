from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from portal.operations.backups import back_up


class Command(BaseCommand):
    help = "Write the whole database, uploaded files included, to one file. Tadoru may keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up(file)
        self.stdout.write(f"Wrote {file}. It does not hold the audit key: keep a copy of that in another place.")
