import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from knowledge.access import grants_on
from knowledge.changes.importing import Import
from knowledge.changes.questions import Choices, choices_in
from knowledge.changes.reports import Report
from knowledge.errors import Refused
from knowledge.models import Document
from knowledge.parsing import dates
from knowledge.parsing.drafts import File
from knowledge.sources import archives
from knowledge.sources.archives import system_name


class Command(BaseCommand):
    help = "Import files, directories and ZIP archives into a folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--folder", required=True, type=system_name, metavar="A/B", help="created if needed")
        parser.add_argument(
            "--readers", type=system_name, metavar="GROUP", help="restrict the folder to this group, created if needed"
        )
        parser.add_argument("--effective", metavar="DATE", help="the day on which the wording takes effect")
        parser.add_argument("--ends", metavar="DATE", help="the last day on which it answers")
        parser.add_argument("--reason", type=system_name, default="", help="for the approvers")
        parser.add_argument("--reference", type=system_name, default="", help="a reference number, for the approvers")
        parser.add_argument("--dry-run", action="store_true", help="print the change set and store nothing")
        parser.add_argument("--json", action="store_true", help="print one JSON object for each file")
        answers = parser.add_argument_group("answers to what an import may ask")
        answers.add_argument("--revises", type=system_name, metavar="ID", help="the file is a new version of this")
        answers.add_argument("--new", action="store_true", help="it is a different document from those like it")
        answers.add_argument("--backdate", action="store_true", help="it is an earlier wording than the one in force")
        answers.add_argument("--missing", choices=("withdraw", "keep"), help="for the rows that it no longer has")

    def handle(self, *args: Any, **options: Any) -> None:
        names = tuple(name for name in re.split(r"[/\\／]", options["folder"]) if name.strip() not in ("", "."))
        if not names or ".." in names:
            raise Refused(_("Name the folder to import into, such as Rules/Travel."))
        readers = options["readers"]
        if readers is not None and not 0 < len(readers.strip()) <= 150:
            raise Refused(_("Name a group after --readers, in up to 150 characters."))
        options |= {name: dates.parse(options[name]) for name in ("effective", "ends") if options[name] is not None}
        job = Import(None, names, (readers or "").strip(), choices_in(options), options["reason"], options["reference"])
        files = (file for path in dict.fromkeys(options["paths"]) for file in _files(path))
        reports = (job.dry_run if options["dry_run"] else job.run)(files)
        for report in reports:
            self._print(report, options["json"])
        key = next((document["id"] for report in reports for document in report["documents"]), "")
        if options["dry_run"]:
            self.stderr.write(_("This was a dry run. Nothing was stored."))
        elif job.waiting:
            self.stderr.write(
                _("Nothing is published yet. In admin, see change set %(number)d (%(state)s).")
                % {"number": job.waiting.pk, "state": job.waiting.get_state_display()}
            )
        elif (first := Document.objects.filter(key=key).first()) and not grants_on([first.folder_id])[first.folder_id]:
            self.stderr.write(_("Only superusers can read this folder so far. Grant it to a group with --readers."))
        if failed := sum(report["status"] == "failed" for report in reports):
            raise Refused(
                _("%(failed)d of %(total)d files were not imported.") % {"failed": failed, "total": len(reports)}
            )

    def _print(self, report: Report, as_json: bool) -> None:
        report.pop("digest", "")
        if as_json:
            self.stdout.write(json.dumps(report, ensure_ascii=False))
        elif documents := report["documents"]:
            sections = sum(len(document["sections"]) for document in documents)
            what = documents[0]["id"] if len(documents) == 1 else f"{len(documents)} documents"
            self.stdout.write(f"{report['status']:9} {report['path']} ({what}, sections: {sections}){_date(report)}")
        answers = [
            f"{_flags(choices)}: {option['label']}"
            for option in report.get("options", [])
            for choices in option["answers"].values()
            if "skip" not in choices and len(option["answers"]) == 1
        ]
        for message in filter(None, [report["error"], *answers, *report["warnings"]]):
            self.stderr.write(f"{report['path']}: {message}")


def _date(report: Report) -> str:
    first, *others = report["documents"]
    if any(other["effective"] != first["effective"] for other in others):
        return ""
    return f" effective {first['effective']}" + (f" “{first['dated_by']}”" if first["dated_by"] else "")


def _flags(choices: Choices) -> str:
    return " ".join(f"--{name}" if value is True else f"--{name} {value}" for name, value in choices.items())


def _files(path: Path) -> Iterator[File]:
    empty = True
    for file in archives.files(path):
        empty = False
        yield replace(file, shown=_shown(path, file.path))
    if empty:
        yield File("", problem=_("The directory holds no files."), shown=_shown(path, ""))


def _shown(path: Path, inside: str) -> str:
    """A file's path as the operator would type it."""
    shown = path / inside if path.is_dir() or (path.suffix.lower() == ".zip" and inside != path.name) else path
    return str(shown).encode(errors="replace").decode()
