"""What a personnel office expects to be in force on each day. It knows nothing of how Tadoru stores that."""

from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Text:
    title: str
    rate: int
    cap: int
    states: date | None = None  # The day in its 附則, or after "Effective date".


@dataclass(eq=False)
class Wording:
    text: Text
    start: date
    last: date | None = None


@dataclass
class Regulation:
    wordings: list[Wording] = field(default_factory=list)  # As published. One that is called off leaves no trace.
    withdrawn: bool = False

    def started(self, day):
        """Oldest first. Of two that start on one day, the one published later counts."""
        return sorted((each for each in self.wordings if each.start <= day), key=lambda each: each.start)

    def scheduled(self, today):
        return [each for each in self.started(date.max) if each.start > today]

    def latest(self, day):
        return next(reversed(self.started(day)), None)

    def history(self, day):
        """What readers may look back on."""
        return [] if self.withdrawn else [each.text for each in self.started(day)]

    def in_force(self, day):
        latest = self.latest(day)
        return latest.text if latest and not self.withdrawn and day <= (latest.last or day) else None

    def stated_start(self, text, today):
        """A day in the text counts if it is news. One left over from an earlier wording does not."""
        current = self.latest(today)
        stale = text.states and current and (text.states == current.text.states or text.states < current.start)
        if stale or not text.states:
            return None
        postponed = [each.start for each in self.scheduled(today) if each.text.states == text.states]
        return text.states if text.states in postponed or not postponed else postponed[-1]

    def kept_end(self, start, corrects=None):
        """A notice keeps its last day when it is reworded."""
        before = corrects or self.latest(start)
        return before.last if before and before.last and before.last >= start else None

    def publish(self, text, start, last, today, corrects=None):
        """Returns the wording that now has this text."""
        before = self.latest(start)
        if before and not corrects and (before.text, before.last) == (text, last):
            return before
        called_off = [each for each in self.scheduled(today) if each is corrects or each.start == start]
        wording = corrects or next(iter(called_off), Wording(text, start))
        wording.text, wording.start, wording.last = text, start, last
        self.wordings = [*(each for each in self.wordings if each not in called_off), wording]
        return wording

    def redate(self, wording, start, last, today):
        """Wordings keep their order, and no two are scheduled for one day. Returns what to do, if it is allowed."""
        days = {each: start if each is wording else each.start for each in self.wordings}
        in_order = sorted(days, key=days.get) == self.started(date.max)
        if in_order and (start <= today or list(days.values()).count(start) == 1):
            return lambda: vars(wording).update(start=start, last=last)
        return None

    def facts(self):
        return [(each.text, each.start, each.last) for each in self.started(date.max)], self.withdrawn
