"""An erasure, which says so, may change a record's data and a walk's answer. It may change nothing else of them."""

from django.db import migrations

ERASING = "current_setting('tadoru.allow', true) IS NOT DISTINCT FROM 'ERASE'"
ERASABLE = "'{answer,citations,cited}'::text[]"
GUARD = f"""
CREATE OR REPLACE TRIGGER append_only BEFORE DELETE OR TRUNCATE OR UPDATE OF number, at, kind, actor, walk_id, seal
    ON agent_record FOR EACH STATEMENT EXECUTE FUNCTION agent_refuse_change();
CREATE TRIGGER erase_only BEFORE UPDATE ON agent_record
    FOR EACH STATEMENT WHEN (NOT {ERASING}) EXECUTE FUNCTION agent_refuse_change();
CREATE OR REPLACE TRIGGER ends_once BEFORE UPDATE ON agent_walk FOR EACH ROW
    WHEN (OLD.status <> 'running' AND NOT ({ERASING} AND to_jsonb(OLD) - {ERASABLE} = to_jsonb(NEW) - {ERASABLE}))
    EXECUTE FUNCTION agent_refuse_change();
"""
BEFORE = """
DROP TRIGGER erase_only ON agent_record;
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON agent_record
    FOR EACH STATEMENT EXECUTE FUNCTION agent_refuse_change();
CREATE OR REPLACE TRIGGER ends_once BEFORE UPDATE ON agent_walk
    FOR EACH ROW WHEN (OLD.status <> 'running') EXECUTE FUNCTION agent_refuse_change();
"""


class Migration(migrations.Migration):
    dependencies = [("agent", "0004_default_permissions")]
    operations = [migrations.RunSQL(GUARD, BEFORE)]
