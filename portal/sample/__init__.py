"""The demo's fictional company: the same regulations in Japanese and English, and three people."""

from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import Group, Permission, User
from django.db import transaction

from agent.audit import chain
from agent.models import Record
from knowledge.actions.folders import save_folder, set_grant
from knowledge.errors import Refused
from knowledge.models import Folder, Level
from portal.embedded.home import generated_secret

QUESTIONS = {
    "ja": [
        "有休は翌年に繰り越せますか？",
        "大阪に出張するときの宿泊費の上限はいくらですか？",
        "在宅勤務が多い月の通勤手当はどうなりますか？",
        "パソコンを紛失したら、いつまでに誰に報告すればいいですか？",
    ],
    "en": [
        "Can I carry unused paid leave over to next year?",
        "What is the lodging limit for a business trip to Osaka?",
        "What happens to my commuting allowance if I mostly work remotely?",
        "I lost my laptop. Who do I report it to, and how soon?",
    ],
}

# For each language: the company's folder, the folder that only HR may read, and whom to ask.
_FOLDERS = {
    "ja": ("こもれび計測", "人事部限定", "人事部（hr@komorebi.example）"),
    "en": ("Komorebi Instruments", "HR only", "Human Resources (hr@komorebi.example)"),
}
_GROUPS = {"admin": ("Employees", "HR"), "employee": ("Employees",), "reviewer": ("Employees", "Reviewers")}
_LOADED = "sample.loaded"


@transaction.atomic
def load() -> list[tuple[str, str, str]]:
    """Add the company, the first time only. Returns each user's role, name and password."""
    if settings.PRODUCTION:
        raise Refused("The sample company is never added to your own database.")
    if not Record.objects.filter(kind=_LOADED).exists():
        for language in _FOLDERS:
            _add_regulations(language)
        _group("Reviewers").permissions.add(Permission.objects.get_by_natural_key("review_walks", "agent", "walk"))
        chain.append(_LOADED, "", {})
    return [_ensure_user(role) for role in _GROUPS]


def _add_regulations(language: str) -> None:
    from knowledge.changes.importing import Import
    from knowledge.sources import archives

    name, hr_name, contact = _FOLDERS[language]
    company = save_folder(None, Folder(name=name, contact=contact))
    hr_only = save_folder(None, Folder(name=hr_name, parent=company, restricted=True, contact=contact))
    set_grant(None, company, _group("Employees"), Level.READ)
    directory = Path(__file__).parent / language
    for folder, source in ((company, directory), (hr_only, directory / "hr")):
        set_grant(None, folder, _group("HR"), Level.EDIT)
        files = (file for path in sorted(source.glob("*.md")) for file in archives.files(path))
        for report in Import(None, folder).run(files):
            if report["error"]:
                raise Refused(f"{report['path']}: {report['error']}")


def _ensure_user(role: str) -> tuple[str, str, str]:
    email, password = f"{role}@komorebi.example", generated_secret(settings.HOME, f"demo_{role}")[:16]
    user = User.objects.filter(email=email).first()
    if user is None:
        username = role
        while User.objects.filter(username=username).exists():  # Somebody's own account, which we leave alone.
            username += "-demo"
        user = User.objects.create_user(
            username, email, password, is_staff=role == "admin", is_superuser=role == "admin"
        )
        user.groups.add(*map(_group, _GROUPS[role]))
    elif not (user.is_active and user.check_password(password)):
        user.is_active = True
        user.set_password(password)
        user.save()
    return role, user.username, password


def _group(name: str) -> Group:
    return Group.objects.get_or_create(name=name)[0]
