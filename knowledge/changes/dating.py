"""From which day a new wording is in force, given the document's other wordings. No queries but for their text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from hashlib import sha256
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.changes import editions
from knowledge.changes.questions import Choices, Question
from knowledge.errors import Refused
from knowledge.models import Document, Revision, Source
from knowledge.models.documents import State
from knowledge.parsing.effective_dates import Stated, stated_date, without_dates

NEVER = date.max  # As `Wording.ends`: no end, whatever the wording before had.


@dataclass
class Wording:
    """A text to publish, for a stored document or for an unsaved one that has its key and folder."""

    document: Document
    title: str
    text: str
    effective: date | None = None  # The day that a person gave. It outranks any that the document states.
    source: Source | None = None  # Saved only if some wording from it is new.
    basis: int | None = None  # The document's edition that the author saw.
    ends: date | None = None  # If None, that of the wording before.
    replaces: int | None = None  # The number of a scheduled revision that this one corrects.
    dated: date | None = None  # The day in a field of the file, such as front matter.
    imported: bool = False  # It comes from a file, which may be an old or repeated one.
    backdate: bool = False

    @cached_property
    def digest(self) -> str:
        return sha256(f"{self.title}\n{self.text}".encode()).hexdigest()


def latest_on(day: date, revisions: Iterable[Revision]) -> Revision | None:
    """The last of them to have started by this day."""
    started = (revision for revision in revisions if revision.effective <= day)
    return max(started, key=lambda revision: (revision.effective, revision.pk), default=None)


def check_end(day: date, ends: date | None) -> None:
    if ends and ends < day:
        raise Refused(_("It would end on %(end)s, before it starts on %(day)s.") % {"end": ends, "day": day})


@dataclass
class Dating:
    """`settle` fills in the other fields. It raises a Question where a file's day cannot be told."""

    wording: Wording
    # Oldest first, with the same change set's drafts. Each has its `file` name, and the key of any `correction`.
    history: list[Any]
    day: date | None = None  # None is the day of publishing.
    quote: str = ""  # The document's words that gave the day.
    ends: date | None = None
    base: Revision | None = None  # The wording that it follows.
    replaces: Revision | None = None
    same: Revision | None = None  # The wording that it repeats, so that there is nothing to publish.
    notes: list[str] = field(default_factory=list)
    _read: dict[Revision, Stated | None] = field(default_factory=dict)  # The dates in the other wordings' texts.

    def settle(self) -> None:
        self.today = timezone.localdate()
        self.live = [each for each in self.history if each.state in (State.PUBLISHED, State.DRAFT)]
        self.current = latest_on(self.today, self.live)
        self.scheduled = sorted((each for each in self.live if each.scheduled), key=lambda each: each.effective)
        if self.wording.imported and (same := self._repeated_file()):
            self.same = same
            return
        self._choose_day()
        day = self.day or self.today
        self.replaces = self._replaced(day)
        if others := [each for each in self.scheduled if each.effective == day and each != self.replaces]:
            raise Refused(_("Revision %d is scheduled for that day. Edit or cancel it first.") % others[0].number)
        self.base = latest_on(day, (each for each in self.live if each != self.replaces))
        self._choose_end(day, before := self.replaces or self.base)
        moves = self.replaces and self.replaces.effective != day
        if before and not moves and (before.digest, before.ends) == (self.wording.digest, self.ends):
            self.same = before
            return
        if self.wording.imported:
            self._check_file(day)
        self._add_notes(day)

    @cached_property
    def stated(self) -> Stated | None:
        return stated_date(self.wording.text)

    def _stated_in(self, revision: Revision) -> Stated | None:
        if revision not in self._read:
            self._read[revision] = stated_date(revision.text)
        return self._read[revision]

    def _repeated_file(self) -> Revision | None:
        """The same file again must neither undo a later wording nor move a scheduled one."""
        name = self.wording.source.name if self.wording.source else ""
        files = (each for each in self.history if each.file)
        last = max(files, key=lambda each: each.source_id, default=None)  # A restored wording has an old file.
        for each in filter(self._repeats, reversed(self.history)):
            is_last_file = last and each.source_id == last.source_id
            is_former_file = last and each.file == name != last.file  # It still lies beside its successor.
            if is_last_file or is_former_file or each in self.scheduled:
                return each  # type: ignore[no-any-return]
        return None

    def _repeats(self, revision: Revision) -> bool:
        """Whether the file has this revision's text, and no other dates."""
        wording = self.wording
        if revision.digest != wording.digest or wording.ends not in (None, revision.ends):
            return False
        if wording.effective:
            return revision in self.live and revision.effective == wording.effective
        moved = wording.dated and revision.dated_by and wording.dated != revision.effective
        return not moved and self._counts(revision)

    def _counts(self, revision: Any) -> bool:
        """One that was corrected before its day counts for as long as its correction does."""
        if revision.state != State.SUPERSEDED:
            return revision in self.live
        later = [each for each in self.history if each.number > revision.number]
        named = [each for each in later if each.pk == revision.correction]
        corrections = named or [each for each in later if each.effective == revision.effective]
        return bool(corrections) and self._counts(corrections[0])

    def _choose_day(self) -> None:
        wording, stated = self.wording, self.stated
        self.day = wording.effective or wording.dated
        if self.day:
            self.quote = "" if wording.effective else f"effective: {self.day}"
            if stated and self.day == stated.day:
                self.quote = stated.quote
            elif stated and self.day not in stated.others and not self._dated_alike(stated):
                self.notes.append(_("The date given is used, although the text says: “%s”") % stated.quote)
        elif stated and (alike := self._dated_alike(stated)):
            # The text has changed and its date has not. So it corrects a coming wording, or else starts now.
            if alike[0].state == State.DRAFT or alike[0].effective > self.today:
                meant = next((each for each in alike if each.effective == stated.day), alike[-1])
                self.day, self.quote = meant.effective, meant.dated_by
        elif stated:
            self._take_stated(stated)

    def _dated_alike(self, stated: Stated) -> list[Revision]:
        """The present and coming wordings that state the same days."""
        if self.current and (own := self._stated_in(self.current)) and stated.day < min(own.day, self.today):
            return []  # It is an old wording, not a correction.
        others = [each for each in self.live if each == self.current or each.effective > self.today]
        alike = [each for each in others if (own := self._stated_in(each)) and own.days == stated.days]
        return sorted(alike, key=lambda each: each.effective)

    def _take_stated(self, stated: Stated) -> None:
        days = stated.days
        if stated.others and days[-1] > self.today:
            raise Question(
                _("Its date is not certain (%(days)s): “%(words)s” Choose the day from which it answers.")
                % {"days": ", ".join(map(str, days)), "words": stated.quote},
                {_("From %s") % day: Choices(effective=str(day)) for day in days if day > self.today}
                | {_("From today"): Choices(effective=str(self.today))},
            )
        if len(days) > 1:
            self.notes.append(_("Some articles took effect on other days. All have been in force since %s.") % days[-1])
        self.day, self.quote = days[-1], stated.quote
        if self.current and self.current.state == State.PUBLISHED and self.day < self.current.effective:
            before = self._stated_in(self.current)
            if not self.wording.imported or (before and before.days[-1] < days[-1]):
                self.notes.append(_("It states %s, but follows a later wording, so it starts today.") % self.day)
                self.day, self.quote = None, ""

    def _replaced(self, day: date) -> Revision | None:
        """The scheduled wording that this one corrects, or moves to another day."""
        if self.wording.replaces:
            if named := [each for each in self.scheduled if each.number == self.wording.replaces]:
                return named[0]  # type: ignore[no-any-return]
            raise Refused(_("Revision %d is no longer scheduled.") % self.wording.replaces)
        before, after = latest_on(day, self.scheduled), [each for each in self.scheduled if each.effective > day]
        for each in filter(None, [before, *after[:1]]):
            if each.digest == self.wording.digest or self._differs_only_in_dates(each):
                return each
        return before if before and before.effective == day else None

    def _differs_only_in_dates(self, revision: Revision) -> bool:
        if not self.stated or not (own := self._stated_in(revision)) or own.day == self.stated.day:
            return False
        return revision.title == self.wording.title and without_dates(revision.text) == without_dates(self.wording.text)

    def _choose_end(self, day: date, before: Revision | None) -> None:
        inherited = before.ends if before and before.ends and before.ends >= day else None
        self.ends = None if self.wording.ends == NEVER else self.wording.ends or inherited
        check_end(day, self.ends)

    def _check_file(self, day: date) -> None:
        name = editions.stem(self.wording.source.name if self.wording.source else "")
        newer = [each for each in self.live if each.file and editions.is_older(name, editions.stem(each.file))]
        if (before := latest_on(day, (each for each in self.live if each.file))) and before in newer:
            raise Refused(
                _("By its name it is an earlier edition of %s. Import it with its own effective date, or rename it.")
                % newer[newer.index(before)].file
            )
        from_today = {_("From today"): Choices(effective=str(self.today))}
        if self.current and self.current.state == State.PUBLISHED and day < self.current.effective:
            later_file = any(each.file and day < each.effective <= self.today for each in self.live)
            repeats_a_day = any(each.effective == day for each in self.live)
            given = self.wording.effective or self.wording.dated
            if not (self.wording.backdate or newer or (given and later_file and not repeats_a_day)):
                raise Question(
                    _("It is dated %(day)s, but revision %(number)d has been in force since %(since)s.")
                    % {"day": day, "number": self.current.number, "since": self.current.effective},
                    from_today | {_("Keep it as an earlier wording"): Choices(backdate=True)},
                )
        elif not self.day and (coming := [each for each in self.scheduled if each not in newer and self._has(each)]):
            raise Question(
                _("It gives no new date, but has wording from revision %(number)d, which is scheduled for %(day)s.")
                % {"number": coming[0].number, "day": coming[0].effective},
                {_("From %s") % coming[0].effective: Choices(effective=str(coming[0].effective))} | from_today,
            )

    def _has(self, coming: Revision) -> bool:
        """Whether the text has a line that only this coming wording brings."""
        if self.current is None:
            return True
        brought = set(coming.text.splitlines()) - set(self.current.text.splitlines())
        return not brought.isdisjoint(self.wording.text.splitlines())

    def _add_notes(self, day: date) -> None:
        def note(message: str, revision: Revision) -> None:
            self.notes.append(message % {"number": revision.number, "day": revision.effective})

        if self.replaces:
            note(_("It replaces revision %(number)d, which was scheduled for %(day)s."), self.replaces)
        if self.base and self.base.scheduled:
            note(_("Revision %(number)d still takes effect before it, on %(day)s."), self.base)
        if self.current and self.current.number and day < self.current.effective:
            note(_("A wording with a later date stays in force: revision %(number)d, from %(day)s."), self.current)
        elif later := [each for each in self.scheduled if each.effective > day and each != self.replaces]:
            note(_("Revision %(number)d takes over on %(day)s, and will not have these changes."), later[0])
        if self.wording.imported and self.base and self.base.number and not self.base.source_id:
            note(
                _("It replaces revision %(number)d, which was edited here. Check that the file has those edits."),
                self.base,
            )
        if self.base and self.base.ends and self.base.ends < day:
            self.notes.append(_("The document ended on %s. With this wording it answers again.") % self.base.ends)
