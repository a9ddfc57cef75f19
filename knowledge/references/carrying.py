"""Handing a reference on from one wording to the next, so that it keeps the time at which it was written."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import F, Q
from rapidfuzz import fuzz

from knowledge.models import Revision
from knowledge.models.documents import State
from knowledge.models.references import Mention

OWN = "@r"  # With a revision's key, the name under which that wording refers to its own articles.
ALIKE = 60  # Of 100. In a paragraph that is less like the old one, the same number is a new reference.


def carry(found: dict[Revision, list[Mention]]) -> None:
    """Give each of these unsaved mentions what its counterpart in the wording before remembers."""
    before = _wordings_before([revision for revision in found if found[revision]])
    known = defaultdict(list, {revision.pk: mentions for revision, mentions in found.items()})
    stored = Mention.objects.filter(section__revision__any=set(before.values()) - known.keys(), key=F("keys__0"))
    for mention in stored.select_related("section").defer("section__terms").order_by("pk"):
        known[mention.section.revision_id].append(mention)
    for revision, previous in before.items():
        old = _by_target(known[previous])
        for target, mentions in _by_target(known[revision]).items():
            for mention, counterpart in _pairs(mentions, old[target]):
                written, keys = counterpart.written_id or previous, counterpart.written_keys or counterpart.keys
                if _words(mention) == _words(counterpart):
                    mention.written_id, mention.written_keys = written, None if keys == mention.keys else keys
                    mention.former_id, mention.former_keys = counterpart.former_id, counterpart.former_keys
                    mention.confirmed = counterpart.confirmed
                elif not (keys[0].startswith(OWN) or counterpart.confirmed):
                    mention.former_id, mention.former_keys = written, keys


def _wordings_before(revisions: list[Revision]) -> dict[int, int]:
    """The key of the wording that each one restores, or else follows or corrects, earliest first."""
    sets = {revision.change_set_id for revision in revisions if revision.change_set_id}
    others = Revision.objects.filter(document__any={revision.document_id for revision in revisions})
    others = others.filter(~Q(state=State.DRAFT) | Q(change_set__any=sets)).order_by("effective", "pk")
    wanted, before, last = {revision.pk for revision in revisions}, {}, dict[int, int]()
    same: dict[tuple[int, str], int] = {}
    for pk, document, state, digest in others.values_list("pk", "document", "state", "digest"):
        if pk in wanted and document in last:
            before[pk] = same.get((document, digest), last[document])
        same[document, digest] = pk
        if state in (State.PUBLISHED, State.DRAFT):
            last[document] = pk
    return before


def _by_target(mentions: list[Mention]) -> dict[tuple[str, str], list[Mention]]:
    """The references that give a number, by their section and the regulation that they name."""
    groups = defaultdict(list)
    for mention in mentions:
        name, _, place = mention.keys[-1].partition("#")
        if place:
            groups[mention.section.key, OWN if name.startswith(OWN) else name].append(mention)
    return groups


def _pairs(new: list[Mention], old: list[Mention]) -> Iterator[tuple[Mention, Mention]]:
    # When 第32条及び第33条 becomes 第33条及び第34条, the two 第33条 are not the same reference.
    if len(new) == len(old) and sorted(map(_words, new)) != sorted(map(_words, old)):
        in_order = list(zip(new, old, strict=True))
        if all(_likeness(*pair) >= ALIKE for pair in in_order):
            yield from in_order
            return
    same = defaultdict(list)
    for mention in old:
        same[_words(mention)].append(mention)
    for mention in new:
        candidates = sorted(same[_words(mention)], key=lambda each: abs(each.paragraph - mention.paragraph))[:10]
        if candidates and _likeness(mention, best := max(candidates, key=lambda old: _likeness(mention, old))) >= ALIKE:
            yield mention, best


def _words(mention: Mention) -> tuple[str, ...]:
    """What it says, however its numbers are spelt. 前条 says the same wherever its article has moved to."""
    return (str(mention.take),) if mention.take else tuple(sorted({key.partition("#")[2] for key in mention.keys}))


def _likeness(new: Mention, old: Mention) -> float:
    first, second = (_surroundings(mention) for mention in (new, old))
    return fuzz.partial_ratio(first, second) if first and second else 100


def _surroundings(mention: Mention) -> str:
    before, _, after = mention.section.paragraphs[mention.paragraph].partition(mention.text)
    return str(before[-100:] + after[:100]).strip()
