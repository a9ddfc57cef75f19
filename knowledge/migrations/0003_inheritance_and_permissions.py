from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('knowledge', '0002_plain_names'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='anchor',
            options={},
        ),
        migrations.AlterModelOptions(
            name='attachment',
            options={},
        ),
        migrations.AlterModelOptions(
            name='compile',
            options={},
        ),
        migrations.AlterModelOptions(
            name='contentmove',
            options={},
        ),
        migrations.AlterModelOptions(
            name='contentversion',
            options={},
        ),
        migrations.AlterModelOptions(
            name='mention',
            options={},
        ),
        migrations.AlterModelOptions(
            name='node',
            options={},
        ),
        migrations.AlterModelOptions(
            name='outcome',
            options={},
        ),
        migrations.AlterModelOptions(
            name='section',
            options={},
        ),
        migrations.AlterModelOptions(
            name='shape',
            options={},
        ),
        migrations.AlterModelOptions(
            name='source',
            options={},
        ),
        migrations.AddField(
            model_name='folder',
            name='inherits_from',
            field=models.GeneratedField(db_index=True, db_persist=True, expression=models.Case(models.When(restricted=False, then='parent')), output_field=models.BigIntegerField(null=True)),
        ),
    ]
