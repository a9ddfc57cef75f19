from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from knowledge.access import Reader, user_named
from knowledge.errors import Refused
from knowledge.transactions import write_transaction
from knowledge.tree.export import output


class Command(BaseCommand):
    help = "Write the tree that a user may read as Agent Skills."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("directory", type=Path, metavar="DIR", help="gets .claude/skills/ and two JSON files")
        parser.add_argument("--as", required=True, dest="user", metavar="USER")

    def handle(self, *args: Any, **options: Any) -> None:
        user, directory = user_named(options["user"]), options["directory"]
        try:
            count = output.write(Reader.of(user), directory)
        except OSError as error:
            cause = {"path": directory, "cause": error.strerror or error}
            raise Refused(_("“%(path)s” cannot be written: %(cause)s.") % cause) from None
        with write_transaction(None) as write:
            write.log("skills.exported", reader=user.username, skills=count)
        self.stderr.write(_("Skills written to %(path)s: %(count)d") % {"path": directory, "count": count})
