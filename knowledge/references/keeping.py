"""Keeping what references mean through the erasure of wordings that it was worked out from.

A reference that would change is made to remember a wording of its target that stays, and its article's number there.
"""

from collections import defaultdict
from datetime import date, timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from knowledge.models import Folder, Revision
from knowledge.models.documents import State
from knowledge.models.references import Anchor, Mention
from knowledge.models.review_items import ReviewItem
from knowledge.references import raising, storing
from knowledge.references.carrying import OWN
from knowledge.references.meanings import Resolver, Row

Kind = ReviewItem.Kind


def at_risk(erased: QuerySet[Revision]) -> dict[int, tuple[Row, ...]]:
    """Before the erasure: the anchors meant by each mention that depends on these wordings."""
    keys = Anchor.objects.filter(section__revision__in=erased).exclude(key__endswith="#").values("key")
    rows = Mention.objects.filter(Q(key__in=keys) | Q(written__in=erased) | Q(former__in=erased))
    sections = set(rows.exclude(section__revision__in=erased).values_list("section", flat=True))
    return _meant(Mention.objects.filter(section__any=sections, key=F("keys__0")))


def keep(before: dict[int, tuple[Row, ...]]) -> None:
    """After it. A reference that cannot be kept, or is left with an old number, gets a review item."""
    after = _meant(Mention.objects.filter(pk__any=before))
    changed = {pk: meant for pk, meant in before.items() if meant and _sections(meant) != _sections(after[pk])}
    today, wordings, places = timezone.localdate(), defaultdict(list), defaultdict(set)
    stay = Revision.objects.filter(
        document__any={meant[0].document for meant in changed.values()}, state=State.PUBLISHED
    )
    for wording in sorted(stay.defer("text"), key=lambda e: (e.effective > today, abs(e.effective - today), -e.number)):
        wordings[wording.document_id].append(wording)
    anchors, numbers, items = Anchor.objects.filter(section__revision__in=stay), {}, []
    for pk, section, number, key in anchors.values_list("section__revision", "section__key", "section__number", "key"):
        places[pk, section].add(key)
        numbers[pk, section] = number
    for mention in Mention.objects.filter(pk__any=changed).select_related("section__revision"):
        meant, own = changed[mention.pk], mention.section.revision
        if not (candidates := wordings[meant[0].document]):
            continue
        item = ReviewItem(kind=Kind.REFERS, cause=candidates[0])
        for wording in candidates:
            name = f"{OWN}{wording.pk}" if meant[0].key.startswith(OWN) else meant[0].key.partition("#")[0]
            keys = {f"{name}#{numbers.get((wording.pk, key))}": key for key in _sections(meant)}
            if keys := {key: section for key, section in keys.items() if key in places[wording.pk, section]}:
                _remember(mention, wording, list(keys))
                item = ReviewItem(kind=Kind.RENUMBERED, cause=wording, cause_section=next(iter(keys.values())))
                break
        fits = item.cause_section and not places[item.cause_id, item.cause_section].isdisjoint(mention.keys)
        if own.until > max(today, own.effective) and not fits:
            item.document_id, item.section, item.words = own.document_id, mention.section.key, mention.text
            items.append(item)
    raising.store(items, [])


def _meant(mentions: QuerySet[Mention]) -> dict[int, tuple[Row, ...]]:
    """Once everything that is scheduled has come."""
    day = date.max - timedelta(days=1)
    folders = list(Folder.objects.values_list("pk", flat=True))
    resolver = Resolver(folders, day, Revision.objects.published(day).in_force(day))
    rows = resolver.mentions(mentions, Revision.objects.all())
    return {row.pk: meaning.meant for row, meaning in zip(rows, resolver.resolve(rows), strict=True)}


def _sections(meant: tuple[Row, ...]) -> list[str]:
    return [anchor.section_key for anchor in meant]


def _remember(mention: Mention, wording: Revision, keys: list[str]) -> None:
    same = Mention.objects.filter(section=mention.section, paragraph=mention.paragraph, text=mention.text)
    same.filter(keys=mention.keys).delete()
    mention.pk, mention.written, mention.written_keys = None, wording, keys
    mention.former, mention.former_keys, mention.confirmed = None, None, None
    Mention.objects.bulk_create(storing.rows(mention))
