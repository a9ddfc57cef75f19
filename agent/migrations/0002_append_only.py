"""Postgres itself refuses to change the audit log. Only a purge, which says so, may delete from it."""

from django.db import migrations

GUARD = """
CREATE FUNCTION agent_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'UPDATE' AND current_setting('tadoru.allow', true) = TG_OP THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION 'The audit log is append-only: % on % is refused', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'insufficient_privilege';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON agent_record
    FOR EACH STATEMENT EXECUTE FUNCTION agent_refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON agent_walk
    FOR EACH STATEMENT EXECUTE FUNCTION agent_refuse_change();
CREATE TRIGGER ends_once BEFORE UPDATE ON agent_walk
    FOR EACH ROW WHEN (OLD.status <> 'running') EXECUTE FUNCTION agent_refuse_change();
"""


class Migration(migrations.Migration):
    dependencies = [("agent", "0001_initial")]
    operations = [migrations.RunSQL(GUARD, "DROP FUNCTION agent_refuse_change CASCADE")]
