import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from knowledge.access import grants_on
from knowledge.changes.importing import Import, Report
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
        parser.add_argument("--json", action="store_true", help="print one JSON object for each file")

    def handle(self, *args: Any, **options: Any) -> None:
        names = tuple(name for name in re.split(r"[/\\／]", options["folder"]) if name.strip() not in ("", "."))
        if not names or ".." in names:
            raise Refused(_("Name the folder to import into, such as Rules/Travel."))
        readers = options["readers"]
        if readers is not None and not readers.strip():
            raise Refused(_("Name a group after --readers."))
        effective = None if options["effective"] is None else dates.parse(options["effective"])
        job = Import(None, names, (readers or "").strip(), effective)
        failed = total = 0
        for path in dict.fromkeys(options["paths"]):
            for report in job.run(_files(path)):
                report["path"] = _shown(path, report["path"])
                self._print(report, options["json"])
                failed, total = failed + (report["status"] == "failed"), total + 1
        first = Document.objects.filter(key=next(iter(job.claimed), "")).first()
        if first and not grants_on([first.folder_id])[first.folder_id]:
            self.stderr.write(_("Only superusers can read this folder so far. Grant it to a group with --readers."))
        if failed:
            raise Refused(_("%(failed)d of %(total)d files were not imported.") % {"failed": failed, "total": total})

    def _print(self, report: Report, as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps(report, ensure_ascii=False))
        elif documents := report["documents"]:
            sections = sum(len(document["sections"]) for document in documents)
            what = documents[0]["id"] if len(documents) == 1 else f"{len(documents)} documents"
            self.stdout.write(f"{report['status']:9} {report['path']} ({what}, sections: {sections})")
        for message in filter(None, [report["error"], *report["warnings"]]):
            self.stderr.write(f"{report['path']}: {message}")


def _files(path: Path) -> Iterator[File]:
    empty = True
    for file in archives.files(path):
        empty = False
        yield file
    if empty:
        yield File("", problem=_("The directory holds no files."))


def _shown(path: Path, inside: str) -> str:
    """A file's path as the operator would type it."""
    shown = path / inside if path.is_dir() or (path.suffix.lower() == ".zip" and inside != path.name) else path
    return str(shown).encode(errors="replace").decode()
