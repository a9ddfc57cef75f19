"""Which sections a reference means: those that had its number when it was written, wherever they stand now.

That is worked out from the documents' histories when someone reads. So nothing has to be relinked when a wording is
published, cancelled or imported late, and only what that reader may read takes part.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Self, TypeAlias

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from knowledge.access import Reader
from knowledge.models import Change, Folder, Revision, Section
from knowledge.models.documents import State
from knowledge.models.references import Anchor, Mention
from knowledge.parsing.numbering import ordinal
from knowledge.references.carrying import OWN

LIMIT = 12  # Sections linked from one mention of a chapter or range, and mentions followed back to one address.
TOGETHER = timedelta(days=31)  # How far a correction's day may be from that of the renumbering that it is for.

Row: TypeAlias = Any  # A named tuple of a mention's or an anchor's columns, and some of its section's.


class Meaning(NamedTuple):
    targets: dict[int, None]  # The sections in force that it leads to, as an ordered set.
    meant: tuple[Row, ...] = ()  # The anchors that it meant, in the wording that they were in then.
    outdated: bool = False  # The number as printed would lead elsewhere.


class Wording(NamedTuple):
    pk: int
    document: int
    change_set: int | None
    state: str
    effective: date
    created: datetime


class Resolver:
    """What mentions mean among the wordings `in_force` on a day. It keeps what it has looked up."""

    def __init__(self, folders: Collection[int], day: date, in_force: QuerySet[Revision]) -> None:
        self.folders, self.day, self.in_force = folders, day, in_force
        self.anchors: dict[str, list[Row]] = {}
        self.wordings: dict[int, Wording] = {}
        self.histories: dict[int, list[Wording]] = {}
        self.days: dict[int, list[tuple[datetime, date]]] = {}  # When each redated wording was given which day.
        self.answering: set[int] = set()  # Those of the documents that have a wording in force.
        self.successors: dict[str, int | None] = {}  # By section ID.
        self.meanings: dict[tuple[object, ...], Meaning] = {}

    @classmethod
    def of(cls, reader: Reader) -> Self:
        return cls(reader.folder_ids, reader.day, reader.revisions())

    def mentions(self, mentions: QuerySet[Mention], among: QuerySet[Revision] | None = None) -> list[Row]:
        """Those of them that are in force, or else in the wordings given, as `resolve` takes them."""
        rows = mentions.filter(section__revision__in=self.in_force if among is None else among).annotate(
            folder=F("section__revision__document__folder"),
            document=F("section__revision__document"),
            section_key=F("section__key"),
            origin=Coalesce("written", "section__revision"),
        )
        own = "pk", "section", "key", "keys", "take", "paragraph", "text", "exception", "outside"
        memory = "origin", "written_keys", "former", "former_keys", "confirmed"
        return list(rows.values_list("folder", "document", "section_key", *own, *memory, named=True))

    def resolve(self, mentions: Sequence[Row]) -> list[Meaning]:
        self._load_anchors(keys := {key for mention in mentions for key in _keys(mention)})
        # Where every candidate is in force, nothing has changed, and when the reference was written does not matter.
        changed = {key for key in keys if self._has_changed(key)}
        dated = {each.pk: each for each in mentions if each.written_keys or not changed.isdisjoint(_keys(each))}
        self._load_histories(dated.values())
        found = []
        for mention in mentions:
            signature = (mention.folder, mention.take, *mention.keys)
            if mention.pk in dated:
                signature += (self._when(mention.origin), self._when(mention.former), mention.confirmed)
                signature += tuple(_keys(mention))
            if signature not in self.meanings:
                self.meanings[signature] = self._meaning(mention, mention.pk in dated)
            found.append(self.meanings[signature])
        return found

    def _when(self, revision: int | None) -> object:
        """The same for the thousands of rows that one import may bring."""
        wording = self.wordings.get(revision or 0)
        shared = wording and wording.change_set and revision not in self.days
        return (wording.change_set, wording.effective) if wording and shared else revision

    def _is_in_force(self, revision: str) -> Exists:
        return Exists(self.in_force.filter(pk=OuterRef(revision)))

    def _has_changed(self, key: str) -> bool:
        return not key.endswith("#") and not all(anchor.in_force for anchor in self.anchors[key])

    def _load_anchors(self, keys: set[str]) -> None:
        new: dict[str, list[Row]] = {key: [] for key in keys - self.anchors.keys()}
        columns: dict[str, Any] = {
            "folder": F("section__revision__document__folder"),
            "document": F("section__revision__document"),
            "revision": F("section__revision"),
            "number": F("section__number"),
            "section_key": F("section__key"),
            "in_force": self._is_in_force("section__revision"),
        }
        # Those of every wording that a reference may have been written for.
        anchors = Anchor.objects.filter(key__in=new, section__revision__document__folder__any=self.folders)
        anchors = anchors.annotate(**columns).order_by("section")
        anchors = anchors.filter(~Q(section__revision__state=State.DRAFT) | Q(in_force=True))
        for anchor in anchors.values_list("key", "section", *columns, named=True) if new else ():
            new[anchor.key].append(anchor)
        self.anchors |= new  # Only now, so that no other thread sees half a list.

    def _load_histories(self, mentions: Collection[Row]) -> None:
        anchors = [anchor for key in {key for each in mentions for key in _keys(each)} for anchor in self.anchors[key]]
        if documents := {row.document for row in (*anchors, *mentions)} - self.histories.keys():
            histories: dict[int, list[Wording]] = defaultdict(list)
            unseen, now = set[int](), timezone.now()
            stored = Revision.objects.filter(document__any=documents).order_by("effective", "created")
            stored = stored.annotate(current=self._is_in_force("pk"))
            for current, *row in stored.values_list("current", *Wording._fields):
                wording = Wording(*row)
                if wording.state == State.DRAFT:
                    if not current:
                        continue
                    wording = wording._replace(state=State.PUBLISHED, created=now)  # As if it were published now.
                if current:
                    self.answering.add(wording.document)
                    unseen -= {each.pk for each in histories[wording.document]}
                elif wording.state == State.PUBLISHED and timezone.localdate() < wording.effective <= self.day:
                    unseen.add(wording.pk)  # Unless a later one is in force, it is hidden from someone looking ahead.
                self.wordings[wording.pk] = wording
                histories[wording.document].append(wording)
            self._load_days(documents)
            self.histories |= {key: [each for each in histories[key] if each.pk not in unseen] for key in documents}
        if keys := {anchor.section_key for anchor in anchors} - self.successors.keys():
            current = Section.objects.filter(key__in=keys, revision__in=self.in_force)
            self.successors |= dict.fromkeys(keys) | dict(current.values_list("key", "pk"))

    def _load_days(self, documents: Collection[int]) -> None:
        redated = Change.objects.filter(document__any=documents, kind=Change.Kind.REDATE).values("revision")
        changes = Change.objects.filter(revision__in=redated, change_set__applied__isnull=False)
        changes = changes.exclude(kind=Change.Kind.CANCEL).order_by("change_set__applied")
        days = defaultdict(list)
        for pk, kind, at, day in changes.values_list("revision", "kind", "change_set__applied", "effective"):
            if at and pk in self.wordings:
                given = self.wordings[pk].created if kind == Change.Kind.WORDING else at
                days[pk].append((given, day or timezone.localtime(at).date()))
        self.days |= days

    def _as_planned(self, wording: Wording, origin: Wording) -> Wording:
        """With the day that it was to have when `origin` was written. A past day that was corrected is no plan."""
        days, saved = self.days.get(wording.pk, []), timezone.localtime(origin.created).date()
        known = [day for at, day in days if at <= origin.created or at == wording.created]
        if known and (known[-1] > saved or saved == known[-1] < wording.effective):
            return wording._replace(effective=known[-1])
        return wording

    def _meaning(self, mention: Row, has_history: bool) -> Meaning:
        in_force = {key: [anchor for anchor in self.anchors[key] if anchor.in_force] for key in mention.keys}
        printed = self._choose(in_force, mention)
        now = dict.fromkeys(anchor.section for anchor in printed)
        if not has_history or not (meant := self._meant(mention)):
            return Meaning(now, tuple(printed))
        kept = dict.fromkeys(pk for anchor in meant if (pk := self.successors[anchor.section_key]))
        if len({key.partition("#")[2] for key in mention.keys}) == 1:  # A chapter may gain and lose articles.
            holds = 2 * len(kept.keys() & now.keys()) >= len(kept) > 0
        else:  # So may a range, between its ends.
            holds = bool(kept and now) and _ends(list(kept)) == _ends(list(now))
        return Meaning(now if holds else kept, tuple(meant), not holds)

    def _meant(self, mention: Row) -> list[Row]:
        origin = self.wordings.get(mention.origin)
        if origin is None:
            return []
        if mention.confirmed:
            day = timezone.localtime(mention.confirmed).date()
            origin = origin._replace(pk=0, change_set=None, effective=day, created=mention.confirmed)
        if former := self.wordings.get(mention.former):
            # A number that was changed to follow an article means that article, whichever was published first.
            before = self._as_written(mention.former_keys, mention, former)
            if corrected := self._following(before, mention, origin):
                return corrected
        keys = mention.written_keys or mention.keys
        return self._as_written(keys, mention, origin) or self._first_after(keys, mention, origin)

    def _as_written(self, keys: list[str], mention: Row, origin: Wording) -> list[Row]:
        """The anchors that these keys had when `origin` was written."""
        if keys[0].startswith(OWN):
            return self._choose({key: self.anchors[key] for key in keys}, mention)
        documents = {anchor.document for key in keys for anchor in self.anchors[key]}
        then = {document: self._wording_for(origin, self.histories[document]) for document in documents}
        revisions = {pk for pk, _existed in then.values()}
        found = {}
        for key in keys:
            anchors = [anchor for anchor in self.anchors[key] if anchor.revision in revisions]
            # A document that came later stands in only for one that is gone, as when a regulation is uploaded anew.
            anchors = [each for each in anchors if each.document in self.answering] or anchors
            anchors = self._nearest(anchors, mention.folder)
            found[key] = [anchor for anchor in anchors if then[anchor.document][1]] or anchors
        return self._choose(found, mention)

    def _wording_for(self, origin: Wording, history: list[Wording]) -> tuple[int | None, bool]:
        """The wording that the author of `origin` had in mind, or else the first, and whether there was one then."""
        saved = timezone.localtime(origin.created).date()
        origin, ranked, first = self._as_planned(origin, origin), [], None
        for stored in history:
            together = stored.change_set is not None and stored.change_set == origin.change_set
            seen = together or stored.created <= origin.created
            each = self._as_planned(stored, origin) if seen else stored
            horizon = max(self.day, origin.effective) if together else self.day
            if each.effective > horizon or not (together or each.state == State.PUBLISHED):
                continue
            first = first or each.pk
            # One that was stored later counts if it was in force already, or was dated for the same day.
            dated_alike = each.effective == origin.effective != timezone.localtime(each.created).date()
            if each.effective <= origin.effective and (seen or dated_alike or each.effective < saved):
                ranked.append((each.effective, seen, each.created.timestamp() * (1 if seen else -1), each.pk))
        return (max(ranked)[-1], True) if ranked else (first, False)

    def _first_after(self, keys: list[str], mention: Row, origin: Wording) -> list[Row]:
        """A reference that led nowhere when it was written means the first section that it did lead to."""
        known = {self.wordings.get(anchor.revision) for key in keys for anchor in self.anchors[key]}
        later = [each for each in known if each and origin.effective <= each.effective <= self.day]
        later = [each for each in later if each.state == State.PUBLISHED and each.created > origin.created]
        first = min(later, key=lambda each: (each.effective, each.created), default=None)
        return self._as_written(keys, mention, first) if first else []

    def _following(self, before: list[Row], mention: Row, origin: Wording) -> list[Row]:
        """The mention's anchors in a wording of about its own time in which they are those meant `before`."""
        origin = self._as_planned(origin, origin)
        for stored in self.histories[before[0].document] if before else ():
            each = self._as_planned(stored, origin)
            together = each.change_set is not None and each.change_set == origin.change_set
            if together or (each.effective <= self.day and abs(each.effective - origin.effective) <= TOGETHER):
                there = {key: [one for one in self.anchors[key] if one.revision == each.pk] for key in mention.keys}
                found = self._choose(there, mention)
                if found and _ends([one.section_key for one in found]) == _ends([one.section_key for one in before]):
                    return found
        return []

    def _choose(self, candidates: dict[str, list[Row]], mention: Row) -> list[Row]:
        """A mention's name may be read in several ways. The longest that matches anything decides."""
        for name, keys in groupby(candidates, lambda key: key.partition("#")[0]):
            if found := [target for key in keys for target in candidates[key]]:
                found = self._nearest(found, mention.folder)
                if len(found) > LIMIT and found[0].key == f"{name}#":
                    return found[:1]  # They are one regulation, stored an article a document: link its start.
                if len({target.key for target in found}) > 1 or mention.take:
                    found.sort(key=lambda target: ordinal(target.number))
                return found[: mention.take] if mention.take > 0 else found[mention.take :]
        return []

    def _nearest(self, found: list[Row], folder: int) -> list[Row]:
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
        return Folder.objects.filter(pk__any=self.folders).paths(self.folders)


def _ends(run: Sequence[object]) -> tuple[object, object]:
    return run[0], run[-1]


def _keys(mention: Row) -> Iterable[str]:
    return (*mention.keys, *(mention.written_keys or ()), *(mention.former_keys or ()))
