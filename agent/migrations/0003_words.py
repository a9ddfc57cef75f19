"""An index for finding walks by words in any language: every run of three bytes, spaces aside, that a walk holds.

pg_trgm would miss the many Japanese words of two characters.
"""

from django.db import migrations

INDEX = """
CREATE FUNCTION agent_triples(words text) RETURNS bytea[] IMMUTABLE PARALLEL SAFE COST 10000 RETURN ARRAY(
    SELECT triple
    FROM convert_to(upper(normalize(words, NFKC)), 'UTF8') bytes, generate_series(1, length(bytes) - 2) start,
        substr(bytes, start, 3) triple
    WHERE position(' '::bytea IN triple) = 0
);
CREATE INDEX walks_by_words ON agent_walk USING gin (agent_triples(question || ' ' || answer))
    WITH (gin_pending_list_limit = 512);
"""


class Migration(migrations.Migration):
    dependencies = [("agent", "0002_append_only")]
    operations = [migrations.RunSQL(INDEX, "DROP FUNCTION agent_triples CASCADE")]
