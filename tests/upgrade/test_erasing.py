"""Records that the first release wrote can be erased from, and still verify."""

from tests.processes import SECRETS, own_servers
from tests.upgrade.test_format_1 import DUMP, FACTS


def test_erasing_from_the_first_release(tmp_path):
    (checkpoint := tmp_path / "checkpoint").write_text(FACTS["checkpoint"])
    settings = SECRETS | {"TADORU_AUDIT_KEY": FACTS["audit_key"], "TADORU_AUDIT_CHECKPOINT": str(checkpoint)}
    with own_servers(tmp_path, TADORU_URL="http://localhost", **settings) as tadoru:
        tadoru.run("restore", DUMP)
        tadoru.sql("UPDATE agent_review SET held = false RETURNING 1")
        [(key,)] = tadoru.sql(f"SELECT key FROM knowledge_document WHERE id = {FACTS['leave']}")
        for words, options in (("15 days of annual", ["--revision", "3"]), ("Leave Policy", [])):
            copies = f"SELECT number FROM agent_record WHERE strpos(data::text, '{words}') > 0"
            assert tadoru.sql(copies)
            tadoru.run("erase_document", key, "--as", "admin", "--reason", "A mistake", "--yes", *options)
            assert not tadoru.sql(copies)
            tadoru.run("verify_audit")
