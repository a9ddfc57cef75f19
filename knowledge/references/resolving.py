"""Following cross-references in both directions.

Mentions and anchors are matched only when someone reads, and only among what that reader may read, so a forbidden
target is exactly a missing one. Every question comes here, so candidates are plain rows, not models.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from django.db.models import Q

from knowledge import section_cache
from knowledge.access import Reader
from knowledge.models import Section
from knowledge.models.references import Anchor, Mention
from knowledge.references.meanings import LIMIT, Resolver, Row

resolver_of = lru_cache(maxsize=8)(Resolver.of)  # Kept until the next write, since a chapter has hundreds of anchors.


@dataclass(frozen=True)
class Link:
    section: Section  # The other end. Threads share it: do not change it.
    incoming: bool
    exception: bool
    text: str  # The words of the reference, as they stand in the referring section.
    paragraph: int  # An index into the referring section's paragraphs.


def links_of(
    reader: Reader, sections: Iterable[Section], most_out: int = LIMIT, most_in: int = LIMIT
) -> dict[int, list[Link]]:
    """For each section's pk, what it refers to and what refers to it: exceptions first, then outgoing links."""
    ids = {section.pk: section.key for section in sections}
    links: dict[int, list[Link]] = {pk: [] for pk in ids}
    # A reference may know a section by any number that it has had. Exceptions come first, so they are the ones kept.
    keys = set(Anchor.objects.filter(section__key__in=ids.values()).values_list("key", flat=True))
    around = Mention.objects.filter(Q(section__any=ids) | Q(key__in=keys)).order_by("-exception", "pk")
    found = (resolver := resolver_of(reader)).mentions(around)
    ends: dict[tuple[int, int, bool], Row] = {}
    referring: dict[str, set[int]] = defaultdict(set)
    for mention, meaning in zip(found, resolver.resolve(found), strict=True):
        reached = meaning.targets.keys() & ids.keys()
        if mention.section in ids:
            for target in islice(meaning.targets, most_out):
                ends.setdefault((mention.section, target, False), mention)
        elif reached and len(referring[mention.key]) < most_in:
            referring[mention.key].add(mention.section)
        if mention.section in ids or mention.section in referring[mention.key]:
            for target in reached:
                ends.setdefault((target, mention.section, True), mention)
    others = section_cache.sections(reader, (other for pk, other, _ in ends if other != pk))
    for (pk, other, incoming), mention in ends.items():
        if other != pk and other in others:
            links[pk].append(Link(others[other], incoming, mention.exception, mention.text, mention.paragraph))
    return {pk: sorted(each, key=lambda link: (not link.exception, link.incoming)) for pk, each in links.items()}


def referrers(reader: Reader, sections: Iterable[Section]) -> dict[int, list[Link]]:
    """Everything that refers to each section, for someone who is about to change it."""
    return links_of(reader, sections, most_out=0, most_in=10_000)
