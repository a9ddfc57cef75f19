"""Where the first release may have put a wrong rule in force, and only a person can tell, ask one."""

from collections import defaultdict
from datetime import timedelta
from itertools import groupby, pairwise

from django.db import migrations
from django.db.models import F
from django.utils import timezone

from knowledge.changes import editions

ALIKE = 0.6  # The overlap from which two texts are largely the same.
ONE_BATCH = timedelta(minutes=10)


def raise_review_items(apps, schema_editor):
    Revision, ReviewItem = apps.get_model("knowledge", "Revision"), apps.get_model("knowledge", "ReviewItem")
    wordings = Revision.objects.filter(state="published", document__withdrawn=False).defer("text")
    wordings = wordings.annotate(file=F("source__name"), folder=F("document__folder"), origin=F("document__origin"))
    today, items, by_title = timezone.localdate(), [], defaultdict(list)
    for pk, group in groupby(wordings.order_by("document", "effective", "number").iterator(), lambda r: r.document_id):
        history = list(group)
        started = [each for each in history if each.effective <= today]
        current = started[-1] if started else history[0]
        items += [ReviewItem(kind="hidden", document_id=pk, cause=each) for each in hidden_files(started)]
        if not current.origin.rpartition("/")[2]:  # The rows of a list often share a title.
            current.name = editions.stem(current.origin.partition("/")[2].rpartition("/")[0])
            by_title[current.folder, editions.plain(current.title)].append(current)
    for alike in by_title.values():
        # Editions sort next to each other, so a thousand notices of one title need no more comparisons than that.
        for one, other in pairwise(sorted(alike, key=lambda each: editions.words(each.name)) if alike[1:] else []):
            if may_be_editions(one, other):
                older, newer = sorted([one, other], key=lambda each: each.document_id)
                items.append(ReviewItem(kind="duplicate", document_id=older.document_id, cause=newer))
    ReviewItem.objects.bulk_create(items, 1000)


def hidden_files(started):
    """The latest file, if it was reported as a revision and yet never came into force."""
    if not (files := sorted((each for each in started if each.file), key=lambda each: each.number)):
        return []
    last, copies = files[-1], files[-2:-1]
    ahead = [each for each in started if each.number < last.number and last.effective < each.effective <= saved(last)]
    # Behind a file that has a day of its own, it was meant as an earlier edition.
    if ahead and not any(each.file and (each.dated_by or each.effective != saved(each)) for each in ahead):
        return [last] if last.digest != started[-1].digest else []
    # "X (1).docx" was read before "X.docx", which then took its place.
    return [
        copy
        for copy in copies
        if copy.effective == last.effective
        and last.created - copy.created < ONE_BATCH
        and len(copy.file) > len(last.file)
        and editions.same_title(editions.stem(copy.file), editions.stem(last.file))
    ]


def saved(revision):
    return timezone.localdate(revision.created)


def may_be_editions(one, other):
    if one.digest == other.digest:
        return True
    if editions.names_a_month(one.name) or editions.names_a_month(other.name):
        return False
    first, second = set(editions.words(one.name)), set(editions.words(other.name))
    if first and first == second:
        return True
    two_offices = first & second and first - second and second - first  # Like 旅費_東京 and 旅費_大阪.
    return not two_offices and editions.overlap(one.text, other.text) >= ALIKE


def restart_previews(apps, schema_editor):
    """The files that an unfinished preview has read have no drafts, so publishing it would leave them out."""
    unfinished = apps.get_model("knowledge", "Upload").objects.filter(state__in=("waiting", "running"), preview=True)
    apps.get_model("knowledge", "Outcome").objects.filter(upload__in=unfinished).delete()
    unfinished.update(done=0, attempts=0)


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0009_repair_wordings")]
    operations = [migrations.RunPython(raise_review_items), migrations.RunPython(restart_previews)]
