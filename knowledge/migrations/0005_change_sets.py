import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('knowledge', '0004_plain_tree_names'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Announcement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message', models.TextField(blank=True, max_length=2000, verbose_name='message')),
                ('author', models.CharField(blank=True, max_length=150, verbose_name='author')),
                ('created', models.DateTimeField(auto_now_add=True, verbose_name='announced')),
                ('retracted', models.BooleanField(default=False)),
            ],
            options={
                'verbose_name': 'announcement',
                'verbose_name_plural': 'announcements',
            },
        ),
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('wording', 'New wording'), ('cancel', 'Cancellation'), ('redate', 'Corrected dates'), ('withdraw', 'Withdrawal'), ('reinstate', 'Reinstatement'), ('move', 'Move'), ('origin', '')], max_length=10)),
                ('basis', models.PositiveIntegerField()),
                ('planned', models.DateTimeField(auto_now_add=True)),
                ('notes', models.JSONField(default=list)),
                ('effective', models.DateField(null=True)),
                ('ends', models.DateField(null=True)),
                ('subfolders', models.JSONField(default=list)),
                ('file', models.PositiveIntegerField(null=True)),
                ('origin', models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='ChangeSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('author', models.CharField(blank=True, max_length=150, verbose_name='author')),
                ('reason', models.TextField(blank=True, max_length=2000, verbose_name='reason')),
                ('reference', models.CharField(blank=True, max_length=100, verbose_name='reference number')),
                ('state', models.CharField(choices=[('draft', 'draft'), ('submitted', 'waiting for approval'), ('returned', 'returned'), ('applied', 'published')], db_index=True, default='draft', max_length=10, verbose_name='state')),
                ('version', models.PositiveIntegerField(default=0)),
                ('created', models.DateTimeField(auto_now_add=True, verbose_name='started')),
                ('applied', models.DateTimeField(blank=True, null=True)),
            ],
            options={
                'verbose_name': 'change set',
                'verbose_name_plural': 'change sets',
            },
        ),
        migrations.CreateModel(
            name='Confirmation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Remark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('submitted', 'Submitted'), ('commented', 'Commented'), ('approved', 'Approved'), ('returned', 'Returned')], max_length=10)),
                ('author', models.CharField(blank=True, max_length=150)),
                ('text', models.TextField(blank=True, max_length=2000)),
                ('version', models.PositiveIntegerField()),
                ('folders', django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), default=list, size=None)),
                ('at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ('pk',),
            },
        ),
        migrations.CreateModel(
            name='ReviewItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('refers', 'It refers to an article that has changed.'), ('figure', 'It repeats a figure that has changed.'), ('renumbered', 'It refers to an article by a number that has changed.'), ('undone', 'A scheduled revision was written before this wording, and will replace it.'), ('redated', 'The upgrade corrected when a revision is in force.'), ('hidden', 'A file was imported with an earlier date than the wording in force, and is not in force.'), ('duplicate', 'Another document in this folder has the same title, and both answer.')], max_length=10)),
                ('section', models.TextField(blank=True)),
                ('cause_section', models.TextField(blank=True)),
                ('words', models.TextField(blank=True)),
                ('raised', models.DateTimeField(auto_now_add=True)),
                ('closed', models.DateTimeField(blank=True, null=True)),
                ('closed_by', models.CharField(blank=True, max_length=150)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name='revision',
            name='revision_number',
        ),
        migrations.AddField(
            model_name='document',
            name='edition',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='document',
            name='share_original',
            field=models.BooleanField(default=False, verbose_name='readers may download the original file'),
        ),
        migrations.AddField(
            model_name='folder',
            name='needs_approval',
            field=models.BooleanField(default=False, help_text='Here and in subfolders, a manager other than the author must approve each change.', verbose_name='changes need approval'),
        ),
        migrations.AddField(
            model_name='folder',
            name='share_originals',
            field=models.BooleanField(default=False, verbose_name='readers may download the original files'),
        ),
        migrations.AddField(
            model_name='outcome',
            name='position',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='revision',
            name='dated_by',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='revision',
            name='ends',
            field=models.DateField(blank=True, null=True, verbose_name='last day in force'),
        ),
        migrations.AddField(
            model_name='revision',
            name='state',
            field=models.CharField(choices=[('draft', 'Draft'), ('published', 'Published'), ('superseded', 'Replaced before its day'), ('cancelled', 'Cancelled')], default='draft', max_length=10, verbose_name='state'),
        ),
        migrations.AddField(
            model_name='upload',
            name='answers',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='upload',
            name='choices',
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name='document',
            name='key',
            field=models.CharField(db_index=True, max_length=200, verbose_name='document ID'),
        ),
        migrations.AlterField(
            model_name='revision',
            name='document',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='revisions', to='knowledge.document'),
        ),
        migrations.AlterField(
            model_name='revision',
            name='number',
            field=models.PositiveIntegerField(default=0, verbose_name='revision'),
        ),
        migrations.AddField(
            model_name='announcement',
            name='revisions',
            field=models.ManyToManyField(related_name='announcements', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='change',
            name='base',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='change',
            name='document',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='knowledge.document'),
        ),
        migrations.AddField(
            model_name='change',
            name='folder',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='knowledge.folder'),
        ),
        migrations.AddField(
            model_name='change',
            name='replaces',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='change',
            name='revision',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='change',
            name='upload',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='changes', to='knowledge.upload'),
        ),
        migrations.AddField(
            model_name='changeset',
            name='user',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='change',
            name='change_set',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='knowledge.changeset'),
        ),
        migrations.AddField(
            model_name='document',
            name='draft_of',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='knowledge.changeset'),
        ),
        migrations.AddField(
            model_name='revision',
            name='change_set',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='revisions', to='knowledge.changeset'),
        ),
        migrations.AddField(
            model_name='upload',
            name='change_set',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='uploads', to='knowledge.changeset'),
        ),
        migrations.AddConstraint(
            model_name='document',
            constraint=models.UniqueConstraint(condition=models.Q(('draft_of', None)), fields=('key',), name='document_key'),
        ),
        migrations.AddConstraint(
            model_name='revision',
            constraint=models.UniqueConstraint(condition=models.Q(('number__gt', 0)), fields=('document', 'number'), name='revision_number'),
        ),
        migrations.AddField(
            model_name='confirmation',
            name='revision',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='confirmations', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='confirmation',
            name='user',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='remark',
            name='change_set',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='remarks', to='knowledge.changeset'),
        ),
        migrations.AddField(
            model_name='reviewitem',
            name='cause',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='knowledge.revision'),
        ),
        migrations.AddField(
            model_name='reviewitem',
            name='document',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='review_items', to='knowledge.document'),
        ),
        migrations.AddConstraint(
            model_name='confirmation',
            constraint=models.UniqueConstraint(fields=('revision', 'user'), name='one_confirmation'),
        ),
    ]
