import pytest

from knowledge.errors import Refused
from portal.operations.production import require_production_settings
from tests.processes import SECRETS, Tadoru


@pytest.fixture
def tadoru(tmp_path):
    """Pointed at servers that are not there."""
    return Tadoru(
        tmp_path, DATABASE_URL=f"postgresql://me:hunter2@/db?host={tmp_path}", REDIS_URL=f"unix://{tmp_path}/r"
    )


def test_the_web_server_refuses_to_start_without_its_secrets(tadoru):
    assert "TADORU_SECRET_KEY, TADORU_AUDIT_KEY, TADORU_URL" in tadoru.refusal("serve")


@pytest.mark.parametrize("weak", ["changeme", "a" * 64])
def test_a_weak_secret_is_refused(settings, monkeypatch, weak):
    for name in [*SECRETS, "TADORU_URL", "REDIS_URL"]:
        monkeypatch.setenv(name, "set")
    settings.PRODUCTION, settings.AUDIT_KEY = True, weak
    with pytest.raises(Refused, match="TADORU_AUDIT_KEY must be 50 or more random"):
        require_production_settings()


def test_the_demo_stays_out_of_an_operators_database(tadoru):
    assert "unset DATABASE_URL" in tadoru.refusal("demo")


def test_the_deployment_checks_pass(tadoru):
    report = tadoru.run("check", "--deploy", "--fail-level=WARNING", TADORU_URL="https://tadoru.test", **SECRETS)
    assert "no issues (0 silenced)" in report


def test_an_unreachable_database_is_one_sentence(tadoru):
    sentence = tadoru.refusal("add_user", "aoi")
    assert sentence.startswith("Cannot reach PostgreSQL")
    assert "hunter2" not in sentence


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "sqlite:///db"),
        ("DATABASE_URL", "postgresql://me:pass/word@localhost/db"),
        ("TADORU_TIME_ZONE", "Tokyo"),
        ("TADORU_URL", "tadoru.test"),
        ("TADORU_WALK_TURNS", "six"),
    ],
)
def test_a_mistyped_setting_is_named(tadoru, name, value):
    assert tadoru.refusal("check", **{name: value}).startswith(f"{name} must")
