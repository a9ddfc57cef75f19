"""Finding the references that lead nowhere."""

from django.db.models import Exists, F, OuterRef, QuerySet

from knowledge.access import Reader
from knowledge.models.references import Anchor, Mention


def broken(reader: Reader) -> QuerySet[Mention]:
    """The references that lead this reader nowhere, each with its section. Those to outside laws don't count."""
    anchors = Anchor.objects.filter(section__revision__in=reader.revisions()).values("key")
    resolved = Mention.objects.filter(section=OuterRef("section"), keys=OuterRef("keys"), key__in=anchors)
    mentions = Mention.objects.filter(section__revision__in=reader.revisions(), key=F("keys__0"), outside=False)
    found = mentions.filter(~Exists(resolved))
    return found.select_related("section__revision__document").defer("section__revision__text").order_by("pk")
