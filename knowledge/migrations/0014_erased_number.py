from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0013_undone_wordings")]
    operations = [
        migrations.AddField("document", "erased_number", models.PositiveIntegerField(db_default=0, default=0)),
    ]
