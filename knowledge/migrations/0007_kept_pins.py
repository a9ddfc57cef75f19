import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('knowledge', '0006_revision_states'),
    ]

    operations = [
        migrations.AlterField(
            model_name='node',
            name='pin',
            field=models.CharField(blank=True, choices=[('current', 'pinned'), ('changed', 'pinned, but the text below has changed'), ('returned', 'pinned, but the text below has since been out of force'), ('withheld', 'withheld, because content below was withdrawn, moved or restricted')], max_length=8),
        ),
        migrations.CreateModel(
            name='KeptPin',
            fields=[
                ('node', models.BigIntegerField(primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('folder', 'folder'), ('topic', 'topic'), ('run', 'run'), ('document', 'document'), ('chapter', 'chapter'), ('section', 'section')], max_length=8)),
                ('folder', models.BigIntegerField()),
                ('text', models.TextField()),
                ('withheld', models.BooleanField()),
                ('match_keys', django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None)),
                ('parent', models.BigIntegerField(null=True)),
                ('members', django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), default=list, size=None)),
                ('sources', django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), default=list, size=None)),
                ('document', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='knowledge.document')),
            ],
        ),
    ]
