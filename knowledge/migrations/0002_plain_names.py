from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]

    operations = [
        migrations.RenameModel("Clock", "ContentVersion"),
        migrations.RenameField("ContentVersion", "stamp", "version"),
        migrations.RenameField("Document", "stamp", "version"),
        migrations.RenameModel("Departure", "ContentMove"),
        migrations.RenameField("ContentMove", "stamp", "version"),
        migrations.RenameField("ContentMove", "hosts", "ancestor_folders"),
    ]
