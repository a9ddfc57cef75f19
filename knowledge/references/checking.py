"""Finding the references that lead nowhere or have an old number, and what editors decide about them."""

from functools import lru_cache

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from knowledge.access import Reader, folder_ids
from knowledge.errors import NotFound
from knowledge.models import Level, Revision
from knowledge.models.references import Anchor, Dismissal, Mention
from knowledge.references import storing
from knowledge.references.meanings import Resolver
from knowledge.transactions import write_transaction


def broken(reader: Reader, dismissed: bool = False) -> QuerySet[Mention]:
    """The references that lead this reader nowhere, each with its section. Those to outside laws don't count."""
    lost, renumbered = _outdated(reader)
    dismissal = Exists(Dismissal.objects.filter(section=OuterRef("section__key"), words=OuterRef("text")))
    nowhere = Q(pk__any=lost) | (Q(outside=False) & Q(has_target=False) & ~Q(pk__any=renumbered))
    return _mentions(reader).filter(nowhere, dismissal if dismissed else ~dismissal)


def outdated(reader: Reader) -> QuerySet[Mention]:
    """The references that still lead to their section, but by a number or name that it no longer has."""
    return _mentions(reader).filter(pk__any=_outdated(reader)[1])


def set_dismissed(user: User, pk: int, dismissed: bool) -> None:
    """Take a reference off the list of broken ones, or bring it back."""
    with write_transaction(user) as write:
        mention = _editable(user, pk)
        document = mention.section.revision.document
        fields = {"document": document, "section": mention.section.key, "words": mention.text}
        if (stored := Dismissal.objects.filter(**fields)).exists() != dismissed:
            if dismissed:
                Dismissal.objects.create(**fields)
            else:
                stored.delete()
            action = "reference.dismissed" if dismissed else "reference.restored"
            write.log(action, folder=document.folder_id, document=document.key, section=mention.section.key)


def confirm(user: User, pk: int) -> None:
    """Say that a reference means what has its number today, which no change to its words could say."""
    with write_transaction(user) as write:
        mention = _editable(user, pk)
        if not any(pk in found for found in _outdated(Reader.of(user))):
            return
        revision, document = mention.section.revision, mention.section.revision.document
        rows = mention.section.mentions.filter(paragraph=mention.paragraph, text=mention.text, keys=mention.keys)
        rows.update(confirmed=timezone.now(), written=None, written_keys=None, former=None, former_keys=None)
        storing.record_again(Revision.objects.filter(document=document, effective__gt=revision.effective))
        write.log("reference.confirmed", folder=document.folder_id, document=document.key, section=mention.section.key)


def _mentions(reader: Reader) -> QuerySet[Mention]:
    found = Mention.objects.filter(section__revision__in=reader.revisions(), key=F("keys__0"))
    found = found.annotate(has_target=_has_target(reader))
    return found.select_related("section__revision__document").defer("section__revision__text").order_by("pk")


def _has_target(reader: Reader) -> Exists:
    """Whether anything has the number as it is printed."""
    anchors = Anchor.objects.filter(section__revision__in=reader.revisions()).values("key")
    rows = Mention.objects.filter(section=OuterRef("section"), keys=OuterRef("keys"), keys__contains=[F("key")])
    return Exists(rows.filter(key__in=anchors))


@lru_cache(maxsize=16)  # Any change to content or access makes another Reader.
def _outdated(reader: Reader) -> tuple[list[int], list[int]]:
    """The keys of the mentions whose sections have been removed, and of those whose sections have other numbers."""
    resolver = Resolver.of(reader)
    # Step by step from the few wordings that are not in force, or Postgres would start from all the mentions.
    past = Revision.objects.applied().filter(document__folder__any=reader.folder_ids)
    past = past.filter(Q(effective__gt=reader.day) | Q(until__lte=reader.day) | Q(document__withdrawn=True))
    anchors = Anchor.objects.values_list("key", "section__key")
    before = set(anchors.filter(section__revision__any=list(past.values_list("pk", flat=True))))
    current = reader.revisions().filter(document__in=past.values("document")).values_list("pk", flat=True)
    moved = {key for key, _section in before - set(anchors.filter(section__revision__any=list(current)))}
    sections = set(Mention.objects.filter(key__in=moved).values_list("section", flat=True))
    kept = Mention.objects.filter(written_keys__isnull=False, written__document__folder__any=reader.folder_ids)
    kept = kept.exclude(written__document=F("section__revision__document"))  # Their history has been erased.
    sections.update(kept.values_list("section", flat=True))
    found = resolver.mentions(Mention.objects.filter(section__any=sections, key=F("keys__0")))
    wrong = [(row.pk, meaning) for row, meaning in zip(found, resolver.resolve(found), strict=True) if meaning.outdated]
    return [pk for pk, meaning in wrong if not meaning.targets], [pk for pk, meaning in wrong if meaning.targets]


def _editable(user: User, pk: int) -> Mention:
    editable = _mentions(Reader.of(user)).filter(section__revision__document__folder__any=folder_ids(user, Level.EDIT))
    if not (mention := editable.filter(pk=pk).first()):
        raise NotFound
    return mention
