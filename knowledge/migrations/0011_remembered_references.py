"""References remember what they meant, and those that are stored already are marked to be recorded again."""

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('knowledge', '0010_doubtful_wordings'),
    ]

    operations = [
        migrations.CreateModel(
            name='OutdatedReferences',
            fields=[
                ('document', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='knowledge.document')),
            ],
        ),
        migrations.AddField(
            model_name='mention',
            name='confirmed',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='mention',
            name='former',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='mention',
            name='former_keys',
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), null=True, size=None),
        ),
        migrations.AddField(
            model_name='mention',
            name='written',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='mention',
            name='written_keys',
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), null=True, size=None),
        ),
        migrations.AddField(
            model_name='reviewitem',
            name='undone_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='reviewitem',
            name='withdrawal',
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name='Figure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.TextField(db_collation='C', db_index=True)),
                ('text', models.TextField()),
                ('subject', models.TextField()),
                ('section', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='figures', to='knowledge.section')),
            ],
        ),
        migrations.CreateModel(
            name='Dismissal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('section', models.TextField()),
                ('words', models.TextField()),
                ('document', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='knowledge.document')),
            ],
            options={
                'indexes': [models.Index(fields=['section'], name='dismissal_section')],
            },
        ),
        migrations.RunSQL(
            ["INSERT INTO knowledge_outdatedreferences SELECT id FROM knowledge_document", "SET CONSTRAINTS ALL IMMEDIATE"],
            migrations.RunSQL.noop,
        ),
    ]
