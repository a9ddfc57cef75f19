from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('agent', '0003_words'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='record',
            options={'ordering': ('number',)},
        ),
        migrations.AlterModelOptions(
            name='review',
            options={},
        ),
        migrations.AlterModelOptions(
            name='walk',
            options={'permissions': (('review_walks', 'Can review walks'),), 'verbose_name': 'walk', 'verbose_name_plural': 'walks'},
        ),
    ]
