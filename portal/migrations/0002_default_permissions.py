from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('portal', '0001_initial'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='identity',
            options={},
        ),
        migrations.AlterModelOptions(
            name='signinattempt',
            options={},
        ),
        migrations.AlterModelOptions(
            name='token',
            options={'ordering': ('-created',), 'verbose_name': 'personal token', 'verbose_name_plural': 'personal tokens'},
        ),
    ]
