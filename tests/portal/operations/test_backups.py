import stat

import psycopg
import pytest

from tests.processes import Tadoru, own_servers

RULE = "# 旅費規程\n\n第1条（宿泊費）\n宿泊費の上限は1泊12,000円とする。\n"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """A company on the private servers, with one walk on record and a backup."""
    tadoru = Tadoru(tmp_path_factory.mktemp("old"))
    (tadoru.directory / "travel.md").write_text(RULE)
    tadoru.run("import_documents", "travel.md", "--folder", "規程", "--readers", "Staff")
    tadoru.run("add_user", "aoi", "--group", "Staff")
    [tadoru.walk] = tadoru.json("ask", "宿泊費の上限は？", "--as", "aoi")
    tadoru.run("backup", "move.dump")
    tadoru.dump = tadoru.directory / "move.dump"
    return tadoru


def test_only_its_owner_may_read_a_backup(old):
    assert stat.S_IMODE(old.dump.stat().st_mode) == 0o600


def test_a_backup_moves_to_ones_own_servers_whole_or_not_at_all(old, tmp_path):
    key = (old.directory / "home/secrets/audit_key").read_text()
    with own_servers(tmp_path, TADORU_AUDIT_KEY=key) as new:
        (tmp_path / "cut.dump").write_bytes(old.dump.read_bytes()[:-500])
        assert new.refusal("restore", "cut.dump").startswith("pg_restore: error")
        assert new.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []

        new.run("restore", old.dump)
        [(epoch,)] = new.sql("SELECT epoch FROM knowledge_contentversion")
        assert str(epoch) != old.run("shell", "-v0", "-c", "print(ContentVersion.objects.get().epoch)").strip()
        [walk] = new.json("ask", "宿泊費の上限は？", "--as", "aoi")
        assert "12,000円" in walk["answer"]
        assert walk["citations"] == old.walk["citations"]
        assert {str(pk) for (pk,) in new.sql("SELECT id FROM agent_walk")} == {old.walk["walk"], walk["walk"]}
        new.run("verify_audit")
        with pytest.raises(psycopg.Error, match="append-only"):
            new.sql("DELETE FROM agent_record")

        assert "not empty" in new.refusal("restore", old.dump)
