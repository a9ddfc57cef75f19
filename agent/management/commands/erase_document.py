from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand
from django.utils.translation import gettext as _

from agent.walk.erasing import Extent, check_holds, erase
from knowledge.access import user_named
from knowledge.changes.erasing import Scope
from knowledge.errors import NotFound, Refused
from knowledge.models import Document


class Command(BaseCommand):
    help = "Erase a mistaken upload of personal data for good: a document, or some of its revisions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("key", metavar="ID", help="the document's ID")
        parser.add_argument("--as", required=True, dest="user", metavar="USER", help="the superuser who erases it")
        parser.add_argument("--reason", required=True, help="kept in the log for ever, so leave personal data out")
        parser.add_argument("--revision", action="append", type=int, default=[], metavar="N", help="may be repeated")
        parser.add_argument("--yes", action="store_true", help="without this, only say what would go")

    def handle(self, *args: Any, **options: Any) -> None:
        user, key = user_named(options["user"]), options["key"]
        if not user.is_superuser:
            raise Refused(_("Only a superuser can erase."))
        if not (document := Document.objects.filter(key=key).first() or Document.with_drafts.filter(key=key).first()):
            raise NotFound(_("There is no document with the ID “%s”.") % key)
        scope = Scope.of(user, document.pk, options["revision"])
        for each in scope.repeated_in():
            facts = {"number": each.number, "id": each.document.key}
            self.stderr.write(_("Revision %(number)d of %(id)s has some of the same text, and stays.") % facts)
        if options["yes"]:
            extent = erase(user, document.pk, options["reason"], options["revision"])
        else:
            check_holds(scope)
            extent = Extent.of(scope)
        for label, count in extent.lines():
            self.stdout.write(f"{label}: {count}")
        if not options["yes"]:
            raise Refused(_("Nothing was erased. Add --yes to erase all this for good."))
        self.stdout.write(_("Erased. Backups and exports made before now still hold it."))
