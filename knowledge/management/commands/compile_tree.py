import json
import time
from argparse import BooleanOptionalAction
from dataclasses import asdict
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from knowledge.actions import guides
from knowledge.actions.documents import take_effect
from knowledge.errors import Refused
from knowledge.models import Folder
from knowledge.models.tree import Node
from knowledge.tree import status
from knowledge.tree.compiling import compile_now
from knowledge.tree.guides.writer import explain

PROGRESS_SECONDS = 5
MAX_WIDTH = 1000


class Command(BaseCommand):
    help = "Finish pending compilation, and wait for it. The shape options are kept, for folders that set none."
    reported = 0.0

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--full", action="store_true", help="form the topics anew and rewrite every guide")
        parser.add_argument("--p", type=int, metavar="N", dest="max_children", help="most children of a node")
        parser.add_argument("--max-top", type=int, metavar="N", help="most top topics of a folder")
        parser.add_argument("--compact", action=BooleanOptionalAction, help="fold leaf listings into their parent")
        parser.add_argument("--json", action="store_true", help="print the result as one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        shape = {name: options[name] for name in ("max_children", "max_top", "compact") if options[name] is not None}
        if not (3 <= shape.get("max_children", 3) <= MAX_WIDTH and 2 <= shape.get("max_top", 2) <= MAX_WIDTH):
            raise Refused(_("--p must be from 3 to %(most)d, and --max-top from 2 to %(most)d.") % {"most": MAX_WIDTH})
        if shape:
            guides.set_standard_shape(**shape)
        if options["full"]:
            if (estimate := status.estimate(None, None)).calls:
                self.stderr.write(_("Estimate: %(calls)d model calls, $%(cost).2f.") % asdict(estimate))
            guides.recompile(None, None)
        self.reported = time.monotonic()
        take_effect()
        writer = compile_now(self._progress)
        faults = list(Node.objects.exclude(fault="").values_list("fault", flat=True))
        measures = status.measure(list(Folder.objects.values_list("pk", flat=True)))
        result = asdict(measures) | {"model_calls": writer.calls, "fallbacks": len(faults)}
        plain = "\n".join(f"{name}: {value}" for name, value in result.items())
        self.stdout.write(json.dumps(result) if options["json"] else plain)
        if faults:
            notice = _("%(cause)s Extracts stand in at %(count)d nodes, which will be tried again.")
            notice %= {"cause": explain(writer.last_error or faults[0]), "count": len(faults)}
            if writer.last_error:
                raise Refused(notice)
            self.stderr.write(notice)

    def _progress(self) -> None:
        if time.monotonic() - self.reported > PROGRESS_SECONDS:
            self.reported = time.monotonic()
            self.stderr.write(_("Guides still to write: %d") % Node.objects.filter(stale=True).count())
