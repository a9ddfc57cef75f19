"""A personnel office at work on one regulation. Each step is done in Tadoru and in the model, and the two compared."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import count
from random import Random

from knowledge.actions.documents import take_effect
from knowledge.actions.folders import save_folder
from knowledge.models import ChangeSet
from knowledge.tree.compiling import compile_now
from tests.company import folder, person
from tests.knowledge.changes.lifecycle_checks import Employee
from tests.knowledge.changes.lifecycle_model import Regulation, Text
from tests.knowledge.changes.lifecycle_ways import File, Ways, buttons, markdown, press_first
from tests.portal.admin.desk import Desk

FILE_WAYS = ("upload", "command", "post")
WAYS = ("editor", "editor", "put", *FILE_WAYS)
TITLES = (("出張旅費規程", "国内出張旅費規程"), ("Travel Policy", "Domestic Travel Policy"))


class Clock:
    def __init__(self, moment):
        self.moment = moment

    def now(self):
        self.moment += timedelta(milliseconds=1)
        return self.moment

    @property
    def today(self):
        return self.moment.date()

    @contextmanager
    def visiting(self, day):
        self.moment += (ahead := day - self.today)
        try:
            yield
        finally:
            self.moment -= ahead


@dataclass
class Plan:
    """A change that somebody has previewed, saved as a draft or submitted."""

    subject: object  # Its text, or the kind of change. Tadoru merges two plans that are the same.
    effect: Callable[[], object]  # What it does to the model.
    edition: int
    day: date
    outdated: Callable[[], bool]  # Whether the calendar has made it something other than what was shown.
    change_set: int | None = None
    page: object = None  # The preview that is still open in its author's browser.


class Office:
    def __init__(self, seed, clock, directory):
        self.random, self.clock, self.model = Random(seed), clock, Regulation()
        self.titles, self.figures = TITLES[seed % 2], count(700_001)
        self.folder = folder("Travel", readers=["Staff"], editors=["Clerks"], managers=["Heads"])
        self.people = [Ways(person(name, "Clerks", is_staff=True), self.folder, directory) for name in ("ann", "bob")]
        self.head = Desk(person("head", "Heads", is_staff=True))
        self.employee = Employee(person("employee", "Staff"), clock)
        self.plans, self.texts, self.steps, self.edition, self.swept = [], [], [], 0, True
        self.file, self.filed = None, None  # The last file that was published, and the wording that it became.
        self.guarded = seed % 3 == 2

    def play(self, steps):
        self.ways, self.patient = self.people[0], False
        self.first_wording()
        self.folder.needs_approval = self.guarded
        save_folder(None, self.folder)
        moves = [self.revise, self.correct, self.move, self.pass_days, self.decide] * 2
        moves += [self.revise, self.edit, self.cancel, self.restore, self.redate, self.end, self.withdraw]
        moves += [self.same_file, self.same_file, self.file_with_a_new_amount]
        while len(self.steps) < steps:
            self.ways, self.patient, done = self.random.choice(self.people), self.chance(0.2), len(self.steps)
            self.random.choice(moves)()
            if len(self.steps) > done:
                self.check()

    # What people set out to do. A step that the regulation is not ready for does nothing.

    def first_wording(self):
        text, day = Text(self.titles[0], next(self.figures), next(self.figures)), self.day(-9, 2)
        self.send_dated(text, day, self.random.choice(["editor", *FILE_WAYS]))
        self.check()

    def revise(self):
        """A new rate from some day, past or to come."""
        day = self.day(-3, 6)
        before = self.model.latest(max(day, self.today))
        text = replace(before.text if before else self.texts[0], rate=next(self.figures))
        if self.chance(0.2):
            text = replace(text, title=self.random.choice(self.titles))
        self.send_dated(text, day, self.random.choice(WAYS))

    def edit(self):
        """A new cap from now on, with no date given."""
        if current := self.model.latest(self.today):
            self.send("edit", self.random.choice(WAYS), File(replace(current.text, cap=next(self.figures))))

    def correct(self):
        """A new cap for a scheduled wording."""
        if wording := self.pick(self.model.scheduled(self.today)):
            text, way = replace(wording.text, cap=next(self.figures)), self.random.choice(WAYS)
            given = None if text.states == wording.start and self.states_alone(wording) else wording.start
            self.send("correct", way, File(text), given, corrects=wording, start=wording.start)

    def move(self):
        """Postpone a scheduled wording, or bring it forward."""
        if not (wording := self.pick(scheduled := self.model.scheduled(self.today))):
            return
        day, way = self.day(0, 6), self.random.choice(WAYS)
        first, last = sorted([day, wording.start])
        others = [each for each in self.model.wordings if each is not wording]
        # Beyond another wording, or beside one of the same text, a file could as well mean a return to its wording.
        unclear = any(first <= each.start <= last for each in others if each in scheduled)
        unclear |= any(each.text == wording.text for each in others)
        if day != wording.start and day <= (wording.last or day) and (way == "editor" or not unclear):
            own = self.states_alone(wording) and wording.text.states == wording.start
            by_text = own and way != "editor" and self.is_news(day) and self.chance(0.6)
            file = File(replace(wording.text, states=day) if by_text else wording.text)
            taken = any(each.start == day for each in scheduled)  # Then it is refused.
            self.send("move", way, file, None if by_text else day, corrects=wording, start=day, idle=taken)

    def end(self):
        current, last = self.model.latest(self.today), self.day(0, 4)
        if current and all(each.text != current.text for each in self.model.scheduled(self.today)):
            self.send("end", self.random.choice(WAYS), File(current.text), last=last)

    def same_file(self):
        """It changes nothing, unless its wording was cancelled."""
        if self.file and self.filed in self.model.wordings:
            self.send("same file", self.random.choice(FILE_WAYS), self.file, idle=True)
        elif self.file and all(each.text != self.file.text for each in self.model.wordings):
            self.send("cancelled file", self.random.choice(FILE_WAYS), self.file)

    def file_with_a_new_amount(self):
        """Whatever has been edited since, and however old the date in the file."""
        if (
            self.file
            and self.filed in self.model.started(self.today)
            and (self.file.front_matter or date.min) <= self.today
        ):
            file = replace(self.file, text=replace(self.file.text, rate=next(self.figures)))
            current = self.model.latest(self.today)
            start = file.front_matter if (file.front_matter or date.min) >= current.start else None
            self.send(
                "new amount", self.random.choice(FILE_WAYS), file, start=start, now=not start and file.front_matter
            )

    def restore(self):
        standing = [each.text for each in [self.model.latest(self.today), *self.model.scheduled(self.today)] if each]
        if text := self.pick([each for each in self.texts if each not in standing]):
            given = self.day(0, 4) if self.chance(0.4) else None
            start = given or self.model.stated_start(text, self.today)
            last = self.model.kept_end(start or self.today)
            number = self.ways.document.revisions.filter(title=text.title, text=markdown(text), number__gt=0)[0].number
            step = f"restore {text} on {given}"
            with self.proposing(step, lambda: self.publish(text, start, last), start, last, text=text):
                self.ways.restore(number, given)

    def cancel(self):
        if wording := self.pick(self.model.scheduled(self.today)):
            with self.proposing(f"cancel {wording}", lambda: self.model.wordings.remove(wording), corrects=wording):
                self.ways.cancel(self.number_of(wording))

    def redate(self):
        if wording := self.pick(self.model.wordings):
            start = self.day(-6, 6) if self.chance(0.7) else wording.start
            last = start + timedelta(days=self.random.choice([0, 15, 40])) if self.chance(0.3) else None
            effect = self.model.redate(wording, start, last, self.today)
            with self.proposing(f"redate {wording} to {start}, {last}", effect or (lambda: None), start):
                page = self.ways.dates(self.number_of(wording), start, last)
                assert ("revisions keep their order" in page) == (not effect), page

    def withdraw(self):
        if (withdrawn := not self.model.withdrawn) and self.chance(0.5):
            return
        with self.proposing(f"withdrawn: {withdrawn}", lambda: setattr(self.model, "withdrawn", withdrawn), date.min):
            self.ways.withdraw(withdrawn)

    def pass_days(self):
        self.clock.moment += timedelta(days=self.random.choice([1, 9, 10, 10, 20]))
        self.swept = self.chance(0.6)
        self.note(f"days pass, swept: {self.swept}")
        if self.swept:
            take_effect()
            compile_now()

    def decide(self):
        if plan := self.pick(self.plans):
            self.plans.remove(plan)
            self.finish(plan)

    # Sending a wording.

    def send_dated(self, text, day, way):
        means = self.random.choice(["given", *["text"] * 2 * self.is_news(day), *["front"] * (way in FILE_WAYS)])
        file = File(replace(text, states=day) if means == "text" else text, day if means == "front" else None)
        self.send("revise", way, file, day if means == "given" else None)

    def send(self, what, way, file, given=None, *, corrects=None, start=None, last=None, idle=False, now=False):
        text, own_day = file.text, given or file.front_matter
        start = None if now else start or own_day or self.model.stated_start(text, self.today)
        choices = {name: str(day) for name, day in {"effective": given, "ends": last}.items() if day}
        # "Upload a new version". Without it, nothing links a first file to a hand-written document of another title.
        if way in FILE_WAYS and self.texts and (self.chance(0.2) or not (self.file or self.has_title(text))):
            choices["revises"] = self.ways.document.key
        meant = {"start": start, "corrects": corrects, "idle": idle}

        def answer(options):
            self.check()  # Nothing changes until the question is answered.
            picked = next((each for each in options if "revises" in each), None) or self.random.choice(options)
            self.note(f"  asked {options}, answered {picked}")
            if "effective" in picked:
                meant.update(start=date.fromisoformat(picked["effective"]), corrects=None, idle=False)
            elif "backdate" in picked:
                meant.update(start=own_day or text.states, corrects=None, idle=False)
            meant["idle"] |= "skip" in picked
            meant["last"] = last or self.model.kept_end(meant["start"] or self.today, meant["corrects"])
            return picked

        def effect():
            if not meant["idle"]:
                before = self.model.facts()
                wording = self.publish(text, meant["start"], meant["last"], meant["corrects"])
                if way in FILE_WAYS and self.model.facts() != before:
                    self.file, self.filed = file, wording

        meant["last"] = last or self.model.kept_end(start or self.today, corrects)
        step = f"{what} by {way}: {file}, {choices}"
        with self.proposing(step, effect, start, meant["last"], corrects, text) as plan:
            if way == "editor":
                page = self.ways.editor(text, given, meant["last"], corrects and self.number_of(corrects))
                if self.patient and self.chance(0.5):
                    page.press("Continue to approval" if self.folder.needs_approval else "Save as a draft")
                else:
                    plan.page = page
            elif way == "put":
                self.ways.put(text, choices)
            elif way == "upload":
                page = self.ways.upload(file, choices, answer, preview=self.patient or self.chance(0.5))
                plan.page = page if "Publish" in buttons(page) else None
            else:
                getattr(self.ways, way)(file, choices, answer)

    def publish(self, text, start, last, corrects=None):
        before = self.model.facts()
        wording = self.model.publish(text, start or self.today, last, self.today, corrects)
        if self.model.facts() != before and text not in self.texts:
            self.texts.append(text)
        return wording

    # From a plan to its publication.

    @contextmanager
    def proposing(self, step, effect, start=None, last=None, corrects=None, text=None):
        """What is done within is published at once, or leaves a preview or a change set to be decided."""
        self.note(step)
        subject = text or step.split()[0]
        for earlier in [each for each in self.plans if each.subject == subject]:
            self.plans.remove(earlier)
            self.discard(earlier)
        current, known = self.model.latest(self.today), set(self.open_sets())

        def outdated():
            if corrects:
                return corrects.start <= self.today
            return not start and (self.model.latest(self.today) is not current or (last or self.today) < self.today)

        yield (plan := Plan(subject, effect, self.edition, self.today, outdated))
        plan.change_set = next((pk for pk in self.open_sets() if pk not in known), None)
        if not (plan.page or plan.change_set):
            changed = self.apply(plan)
            assert not (changed and self.folder.needs_approval), "It should be waiting for approval."
        elif self.patient:
            self.note("  left for later")
            self.plans.append(plan)
        else:
            self.finish(plan)

    def finish(self, plan):
        """Publish a plan, by way of approval if need be, or discard it."""
        stale = plan.edition != self.edition or plan.outdated()
        if late := plan.day != self.today or stale:
            self.note(f"take up the plan of {plan.day}, edition {plan.edition}, stale: {stale}")
        if plan.page:
            known = set(self.open_sets())
            press_first(plan.page, "Publish", "Continue to approval")
            plan.change_set = plan.change_set or next((pk for pk in self.open_sets() if pk not in known), None)
        if plan.change_set in self.open_sets():
            self.check()
            if late and self.chance(0.2):
                stale = True
            else:
                self.send_on(plan.change_set)
            if plan.change_set in self.open_sets():
                assert stale, self.head.open("knowledge_changeset_detail", plan.change_set)
                self.discard(plan)
        if not stale:
            self.apply(plan)

    def discard(self, plan):
        if plan.change_set:
            self.head.open("knowledge_changeset_detail", plan.change_set).press("Discard")

    def send_on(self, pk):
        change_set = ChangeSet.objects.get(pk=pk)
        author = Desk(change_set.user) if change_set.user else None
        if change_set.state != "submitted":
            page = author.open("knowledge_changeset_detail", pk)
            press_first(page, "Publish", "Submit for approval", reason="The April revision")
        if "Approve" in buttons(page := self.head.open("knowledge_changeset_detail", pk)):
            if author and self.chance(0.2):
                page.press("Return to the author", text="Check the figure.")
                self.check()
                self.send_on(pk)
            else:
                page.press("Approve")

    def apply(self, plan):
        before = self.model.facts()
        plan.effect()
        if changed := self.model.facts() != before:
            self.edition, self.swept = self.edition + 1, True
        return changed

    # Small things.

    @property
    def today(self):
        return self.clock.today

    def day(self, first, last):
        """Tens of days away, so that days often coincide."""
        return self.today + timedelta(days=10 * self.random.randint(first, last))

    def is_news(self, day):
        return all(text.states != day for text in self.texts)

    def has_title(self, text):
        return self.ways.document.title == text.title

    def states_alone(self, wording):
        return sum(each.text.states == wording.text.states for each in self.model.wordings) == 1

    def number_of(self, wording):
        same = self.ways.document.revisions.filter(state="published", effective=wording.start)
        twins = [each for each in self.model.wordings if each.start == wording.start]
        return same.order_by("number")[twins.index(wording)].number

    def open_sets(self):
        return list(
            ChangeSet.objects.exclude(state="applied").filter(changes__basis__gte=0).values_list("pk", flat=True)
        )

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        return self.random.choice(choices) if choices else None

    def note(self, step):
        self.steps.append(f"{self.today} {step}")

    def check(self):
        if self.texts:
            self.employee.check(self.folder, self.model, self.swept, Random(len(self.steps)))
