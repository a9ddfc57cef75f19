"""Following cross-references in both directions.

Mentions and anchors are matched only when someone reads, and only among what that reader may read, so a forbidden
target is exactly a missing one. Every question comes here, so candidates are plain rows, not models.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, islice
from typing import Any, TypeAlias

from django.db.models import F, Q, QuerySet

from knowledge import section_cache
from knowledge.access import Reader
from knowledge.models import Folder, Section
from knowledge.models.references import Anchor, Mention
from knowledge.parsing.numbering import ordinal

LIMIT = 12  # Sections linked from one mention of a chapter or range, and mentions followed back to one address.


@dataclass(frozen=True)
class Link:
    section: Section  # The other end. Threads share it: do not change it.
    incoming: bool
    exception: bool
    text: str  # The words of the reference, as they stand in the referring section.
    paragraph: int  # An index into the referring section's paragraphs.


_Row: TypeAlias = Any  # A named tuple of an anchor's or a mention's columns, and its section's folder.


def links_of(
    reader: Reader, sections: Iterable[Section], most_out: int = LIMIT, most_in: int = LIMIT
) -> dict[int, list[Link]]:
    """For each section's pk, what it refers to and what refers to it: exceptions first, then outgoing links."""
    links: dict[int, list[Link]] = {section.pk: [] for section in sections}
    found = _mentions_around(reader, links.keys(), most_in)
    ends: dict[tuple[int, int, bool], _Row] = {}
    for mention, targets in zip(found, _resolver(reader).resolve(found), strict=True):
        if mention.section in links:
            for target in islice(targets, most_out):
                ends.setdefault((mention.section, target, False), mention)
        for target in targets.keys() & links.keys():
            ends.setdefault((target, mention.section, True), mention)
    others = section_cache.sections(reader, (other for pk, other, _ in ends if other != pk))
    for (pk, other, incoming), mention in ends.items():
        if other != pk and other in others:
            links[pk].append(Link(others[other], incoming, mention.exception, mention.text, mention.paragraph))
    return {pk: sorted(each, key=lambda link: (not link.exception, link.incoming)) for pk, each in links.items()}


def referrers(reader: Reader, sections: Iterable[Section]) -> dict[int, list[Link]]:
    """Everything that refers to each section, for someone who is about to change it."""
    return links_of(reader, sections, most_out=0, most_in=10_000)


def _mentions_around(reader: Reader, pks: Collection[int], limit: int) -> list[_Row]:
    """Those made in these sections, and those that may mean them. Exceptions come first, so they are the ones kept."""
    found: dict[tuple[object, ...], _Row] = {}
    referring: dict[str, set[int]] = defaultdict(set)
    keys = set(Anchor.objects.filter(section__any=pks).values_list("key", flat=True))
    mentions = Mention.objects.filter(Q(section__any=pks) | Q(key__in=keys)).order_by("-exception", "pk")
    for mention in _readable(reader, mentions, "keys", "take", "paragraph", "text", "exception"):
        if mention.section not in pks and len(referring[mention.key]) < limit:
            referring[mention.key].add(mention.section)
        if mention.section in pks or mention.section in referring[mention.key]:
            found.setdefault((mention.section, mention.take, *mention.keys), mention)
    return list(found.values())


def _readable(reader: Reader, rows: QuerySet[Any], *columns: str) -> Iterable[_Row]:
    rows = rows.annotate(folder=F("section__revision__document__folder"))
    rows = rows.filter(section__revision__in=reader.revisions())
    return rows.values_list("folder", "section", "key", *columns, named=True)


class _Resolver:
    """What mentions mean for one reader. It is kept until the next write, since a chapter has hundreds of anchors."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.anchors: dict[str, list[_Row]] = {}
        self.meanings: dict[tuple[object, ...], dict[int, None]] = {}

    def resolve(self, mentions: list[_Row]) -> list[dict[int, None]]:
        """For each mention, the sections that it means, as an ordered set."""
        new: dict[str, list[_Row]] = {key: [] for each in mentions for key in each.keys if key not in self.anchors}
        anchors = Anchor.objects.filter(key__in=new).annotate(number=F("section__number")).order_by("section")
        for target in _readable(self.reader, anchors, "number") if new else ():
            new[target.key].append(target)
        self.anchors |= new  # Only now, so that no other thread sees half a list.
        found = []
        for mention in mentions:
            if (signature := (mention.folder, mention.take, *mention.keys)) not in self.meanings:
                self.meanings[signature] = dict.fromkeys(target.section for target in self._targets(mention))
            found.append(self.meanings[signature])
        return found

    def _targets(self, mention: _Row) -> list[_Row]:
        """A mention's name may be read in several ways. The longest that matches anything decides."""
        for name, keys in groupby(mention.keys, lambda key: key.partition("#")[0]):
            if found := [target for key in keys for target in self.anchors[key]]:
                found = self._nearest(found, mention.folder)
                if len(found) > LIMIT and found[0].key == f"{name}#":
                    return found[:1]  # They are one regulation, stored an article a document: link its start.
                if not mention.take:
                    return found
                found.sort(key=lambda target: ordinal(target.number))
                return found[: mention.take] if mention.take > 0 else found[mention.take :]
        return []

    def _nearest(self, found: list[_Row], folder: int) -> list[_Row]:
        """Two companies of a group may each have a 就業規則. The one in the closest folder is meant."""
        if len({(target.number, target.folder) for target in found}) == len({target.number for target in found}):
            return found
        own = set(self._paths[folder])
        shared = {pk: len(own.intersection(self._paths[pk])) + (pk == folder) for pk in {each.folder for each in found}}
        best: dict[str, int] = defaultdict(int)
        for target in found:
            best[target.number] = max(best[target.number], shared[target.folder])
        return [target for target in found if shared[target.folder] == best[target.number]]

    @cached_property
    def _paths(self) -> dict[int, list[Folder]]:
        return self.reader.folders().paths(self.reader.folder_ids)


_resolver = lru_cache(maxsize=8)(_Resolver)
