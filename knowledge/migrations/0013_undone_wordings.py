"""The first release said nothing when a wording was published under a scheduled revision that would undo it."""

from django.db import migrations
from django.db.models import OuterRef, Subquery
from django.utils import timezone


def raise_review_items(apps, schema_editor):
    Revision, ReviewItem = apps.get_model("knowledge", "Revision"), apps.get_model("knowledge", "ReviewItem")
    today, wordings = timezone.localdate(), Revision.objects.filter(state="published", document__withdrawn=False)
    newer = wordings.filter(
        document=OuterRef("document"), number__gt=OuterRef("number"), effective__lte=today, until__gt=today
    )
    scheduled = wordings.filter(effective__gt=today).annotate(undoes=Subquery(newer.values("pk")))
    ReviewItem.objects.bulk_create(
        ReviewItem(kind="undone", document_id=document, cause_id=undoes, undone_by_id=pk)
        for pk, document, undoes in scheduled.values_list("pk", "document", "undoes")
        if undoes
    )


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0012_source_name")]
    operations = [migrations.RunPython(raise_review_items)]
