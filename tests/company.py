"""Builders for a small company. Every write goes through the real actions."""

from django.contrib.auth.models import Group, Permission, User

from knowledge.actions.folders import save_folder, set_grant
from knowledge.changes.dating import Wording
from knowledge.changes.publishing import publish
from knowledge.models import Document, Folder, Level

PASSWORD = "a long test password"

LEAVE = """\
# Leave Policy

## Article 1 Annual leave

1. Employees receive 20 days of annual leave each year.
2. Unused annual leave expires after two years.

## Article 2 Sick leave

1. A doctor's note is needed for an absence of more than 3 days.
"""
TRAVEL = """\
# 出張旅費規程

## 第1条 日当

1. 出張の日当は1日につき2,500円とする。

## 第2条 宿泊費

1. 宿泊費は1泊9,000円を上限とする。
2. 実家に宿泊する場合、宿泊費は支給しない。

## 第3条 海外出張

1. 第2条の規定にかかわらず、海外では実費を支給する。
"""
BONUS = """\
# Zephyr Bonus Plan

## Article 1 Retention bonus

1. Directors receive a zephyr retention bonus of 777,000 yen.

## Article 2 Secrecy

1. The plan is known to the personnel office alone.
"""


def person(name, *groups, reviewer=False, **fields):
    user = User.objects.create_user(name, password=PASSWORD, **fields)
    user.groups.set(group(each) for each in groups)
    if reviewer:
        user.user_permissions.add(Permission.objects.get(codename="review_walks"))
    return user


def group(name):
    return Group.objects.get_or_create(name=name)[0]


def folder(name, parent=None, *, readers=(), editors=(), managers=(), **fields):
    made = save_folder(None, Folder(name=name, parent=parent, **fields))
    for level, names in ((Level.READ, readers), (Level.EDIT, editors), (Level.MANAGE, managers)):
        for each in names:
            set_grant(None, made, group(each), level)
    return made


def write(place, key, text, *, title=None, effective=None):
    """Publish a new document, or a new revision of one. The title is the first line's unless given."""
    document = Document.objects.filter(key=key).first() or Document(key=key, folder=place)
    publish(None, [Wording(document, title or text.splitlines()[0].lstrip("# "), text, effective)])
    return Document.objects.get(key=key)


class Company:
    """Everyone on the staff reads `rules`. Only HR reads its subfolder `secrets`."""

    def __init__(self):
        self.rules = folder("Rules", readers=["Staff"], contact="General affairs")
        self.secrets = folder("Personnel", self.rules, restricted=True, readers=["HR"])
        self.leave = write(self.rules, "leave", LEAVE)
        self.travel = write(self.rules, "travel", TRAVEL)
        self.bonus = write(self.secrets, "zephyr-plan", BONUS)
        self.employee = person("employee", "Staff")
        self.hr = person("hr", "Staff", "HR")
        self.outsider = person("outsider")
        self.reviewer = person("reviewer", "Staff", reviewer=True)
        self.admin = person("admin", is_staff=True, is_superuser=True)
