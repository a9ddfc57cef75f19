from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0003_inheritance_and_permissions")]

    operations = [
        migrations.RenameField("Node", "also", "see_also"),
        migrations.RenameField("Node", "slot", "match_key"),
        migrations.RenameField("Node", "rank", "sort_key"),
        migrations.RenameField("Node", "fingerprint", "content_hash"),
        migrations.RenameField("Node", "caption", "display_label"),
        migrations.RenameField("Node", "digest", "input_hash"),
        migrations.RenameField("Node", "pinned", "pinned_text"),
        migrations.RenameField("Compile", "regroup", "needs_regroup"),
        migrations.RenameField("Compile", "afresh", "rebuild_groups"),
        migrations.RenameField("Compile", "retry", "retry_at"),
    ]
