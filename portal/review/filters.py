"""Choosing walks. A filter that depends on an answer finds only answers that the reviewer may read."""

import unicodedata
from datetime import date, datetime, time

from django import forms
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import BooleanField, Func, Q, QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agent.history.visibility import REHEARSALS, TESTS, readable_by, reviewable_walks
from agent.models import Origin, Status, Walk
from knowledge.access import Reader
from portal.pages.passages import outdated

MARKS = {
    "helpful": (_("Helpful"), Q(review__helpful=True)),
    "wrong": (_("Wrong"), Q(review__helpful=False)),
    "flagged": (_("Flagged"), Q(review__flagged=True)),
    "held": (_("Legal hold"), Q(review__held=True)),
}
ANY = ("", _("Any"))
DAY = forms.DateInput({"type": "date"})
SHORTLIST_SIZE = 1000
# Conditions that an index answers. The first finds every walk that has the words, and a few that do not.
MAY_CONTAIN = "agent_triples(question || ' ' || answer) @> agent_triples(%s)"
CITES = "cited && %s::text[]"


class NFKC(Func):
    """Text with ＰＣ and ﾊﾟｿｺﾝ spelled as PC and パソコン."""

    template = "normalize(%(expressions)s, NFKC)"
    output_field = TextField()


class WalkFilter(forms.Form):
    text = forms.CharField(label=_("Words in the question or answer"), required=False, max_length=200)
    person = forms.CharField(label=_("User name"), required=False)
    since = forms.DateField(label=_("From"), required=False, widget=DAY)
    until = forms.DateField(label=_("To"), required=False, widget=DAY)
    outcome = forms.ChoiceField(label=_("Outcome"), required=False, choices=[ANY, *Status.choices])
    feedback = forms.ChoiceField(
        label=_("Feedback and marks"), required=False, choices=[ANY, *((key, mark[0]) for key, mark in MARKS.items())]
    )
    origin = forms.ChoiceField(
        label=_("Asked through"), required=False, choices=[("", _("Any but tests")), *Origin.choices]
    )
    cited = forms.CharField(label=_("Cited document (title or ID)"), required=False)
    outdated = forms.BooleanField(label=_("Only answers from a wording that has since changed"), required=False)

    def clean_outdated(self) -> bool:
        if self.cleaned_data["outdated"] and not self.cleaned_data.get("cited"):
            raise forms.ValidationError(_("Name the cited document or section too."))
        return bool(self.cleaned_data["outdated"])

    @property
    def chosen(self) -> dict[str, object]:
        """The conditions that are set, for the log."""
        return {name: value for name, value in self.cleaned_data.items() if value} if self.is_valid() else {}

    def walks(self, reviewer: User) -> QuerySet[Walk]:
        walks = reviewable_walks(reviewer)
        if not self.is_valid():
            return walks.none()
        chosen = self.cleaned_data
        walks = walks.filter(origin=chosen["origin"]) if chosen["origin"] else walks.exclude(TESTS)
        if chosen["person"]:
            walks = walks.filter(username__iexact=unicodedata.normalize("NFKC", chosen["person"]))
        if chosen["since"]:
            walks = walks.filter(started__gte=local_time(chosen["since"], time.min))
        if chosen["until"]:
            walks = walks.filter(started__lte=local_time(chosen["until"], time.max))
        if chosen["outcome"]:
            walks = walks.filter(status=chosen["outcome"])
        if chosen["feedback"]:
            walks = walks.filter(MARKS[chosen["feedback"]][1])
        if words := unicodedata.normalize("NFKC", chosen["text"]).split():
            walks, readable = walks.alias(asked=NFKC("question"), told=NFKC("answer")), readable_by(reviewer)
            walks = walks.filter(_shortlist(MAY_CONTAIN, " ".join(words)))
            for word in words:
                walks = walks.filter(Q(asked__icontains=word) | (Q(told__icontains=word) & readable))
        if chosen["cited"]:
            citing = _citing(Reader.of(reviewer), chosen["cited"], chosen["outdated"])
            walks = walks.filter(citing, readable_by(reviewer))
        return walks.exclude(REHEARSALS) if chosen["outdated"] else walks


def local_time(day: date, at: time) -> datetime:
    return datetime.combine(day, at, timezone.get_current_timezone())


def _citing(reader: Reader, name: str, only_outdated: bool) -> Q:
    titled = reader.history().filter(title__icontains=name).values_list("document__key", flat=True)
    is_id = reader.history().filter(document__key=name).exists()
    keys = [name] if is_id else [name, *titled.distinct()]
    if not only_outdated:
        return _cites(keys)
    sections = reader.past_sections().filter(Q(key=name) | Q(revision__document__key__in=keys))
    changed = outdated(reader, sections)
    told = [Q(citations__contains=[{"section": key, "revision": number}]) for key, number in changed]
    return _cites(list({key for key, _number in changed})) & Q(*told, _connector=Q.OR)


def _cites(keys: list[str]) -> Q:
    return _shortlist(CITES, keys) & Q(RawSQL(CITES, [keys], BooleanField()))


def _shortlist(condition: str, value: str | list[str]) -> Q:
    """Narrow a search to the walks that meet an indexed condition, unless there are many.

    With many, reading from the newest walk soon fills a page. Postgres cannot tell the two cases apart beforehand,
    and would read every walk for a rare word.
    """
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
        cursor.execute(f"SELECT id FROM agent_walk WHERE {condition} LIMIT %s", [value, SHORTLIST_SIZE])
        found = [pk for (pk,) in cursor.fetchall()]
    return Q(pk__in=found) if len(found) < SHORTLIST_SIZE else Q()
