import json
import re
from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.core.management import BaseCommand

from agent.history.steps import walk_record
from agent.models import Origin, Status
from agent.walk.asking import ask
from knowledge.access import user_named
from knowledge.errors import Refused
from knowledge.parsing import dates

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # A document must not drive the terminal.


class Command(BaseCommand):
    help = "Answer one question from what a user may read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("question")
        parser.add_argument("--as", dest="user", required=True, metavar="USER")
        parser.add_argument(
            "--as-of",
            metavar="DATE",
            help="answer from the wording in force on a past day or, for editors, a coming one",
        )
        parser.add_argument("--conversation", type=UUID, help="follow up on an earlier walk's conversation")
        parser.add_argument("--json", action="store_true", help="print the walk record")

    def handle(self, *args: Any, **options: Any) -> None:
        user = user_named(options["user"])
        as_of = dates.parse(options["as_of"]) if options["as_of"] else None
        walk = ask(user, options["question"], origin=Origin.COMMAND, as_of=as_of, conversation=options["conversation"])
        record = walk_record(user, walk)
        if options["json"]:
            self.stdout.write(json.dumps(record, ensure_ascii=False))
        elif walk.status != Status.FAILED:
            sources = (f"[{n}] {c['section']}  {c['heading']}" for n, c in enumerate(record["citations"], 1))
            text = "\n\n".join(filter(None, [record["notice"], record["answer"], "\n".join(sources)]))
            self.stdout.write(CONTROLS.sub("", text))
        if walk.status == Status.FAILED:
            raise Refused(record["notice"])
