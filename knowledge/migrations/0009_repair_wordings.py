"""Repair what the first release stored wrongly, where the right state is certain.

It ignored the day that a text states, and kept the comments and struck words that came through the API.
"""

import re
from collections import defaultdict
from datetime import date
from hashlib import sha256
from itertools import groupby, pairwise

import pgbulk
from django.db import migrations
from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

from knowledge.errors import Refused
from knowledge.parsing.effective_dates import stated_date, without_dates
from knowledge.parsing.formats.markdown import clean
from knowledge.parsing.section_ids import section_keys
from knowledge.parsing.splitting import split
from knowledge.search.keyword.index import encode
from knowledge.tree.extracts import describe

BATCH = 1000
NOT_FOR_READERS = re.compile(r"<!--|\{%-?\s*comment|~~|<(?:del|s|strike)\b", re.IGNORECASE)


def repair(apps, schema_editor):
    Document, Revision, ReviewItem, Node, ContentVersion = (
        apps.get_model("knowledge", name) for name in ("Document", "Revision", "ReviewItem", "Node", "ContentVersion")
    )
    today, given, outdated = timezone.localdate(), given_days(apps), {}
    keys = list(Document.objects.order_by("pk").values_list("pk", flat=True))
    for first in range(0, len(keys), BATCH):
        documents = Document.objects.in_bulk(keys[first : first + BATCH])
        revisions = list(Revision.objects.filter(document__in=documents).order_by("document", "number"))
        tops = Node.objects.filter(kind="document", document__in=documents)
        in_tree, items = dict(tops.values_list("document", "revision")), []
        for pk, group in groupby(revisions, lambda revision: revision.document_id):
            document, history = documents[pk], list(group)
            cleaned = [each.pk for each in history if not each.source_id and clean_up(apps, document, each)]
            for kind, cause in correct_dates(history, given[document.key], today):
                items.append(ReviewItem(kind=kind, document=document, cause=cause))
            current = settle(document, history, today)
            readable = [each.pk for each in published(history) if each.effective <= today and each.pk not in cleaned]
            if pk in in_tree and in_tree[pk] not in readable:
                document.due, outdated[pk] = today, current.title if current else ""
                if in_tree[pk] in cleaned:  # The sweep passes over a document whose node has the right revision.
                    tops.filter(document=pk).update(revision=None)
        pgbulk.update(Revision, revisions, ["state", "effective", "until", "dated_by"], ignore_unchanged=True)
        pgbulk.update(Document, list(documents.values()), ["title", "due"], ignore_unchanged=True)
        ReviewItem.objects.bulk_create(items)
    erase_guides(apps, outdated)
    ContentVersion.objects.update(version=F("version") + 1)


def given_days(apps):
    """By document ID, the days that uploaders chose. Such a day stands, even if it was that of the upload."""
    given, outcomes = defaultdict(set), apps.get_model("knowledge", "Outcome").objects
    dated = outcomes.filter(upload__choices__has_key="effective", upload__preview=False)
    for day, report in dated.values_list("upload__choices__effective", "report").iterator():
        for document in report["documents"]:
            given[document["id"]].add(date.fromisoformat(day))
    return given


def published(history):
    return sorted((each for each in history if each.state == "published"), key=lambda r: (r.effective, r.number))


def correct_dates(history, given, today):
    """Move wordings to the days that they state. Gives a kind of review item and its cause, where one is due."""
    days = {each.effective for each in published(history)}
    # The step before this one called off wordings whose correction had been cancelled.
    called_off = {each.effective: each for each in history if each.state == "superseded" and each.effective not in days}
    yield from (("redated", each) for each in called_off.values())

    for each in history:
        each.stated = stated_date(each.text) if each.state == "published" else None
        each.states = each.stated and [each.stated.day, *each.stated.others]
    # A run is a wording with the edits that were made to it afterwards, which repeat its day.
    runs = [list(run) for _days, run in groupby(published(history), lambda each: each.states)]
    for run in runs:
        head, days = run[0], run[0].states
        undated = head.effective == timezone.localdate(head.created) and head.effective not in given
        # Where only some articles have yet to start, nobody can tell from which day the file should answer.
        doubtful = days and today < max(days) and (min(days) <= today or days[0] in days[1:])
        head.right_day = max(days) if undated and days and not doubtful else None
        if head.right_day and head.right_day > today:
            head.right_day = min(days)

    for before, (head, *_edits) in pairwise([[], *runs]):
        if head.right_day and (before[-1].effective if before else date.min) < head.right_day < head.effective:
            head.effective = head.right_day
    later = []
    for run in reversed(runs):
        if (day := run[0].right_day) and day > run[0].effective:
            if not any(each.effective <= min(day, today) for each in later):
                postpone(run, later, day)
                if day > today and run[-1].state == "published":
                    yield "redated", run[-1]
            elif day > today and not any(each.states == run[0].states for each in later):
                yield "hidden", run[-1]  # Somebody has taken it out of force, until its day or for good.
        later += published(run)
    for each in published(history):
        if each.states and each.effective in each.states:
            each.dated_by = each.stated.quote


