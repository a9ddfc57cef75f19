"""Revisions get an explicit state, and uploads keep their date among their choices."""

from django.conf import settings
from django.db import migrations

FILL = """
UPDATE knowledge_revision SET state = CASE WHEN cancelled THEN 'cancelled' ELSE 'published' END;

-- A wording that was corrected before its day never takes effect, even if the correction was then cancelled.
UPDATE knowledge_revision AS draft SET state = 'superseded', until = effective
WHERE NOT cancelled AND EXISTS (
    SELECT FROM knowledge_revision AS later
    WHERE (later.document_id, later.effective) = (draft.document_id, draft.effective) AND later.number > draft.number
        AND (later.created AT TIME ZONE %(zone)s)::date < draft.effective
);

UPDATE knowledge_upload SET choices = jsonb_build_object('effective', effective) WHERE effective IS NOT NULL;

UPDATE knowledge_outcome SET position = ranked.position
FROM (SELECT id, row_number() OVER (PARTITION BY upload_id ORDER BY id) - 1 AS position FROM knowledge_outcome) ranked
WHERE ranked.id = knowledge_outcome.id;

SET CONSTRAINTS ALL IMMEDIATE;
"""


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0005_change_sets")]
    operations = [
        migrations.RunSQL([(step, {"zone": settings.TIME_ZONE}) for step in FILL.split(";\n\n")]),
        migrations.RemoveField("revision", "cancelled"),
        migrations.RemoveField("upload", "effective"),
    ]
