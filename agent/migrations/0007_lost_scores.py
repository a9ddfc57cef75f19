"""A second run used to erase "got worse". The log still has the better answer, so it is compared with again."""

from django.db import migrations


def score(gold, walk):
    if not gold:
        return float(walk.status == "not_found")
    return len(set(gold) & set(walk.cited)) / len(gold) if walk.status == "answered" else 0


def restore(apps, schema_editor):
    walks = apps.get_model("agent", "Walk").objects.filter(as_of=None).only("status", "cited")
    questions = apps.get_model("agent", "SavedQuestion").objects.exclude(latest=None).select_related("latest")
    for question in questions:
        earlier = walks.filter(user=question.asker_id, question=question.question, started__lt=question.latest.started)
        best = max(earlier.order_by("-started"), key=lambda walk: score(question.gold, walk), default=None)
        if best and score(question.gold, best) > score(question.gold, question.latest):
            question.previous, question.lost_score = best, score(question.gold, best)
            question.save(update_fields=["previous", "lost_score"])


class Migration(migrations.Migration):
    dependencies = [("agent", "0006_trials")]
    operations = [migrations.RunPython(restore, migrations.RunPython.noop)]
