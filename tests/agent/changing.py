"""A company with changes ahead."""

from datetime import date
from unittest.mock import patch

from django.utils import timezone

from knowledge.actions.folders import set_grant
from knowledge.changes import planning
from knowledge.changes.dating import Wording
from knowledge.models import Document, Level
from knowledge.models.announcements import Announcement
from tests.company import LEAVE, TRAVEL, group, person, write

APRIL = date(timezone.localdate().year + 1, 4, 1)
NEW_LEAVE, NEW_TRAVEL = LEAVE.replace("20 days", "27 days"), TRAVEL.replace("2,500", "3,100")
PARKING = "# Parking Rules\n\n## Article 1 Fee\n\nParking costs 4,400 yen.\n\n## Article 2 Bicycles\n\nThey are free."
DAYS = "How many days of annual leave do I get?"


def editor_of(place, name="editor"):
    set_grant(None, place, group(f"{name}s"), Level.EDIT)
    return person(name, "Staff", f"{name}s", is_staff=True)


def schedule(place, key, text, day=APRIL):
    return write(place, key, text, effective=day).revisions.latest("number")


def announce(*revisions):
    announcement = Announcement.objects.create()
    announcement.revisions.set(revisions)
    return announcement


def draft(user, place, key, text, day=APRIL, change_set=None):
    change_set = change_set or planning.start(user)
    document = Document.objects.filter(key=key).first() or Document(key=key, folder=place)
    planning.add_wordings(user, change_set, [Wording(document, text.splitlines()[0].lstrip("# "), text, day)])
    return change_set


def on(day):
    real = timezone.localdate
    return patch("django.utils.timezone.localdate", lambda value=None: real(value) if value else day)
