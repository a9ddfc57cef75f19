"""Small regulations and lists for the tests of importing, and what answers from them."""

import io
import zipfile
from datetime import date
from pathlib import Path

from django.utils import timezone

from knowledge.models import Revision
from tests.knowledge.changes.conftest import rows

LATER = date(2099, 4, 1)


def rule(amount, since="", title="国内旅費規程"):
    return (
        f"# {title}\n\n第1条（目的）\nこの規程は、社員が業務のため国内に出張する場合の旅費について定める。\n\n"
        f"第2条（日当）\n日当は1日につき{amount}円とする。\n\n"
        "第3条（精算）\n出張者は帰着後5日以内に領収書を添えて所属長に精算を申請しなければならない。\n"
    ) + (f"\n附則\nこの規程は、{since}から施行する。\n" if since else "")


def parking(amount, since=""):
    return f"# 駐車場規程\n\n第1条（目的）\n駐車場の利用を定める。\n\n第2条（料金）\n月{amount}円とする。\n" + (
        f"\n附則\nこの規程は、{since}から施行する。\n" if since else ""
    )


def answering(word="日当は1日", day=None):
    found = Revision.objects.published(date.max).in_force(day or timezone.localdate()).filter(text__contains=word)
    return [
        (each.document.key, next(line for line in each.text.splitlines() if word in line))
        for each in found.exclude(document__key="travel")
    ]


def brief(reports):
    return [(Path(r["path"]).name, r["status"], r["error"], r["warnings"]) for r in reports]


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def faq(*answers):
    return rows(*({"title": title, "text": text} for title, text in answers))


FAQ = [
    ("慶弔見舞金はいくらですか", "結婚祝金は30,000円です。"),
    ("社宅に入れますか", "転勤者は社宅に入れます。総務部に申請してください。"),
    ("健康診断はいつですか", "毎年6月に本社の会議室で行います。"),
    ("自転車で通勤できますか", "保険に加入すれば自転車で通勤できます。"),
]
