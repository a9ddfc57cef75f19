"""Two departments whose regulations depend on each other, and their April revision."""

from datetime import date

from django.utils import timezone

from agent.models import Origin
from agent.walk import asking, erasing
from knowledge.access import Reader
from knowledge.actions.documents import take_effect
from knowledge.changes import announcing, approval, planning, redirects
from knowledge.changes.dating import Wording
from knowledge.models import Document, Revision
from knowledge.references import resolving, reviewing
from tests.company import folder, person, write

YEAR = timezone.localdate().year + 1
PAST, APRIL, OCTOBER = date(2020, 4, 1), date(YEAR, 4, 1), date(YEAR, 10, 1)
PURPOSE, HOLIDAY = ("目的", "この規程は社員の処遇を定める。"), ("休日", "法定休日は日曜日とする。")
REMOTE, TRIPS = ("在宅勤務", "在宅勤務は週2日まで認める。"), ("出張", "出張は所属長が命じる。")
PERSONAL = ("振込先", "山田太郎 普通1234567")


def regulation(title, *articles):
    numbered = enumerate([PURPOSE, *articles], 1)
    return f"# {title}\n\n" + "".join(f"## 第{n}条（{caption}）\n\n{text}\n\n" for n, (caption, text) in numbered)


def travel(yen, *more):
    return regulation(
        "旅費規程", ("宿泊費", f"宿泊費は1泊{yen}円を上限とする。"), ("日当", "日当は1日2,500円とする。"), *more
    )


def pay(article, rate=35):
    return regulation(
        "給与規程", ("休日手当", f"就業規則第{article}条の法定休日の勤務には、{rate}%の割増賃金を支払う。")
    )


def faq(yen):
    return f"# 出張FAQ\n\n宿泊費は{yen}円までです。\n"


WORK, RENUMBERED = regulation("就業規則", HOLIDAY, TRIPS), regulation("就業規則", REMOTE, HOLIDAY, TRIPS)
SIDE_JOBS = regulation("副業規程", ("制限", "副業は、就業規則第3条の休日には行わない。"))


def revision(key, number=2):
    return Revision.objects.get(document__key=key, number=number)


class Office:
    """The clerk edits 就業規則 and 旅費規程. The payer edits 給与規程 and the FAQ, which depend on them."""

    def __init__(self, monkeypatch):
        self.monkeypatch = monkeypatch
        self.personnel = folder("人事", readers=["Staff"], editors=["Clerks"], managers=["Heads"])
        self.payroll = folder("給与", readers=["Staff"], editors=["Payers"], managers=["Heads"])
        self.work = write(self.personnel, "work", WORK, effective=PAST)
        self.travel = write(self.personnel, "travel", travel("9,000"), effective=PAST)
        self.pay = write(self.payroll, "pay", pay(2), effective=PAST)
        write(self.payroll, "faq", faq("9,000"), effective=PAST)
        self.employee, self.root = person("employee", "Staff"), person("root", is_staff=True, is_superuser=True)
        self.clerk, self.payer, self.head = (
            person(name, "Staff", name.title() + "s", is_staff=True) for name in ("clerk", "payer", "head")
        )

    def revise_for_april(self):
        """A new 第2条 with its correction in 給与規程, a new regulation, and a higher hotel limit, all announced."""
        change_set, new = planning.start(self.clerk, "春の改定"), Document(key="side-jobs", folder=self.personnel)
        texts = (
            (self.work, "就業規則", RENUMBERED),
            (self.travel, "旅費規程", travel("12,000")),
            (new, "副業規程", SIDE_JOBS),
        )
        planning.add_wordings(self.clerk, change_set, [Wording(*each, APRIL) for each in texts])
        wrong = {each.revision.pk for each in redirects.redirected(self.clerk, change_set)}
        redirects.correct(self.clerk, change_set, wrong)
        approval.approve(self.head, approval.send(self.clerk, change_set))
        announcing.announce(self.head, list(change_set.revisions.values_list("pk", flat=True)), "春の改定です")

    def go_to(self, day):
        def localdate(moment=None):
            return timezone.localtime(moment).date() if moment else day

        self.monkeypatch.setattr("django.utils.timezone.localdate", localdate)
        take_effect()

    def ask(self, question):
        return asking.ask(self.employee, question, origin=Origin.PORTAL)

    def targets(self, key):
        reader = Reader.of(self.employee)
        found = resolving.links_of(reader, reader.sections().filter(revision__document__key=key))
        return [link.section.label for links in found.values() for link in links if not link.incoming]

    def to_review(self, key):
        return [item.kind for item in reviewing.items_for(self.root) if item.document.key == key]

    def erase(self, document, number):
        erasing.erase(self.root, document.pk, "個人情報", [number])
