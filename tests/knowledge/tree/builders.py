"""Content for the tree's tests, and ways to look at the tree."""

import random

from knowledge.access import Reader
from knowledge.changes.dating import Wording
from knowledge.changes.publishing import publish
from knowledge.models import Document
from knowledge.tree import browsing
from knowledge.tree.compiling import compile_now

SUBJECTS = {
    "travel": "flight hotel mileage passport itinerary railway",
    "leave": "vacation sickness parental holiday absence sabbatical",
    "security": "password encryption phishing firewall laptop badge",
    "pay": "salary overtime bonus payslip deduction pension",
}


def notes(place, count, start=0, marked=False):
    """Unordered one-section documents on four subjects. Marked ones each hold a marker word of their own."""
    wordings = []
    for number in range(start, start + count):
        subject = list(SUBJECTS)[number % len(SUBJECTS)]
        words = random.Random(number).sample(SUBJECTS[subject].split(), 4) + [marker(number)] * marked
        document = Document(key=f"{subject}-{number}", folder=place)
        wordings.append(Wording(document, f"{words[-1]} and {words[0]}", f"About {' '.join(words)}."))
    publish(None, wordings)
    return [wording.document for wording in wordings]


def marker(number):
    return "zq" + "".join(chr(97 + int(digit)) for digit in f"{number:03}")


def regulation(*chapters, changed=0):
    """A text whose chapters have these numbers of articles."""
    lines, article = ["# 就業規則"], 0
    for chapter, count in enumerate(chapters, 1):
        lines.append(f"## 第{chapter}章 章名{chapter}")
        for article in range(article + 1, article + count + 1):  # noqa: B020
            lines += [
                f"### 第{article}条 条名{article}",
                f"第{article}の規定を{'改める' if article == changed else '定める'}。",
            ]
    return "\n\n".join(lines)


def entries(user, as_of=None):
    """Every entry that the user can browse to, with its depth, from the top down."""
    reader = Reader.of(user, as_of)

    roots = level = browsing.roots(reader)
    below = {}
    while ids := [entry.id for entry in level if not entry.is_leaf]:
        below |= browsing.children(reader, ids)
        level = [child for id in ids for child in below[id]]

    def walk(level, depth):
        for entry in level:
            yield depth, entry
            yield from walk(below.get(entry.id, ()), depth + 1)

    return list(walk(roots, 0))


def outline(user, as_of=None):
    return [" " * depth + entry.label for depth, entry in entries(user, as_of)]


def entry(user, label):
    return next(entry for _, entry in entries(user) if entry.label == label)


def shown(user):
    """All the text that the user can get from the tree and from cards' words, without keys."""
    words = Reader.of(user).past_sections().order_by("key", "pk").values_list("words", flat=True)
    return "\n".join([*(f"{depth} {e.kind} {e.label}|{e.guide}|{e.about}" for depth, e in entries(user)), *words])


def calls():
    return compile_now().calls
