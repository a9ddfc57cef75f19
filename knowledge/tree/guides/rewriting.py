"""Bringing stale nodes' guides up to date: read, ask the model with no lock held, then store what is still true."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pgbulk
from django.conf import settings
from django.db.models import F

from knowledge import claude, pricing
from knowledge.models import Section
from knowledge.models.folders import search_only
from knowledge.models.tree import GROUPS, Compile, Kind, Node
from knowledge.transactions import write_transaction
from knowledge.tree.extracts import describe
from knowledge.tree.guides.writer import Brief, Child, Writer, Written
from knowledge.tree.nodes.staleness import children_of, set_words


@dataclass
class Job:
    node: Node
    children: list[Node]
    brief: Brief | None = None  # If the model is to be asked.
    written: Written | None = None


def rewrite(versions: Mapping[int, int], writer: Writer) -> None:
    """Rewrite those of the nodes that are still at these versions. Their children must be done."""
    nodes = [node for node in Node.objects.filter(pk__any=versions) if node.version == versions[node.pk]]
    children = children_of(node.pk for node in nodes)
    jobs = [Job(node, children[node.pk]) for node in nodes]
    for job in jobs:
        describe(job.node, job.children)
    _give_briefs(jobs)
    asking = [job for job in jobs if job.brief]
    for job, written in zip(asking, writer.write([job.brief for job in jobs if job.brief]), strict=True):
        job.written = written
    with write_transaction(None, changes_content=True):
        current = dict(Node.objects.filter(pk__any=versions).values_list("pk", "version"))
        _account(jobs)
        _store([job for job in jobs if current.get(job.node.pk) == job.node.version])


def _give_briefs(jobs: Sequence[Job]) -> None:
    """Decide which nodes need the model, and finish the others."""
    unwritten = search_only({job.node.folder_id for job in jobs})
    wanted = [
        job for job in jobs if job.node.folder_id not in unwritten and (claude.configured() or job.node.input_hash)
    ]
    leaves = [child.section_id for job in wanted for child in job.children if child.section_id]
    texts = dict(Section.objects.filter(pk__any=leaves).values_list("pk", "paragraphs"))
    briefs = {job.node.pk: _brief(job, texts) for job in wanted}
    for job in jobs:
        node, brief = job.node, briefs.get(job.node.pk)
        carded = all(child.card for child in job.children if child.kind != Kind.FOLDER)
        node.fault = ""
        if brief and len(job.children) < 2 and not any(child.section_id for child in job.children):
            node.guide, node.input_hash = (
                "".join(child.guide for child in job.children),
                brief.input_hash,
            )  # Nothing to add.
        elif brief and brief.input_hash == node.input_hash and carded:
            pass  # Its input is what it was.
        elif brief and claude.configured():
            job.brief = brief
        else:
            node.guide = node.input_hash = ""


def _brief(job: Job, texts: Mapping[int, list[str]]) -> Brief:
    # Nothing from above the node goes in: a subfolder's readers may not be its parent's.
    # Nor does any extract, which may quote a search-only folder further down.
    return Brief(
        "" if job.node.kind in GROUPS else job.node.label,
        [
            Child(child.label, text="\n".join(texts[child.section_id]))
            if child.section_id
            else Child(child.display_label or child.label, summary=child.guide)
            for child in job.children
        ],
    )


def _store(jobs: Sequence[Job]) -> None:
    carded, words = [], {}
    for job in jobs:
        node, written = job.node, job.written
        node.stale = False
        if node.kind == Kind.FOLDER and [(child.kind, child.pin) for child in job.children] == [(Kind.FOLDER, "")]:
            [only] = job.children
            node.display_label, node.extract = f"{node.label} / {only.display_label or only.label}", only.extract
            Node.objects.filter(pk=only.pk).update(folded=True)
        if not (job.brief and written):
            continue
        node.guide, node.fault, node.input_hash = (
            written.guide,
            written.fault,
            "" if written.fault else job.brief.input_hash,
        )
        if node.kind in GROUPS and written.label:
            node.display_label = written.label
        for index, card in written.cards.items():
            # A card draws on the siblings, which a subfolder's readers may not be allowed to read.
            if (child := job.children[index]).kind != Kind.FOLDER:
                child.card, words[child.pk] = card.line, card.words
                carded.append(child)
    columns = ["label", "extract", "display_label", "guide", "input_hash", "fault", "stale"]
    pgbulk.update(Node, [job.node for job in jobs], columns)
    pgbulk.update(Node, carded, ["card"])
    # A leaf whose text is the same may have passed to a new revision's section in the meantime.
    leaves = Node.objects.filter(pk__any=words).values_list("pk", "section")
    set_words({section: words[key] for key, section in leaves if section})


def _account(jobs: Sequence[Job]) -> None:
    usages, price = defaultdict(list), pricing.price_of(settings.COMPILE_MODEL)
    for job in jobs:
        for usage in job.written.usages if job.written else ():
            usages[job.node.folder_id].append(usage)
    for folder, used in usages.items():
        Compile.objects.filter(folder=folder).update(
            calls=F("calls") + len(used),
            input_tokens=F("input_tokens") + sum(usage.input_tokens for usage in used),
            output_tokens=F("output_tokens") + sum(usage.output_tokens for usage in used),
            cost=F("cost") + sum(pricing.cost(price, usage) for usage in used),
        )
