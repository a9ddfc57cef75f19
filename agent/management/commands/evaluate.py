import json
import os
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from agent.evaluation import baseline, questions
from agent.evaluation.scores import Trial, score
from agent.history.steps import walk_record
from agent.models import Origin
from agent.walk.asking import ask
from knowledge import claude
from knowledge.access import Reader, user_named
from knowledge.database import release_connection
from knowledge.errors import Refused


class Command(BaseCommand):
    help = "Walk each question of a set, and score the walks beside flat BM25."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("questions", type=Path, metavar="QUESTIONS.jsonl")
        parser.add_argument("--as", dest="user", required=True, metavar="USER")
        parser.add_argument("--output", type=Path, metavar="FILE", help="write a walk record a line, in order")
        parser.add_argument("--navigator", choices=("claude", "builtin"), help="default: claude if it is configured")
        parser.add_argument("--parallel", type=int, choices=range(1, 65), default=1, metavar="N", help="walks at once")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        user, asked = user_named(options["user"]), questions.read(options["questions"])
        output = options["output"] or Path(os.devnull)
        if options["navigator"] == "claude" and not claude.configured():
            raise Refused("No model is configured: set ANTHROPIC_API_KEY, or choose a cloud provider.")
        if output.exists() and output.samefile(options["questions"]):
            raise Refused("The output would overwrite the questions: choose another file.")

        def walk(question: questions.Question) -> dict[str, Any]:
            try:
                done = ask(
                    user, question.question, origin=Origin.EVALUATION, use_model=options["navigator"] != "builtin"
                )
                return {"id": question.id, **walk_record(user, done)}
            finally:
                release_connection()

        try:
            file = output.open("w", encoding="utf-8")
        except OSError as error:
            raise Refused(f"{output} cannot be written: {error.strerror}.") from error
        records = []
        with file, ThreadPoolExecutor(options["parallel"]) as pool:
            for record in (pool.map if options["parallel"] > 1 else map)(walk, asked):
                records.append(record)
                print(json.dumps(record, ensure_ascii=False), file=file, flush=True)
                if len(records) % 25 == 0:
                    self.stderr.write(f"{len(records)} of {len(asked)}", style_func=str)
        found = baseline.top_documents(Reader.of(user), [question.question for question in asked], 5)
        scores = score([Trial(*parts) for parts in zip(asked, records, found, strict=True)])
        lines = (f"{name.replace('_', ' '):26}{value}" for name, value in scores.items() if value not in (None, {}))
        self.stdout.write(json.dumps(scores, ensure_ascii=False) if options["json"] else "\n".join(lines))
