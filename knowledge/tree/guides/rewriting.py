"""Bringing stale nodes' guides up to date: read, ask the model with no lock held, then store what is still true."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pgbulk
from django.conf import settings
from django.db.models import F

from knowledge import claude, pricing
from knowledge.models import Section
from knowledge.models.folders import with_setting
from knowledge.models.tree import GROUPS, Compile, Kind, Node
from knowledge.transactions import write_transaction
from knowledge.tree.extracts import describe
from knowledge.tree.guides.writer import Child, GuideInput, Writer, Written
from knowledge.tree.nodes.staleness import children_of, set_words, still_current


def rewrite(versions: Mapping[int, int], writer: Writer) -> None:
    """Rewrite those of the nodes that are still at these versions. Their children must be done."""
    nodes = [node for node in Node.objects.filter(pk__any=versions) if node.version == versions[node.pk]]
    children = children_of(node.pk for node in nodes)
    for node in nodes:
        describe(node, children[node.pk])
    results = writer.write(_inputs_to_send(nodes, children))
    with write_transaction(None, changes_content=True):
        _record_usage(nodes, results)
        _store(still_current(nodes), children, results)


def _inputs_to_send(nodes: Sequence[Node], children: Mapping[int, list[Node]]) -> dict[int, GuideInput]:
    """The input of each node that needs the model. The others' guides are set here."""
    excluded = with_setting("search_only", {node.folder_id for node in nodes})
    guided = {node.pk for node in nodes if node.folder_id not in excluded and (claude.configured() or node.input_hash)}
    leaves = [child.section_id for key in guided for child in children[key] if child.section_id]
    texts = dict(Section.objects.filter(pk__any=leaves).values_list("pk", "paragraphs"))
    to_send = {}
    for node in nodes:
        below, node.fault = children[node.pk], ""
        source = _input(node, below, texts) if node.pk in guided else None
        has_cards = all(child.card for child in below if child.kind != Kind.FOLDER)
        if source and len(below) < 2 and not any(child.section_id for child in below):
            node.guide, node.input_hash = "".join(child.guide for child in below), source.hash  # Nothing to add.
        elif source and source.hash == node.input_hash and has_cards:
            pass  # Its input has not changed.
        elif source and claude.configured():
            to_send[node.pk] = source
        else:
            node.guide = node.input_hash = ""
    return to_send


def _input(node: Node, children: Sequence[Node], texts: Mapping[int, list[str]]) -> GuideInput:
    # Nothing from above the node goes in: a subfolder's readers may not be its parent's.
    # Nor does any extract, which may quote a search-only folder further down.
    return GuideInput(
        "" if node.kind in GROUPS else node.label,
        [
            Child(child.label, text="\n".join(texts[child.section_id]))
            if child.section_id
            else Child(child.display_label or child.label, summary=child.guide)
            for child in children
        ],
    )


def _store(nodes: Sequence[Node], children: Mapping[int, list[Node]], results: Mapping[int, Written]) -> None:
    with_cards, words = [], {}
    for node in nodes:
        below, node.stale = children[node.pk], False
        if node.kind == Kind.FOLDER and [(child.kind, child.pin) for child in below] == [(Kind.FOLDER, "")]:
            [only] = below
            node.display_label, node.extract = f"{node.label} / {only.display_label or only.label}", only.extract
            Node.objects.filter(pk=only.pk).update(folded=True)
        if not (written := results.get(node.pk)):
            continue
        node.guide, node.fault = written.guide, written.fault
        node.input_hash = "" if written.fault else written.input_hash
        if node.kind in GROUPS and written.label:
            node.display_label = written.label
        for index, card in written.cards.items():
            # A card draws on the siblings, which a subfolder's readers may not be allowed to read.
            if (child := below[index]).kind != Kind.FOLDER:
                child.card, words[child.pk] = card.line, card.words
                with_cards.append(child)
    pgbulk.update(Node, nodes, ["label", "extract", "display_label", "guide", "input_hash", "fault", "stale"])
    pgbulk.update(Node, with_cards, ["card"])
    # A leaf whose text is the same may have passed to a new revision's section in the meantime.
    leaves = Node.objects.filter(pk__any=words).values_list("pk", "section")
    set_words({section: words[key] for key, section in leaves if section})


def _record_usage(nodes: Sequence[Node], results: Mapping[int, Written]) -> None:
    usages, price = defaultdict(list), pricing.price_of(settings.COMPILE_MODEL)
    for node in nodes:
        for usage in results[node.pk].usages if node.pk in results else ():
            usages[node.folder_id].append(usage)
    for folder, used in usages.items():
        Compile.objects.filter(folder=folder).update(
            calls=F("calls") + len(used),
            input_tokens=F("input_tokens") + sum(usage.input_tokens for usage in used),
            output_tokens=F("output_tokens") + sum(usage.output_tokens for usage in used),
            cost=F("cost") + sum(pricing.cost(price, usage) for usage in used),
        )
