import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import BaseCommand

from agent.audit.verification import verify
from knowledge.errors import Refused


class Command(BaseCommand):
    help = "Check that no record of the audit log has been edited, removed, inserted or reordered."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        verdict = verify()
        if options["json"]:
            self.stdout.write(json.dumps({"intact": not verdict.faults, **asdict(verdict)}, ensure_ascii=False))
        else:
            self.stdout.write("\n".join(verdict.faults) or f"All {verdict.records} records are intact.")
        if verdict.faults:
            raise Refused("The audit log has been tampered with.")