def postpone(run, later, day):
    for each in run:
        each.effective = max(each.effective, day)
    same_day = sorted((each for each in [*run, *later] if each.effective == day), key=lambda each: each.number)
    for each in same_day[:-1]:
        each.state = "superseded"
    # It must not come back to undo what was imported in its place, with an earlier day or with only another day.
    last = same_day[-1]
    for each in published(later):
        if each.number > last.number and (each.effective < day or without_dates(each.text) == without_dates(last.text)):
            last.state = "superseded"


def settle(document, history, today):
    """Work out the days in force, and the title in admin's list. Returns the wording in force."""
    wordings = published(history)
    for each in history:
        each.until = each.effective
    for each, following in pairwise([*wordings, None]):
        each.until = following.effective if following else date.max
    document.title = wordings[-1].title if wordings else document.title
    if not document.due or document.due > today:
        document.due = next((each.effective for each in wordings if each.effective > today), None)
    return next((each for each in wordings if each.effective <= today < each.until), None)


def clean_up(apps, document, revision):
    """Take out what the editor would have taken out. Returns whether there was any."""
    try:
        text, left_out = clean(revision.text) if NOT_FOR_READERS.search(revision.text) else ("", [])
    except Refused:  # A comment is never closed, so there is no telling where the wording goes on.
        return False
    if not (left_out and text.strip()):
        return False
    revision.text, revision.digest = text, sha256(f"{revision.title}\n{text}".encode()).hexdigest()
    revision.save(update_fields=["text", "digest"])
    Section, Node = apps.get_model("knowledge", "Section"), apps.get_model("knowledge", "Node")
    old = {section.key: section for section in revision.sections.order_by("position")}
    used = set(Section.objects.filter(revision__document=document).values_list("key", flat=True))
    parts = split(text, revision.title)
    keys = section_keys(document.key, parts, list(old.values()), used - old.keys())
    for position, (part, key) in enumerate(zip(parts, keys, strict=True)):
        section = old.pop(key, None) or Section(revision=revision, key=key)
        vars(section).update(vars(part), position=position, words="")
        section.terms = encode(revision.title, part.trail, part.label, part.paragraphs)
        section.save()
        for mention in section.mentions.all():
            if found := [n for n, paragraph in enumerate(part.paragraphs) if mention.text in paragraph]:
                mention.paragraph = max((n for n in found if n <= mention.paragraph), default=found[0])
                mention.save()
            else:
                mention.delete()
    leaves = Node.objects.filter(section__in=old.values())
    leaves.filter(kind="section").delete()
    leaves.update(section=None)
    Section.objects.filter(pk__in=[section.pk for section in old.values()]).delete()
    return True


def erase_guides(apps, titles):
    """These documents' nodes, and those above, tell of words that readers must not get. The next sweep rebuilds them.

    `titles` has the title in force of each, if there is one.
    """
    Node, Section, Compile = (apps.get_model("knowledge", name) for name in ("Node", "Section", "Compile"))
    inside = Node.objects.filter(document__in=titles)
    label = Section.objects.filter(pk=OuterRef("section")).values("label")
    inside.update(label="", extract="", keywords="", content_hash="", stale=False)
    inside.exclude(section=None).update(label=Subquery(label))
    level, above = list(inside.filter(kind="document")), {}
    for top in level:
        top.label = titles[top.document_id]
    pgbulk.update(Node, level, ["label"])
    while level := list(Node.objects.filter(pk__in={node.parent_id for node in level} - above.keys() - {None})):
        above |= {node.pk: node for node in level}

    erased, folders = (
        Node.objects.filter(Q(document__in=titles) | Q(pk__in=above)),
        {n.folder_id for n in above.values()},
    )
    erased.update(display_label="", guide="", input_hash="", version=F("version") + 1)
    erased.exclude(pin="").update(pin="withheld")
    # A pin outlives regrouping, so a group that has changed since it was pinned may once have held the document.
    Node.objects.filter(folder__in=folders, kind__in=("topic", "run"), document=None, pin="changed").update(
        pin="withheld"
    )
    Compile.objects.filter(folder__in=folders).update(needs_regroup=True)

    # A card is written with its siblings in view, and its everyday words are in the keyword index.
    carded = Node.objects.filter(Q(document__in=titles) | Q(parent__in=above)).exclude(card="")
    sections = Section.objects.filter(pk__in=carded.values("section")).exclude(words="")
    sections = list(sections.annotate(title=F("revision__title")).defer("terms"))
    for section in sections:
        section.words, section.terms = "", encode(section.title, section.trail, section.label, section.paragraphs)
    pgbulk.update(Section, sections, ["words", "terms"])
    carded.update(card="")

    children = defaultdict(list)
    for child in Node.objects.filter(parent__in=above).defer("keywords"):
        children[child.parent_id].append(child)

    def described(node):
        if node.pk in above:
            node, below = above[node.pk], [child for child in map(described, children[node.pk]) if child.label]
            node.label = node.label if node.kind == "folder" else ""
            describe(node, sorted(below, key=lambda child: child.sort_key))
        return node

    for root in (node for node in above.values() if not node.parent_id):
        described(root)
    pgbulk.update(Node, list(above.values()), ["label", "extract"])


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0008_confirmed_day")]
    operations = [migrations.RunPython(repair)]
