"""Comparing all that a reader is shown with the model."""

import re
from datetime import date, timedelta

from knowledge.access import Reader
from knowledge.models import Document
from knowledge.models.tree import Node
from knowledge.search import search
from knowledge.tree import browsing
from tests.knowledge.changes.lifecycle_ways import api_client, markdown
from tests.portal.admin.desk import Desk

DAY = timedelta(days=1)


def figures(*texts):
    return {int(figure) for text in texts for figure in re.findall(r"(?<!\d)7\d{5}(?!\d)", text)}


def figures_of(*texts):
    return {figure for text in texts if text for figure in (text.rate, text.cap)}


class Employee:
    def __init__(self, user, clock):
        self.user, self.clock, self.desk, self.api = user, clock, Desk(user), api_client(user)

    def check(self, folder, model, swept, random):
        today, documents = self.clock.today, list(Document.objects.filter(folder=folder))
        assert len(documents) == 1, "A regulation is one document."
        [document] = documents
        edges = [day for each in model.wordings for day in (each.start, each.last and each.last + DAY) if day]
        days = sorted({today, *edges, *(day - DAY for day in edges)})
        closely = {today, random.choice(days)}
        for day in days:
            with self.clock.visiting(max(day, today)):
                self.check_day(document, model, day, day in closely)
        with self.clock.visiting(random.choice([today, max(days)])):
            self.check_pages(document, model)
        self.check_tree(document, model.in_force(today), swept)
        assert not model.wordings or document.title in {each.text.title for each in model.wordings}

    def check_day(self, document, model, day, closely):
        reader, text = Reader.of(self.user, day), model.in_force(day)
        history = reader.history().filter(document=document).order_by("effective", "number")
        in_force = reader.revisions().filter(document=document).values_list("title", "text")
        assert list(in_force) == ([(text.title, markdown(text))] if text else []), f"In force on {day}"
        assert [each.text for each in history] == [*map(markdown, model.history(day))], f"History on {day}"
        if closely:
            hits = [hit.section for hit in search(reader, "日当 宿泊費 allowance lodging", 50)]
            found = [each for hit in hits if hit.revision.document == document for each in hit.paragraphs]
            assert figures(*found) == figures_of(text), f"Search on {day}"
            reply = self.api.get(f"/api/documents/{document.key}", {"as_of": day}).json()
            assert reply.get("text") == (text and markdown(text)), f"API on {day}"

    def check_pages(self, document, model):
        history = model.history(self.clock.today)
        page, changes = (self.desk.get(f"/{name}/{document.key}") for name in ("documents", "changes"))
        assert figures(page.text) == figures_of(*history[-1:]), "The document's page"
        if len(history) > 1:
            in_force = bool(model.in_force(self.clock.today))
            assert ("In force" in page.all("//nav//span")) == in_force, "The badge in the list of wordings"
            old, new = figures_of(history[-2]), figures_of(history[-1])
            shown = [figures(*changes.all(f"//td[{column}]/div")) for column in (1, 2)]
            assert shown == [old - new, new - old], "Old and new wording"
        else:
            assert changes.status == 404, "There is no old wording."

    def check_tree(self, document, text, swept):
        """Until the sweep, the tree may lack a wording that started overnight. It never tells of another."""
        reader = Reader.of(self.user)
        root = Node.objects.get(kind="folder", folder=document.folder_id).handle
        listed = browsing.children(reader, [root, document.key])
        entries = [entry for each in listed.values() for entry in each]
        assert figures(*(entry.guide + entry.about for entry in entries)) <= figures_of(text), "Guides"
        assert {entry.label for entry in listed[root]} <= {text and text.title}, "The folder's listing"
        if swept:
            leaves = Node.objects.filter(document=document).exclude(section=None)
            told = [each for paragraphs in leaves.values_list("section__paragraphs", flat=True) for each in paragraphs]
            assert (figures(*told), len(listed[root])) == (figures_of(text), bool(text)), "The tree"
            assert (document.due or date.max) > self.clock.today
