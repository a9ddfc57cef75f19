"""The ways in, each used as a person or a program would use it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from io import StringIO

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from knowledge.errors import Refused
from knowledge.models import Document
from knowledge.models.uploads import Upload
from knowledge.sources import uploading
from portal.accounts import tokens
from tests.knowledge.changes.lifecycle_model import Text
from tests.portal.admin.desk import Desk, url

JAPANESE = """\
# {0.title}

## 第1条（目的）

この規程は、従業員が会社の命令により国内に出張するときの旅費について、必要な事項を定める。

## 第2条（日当）

出張の日当は、1日につき{0.rate}円とする。

## 第3条（宿泊費）

宿泊費は、1泊につき{0.cap}円を上限として実費を支給する。"""
ENGLISH = """\
# {0.title}

{1}## Article 1 Purpose

These rules say what the company pays to employees who travel within the country on its business.

## Article 2 Allowance

The daily allowance is {0.rate} yen.

## Article 3 Lodging

Lodging is paid at cost, up to {0.cap} yen a night."""


def markdown(text):
    day = text.states
    if text.title.isascii():
        return ENGLISH.format(text, f"Effective date: {day:%B} {day.day}, {day.year}\n\n" if day else "")
    if not day:
        return JAPANESE.format(text)
    year = f"令和{day.year - 2018}" if day.day % 2 else day.year
    return f"{JAPANESE.format(text)}\n\n## 附則\n\nこの規程は、{year}年{day.month}月{day.day}日から施行する。"


@dataclass(frozen=True)
class File:
    text: Text
    front_matter: date | None = None

    @property
    def data(self):
        head = f"---\neffective: {self.front_matter}\n---\n" if self.front_matter else ""
        return (head + markdown(self.text)).encode()


def api_client(user):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(user, 'test', days=9999, may_write=True)}"})


def buttons(page):
    return page.all("//main//button")


def press_first(page, *labels, **typed):
    """A page's main button is named for what it will do, which depends on the folder."""
    return page.press(next(label for label in labels if label in buttons(page)), **typed)


class Ways:
    """One person's ways to the one document of a folder.

    Those that take a file also take `choices`, and `answer`, which picks one of a question's options.
    """

    def __init__(self, user, folder, directory):
        self.desk, self.api, self.folder, self.path = Desk(user), api_client(user), folder, directory / "travel.md"

    @property
    def document(self):
        return Document.objects.get(folder=self.folder)

    def editor(self, text, effective, ends, scheduled=None):
        """Returns the page, previewed."""
        typed = {"title": text.title, "text": markdown(text), "effective": effective or "", "ends": ends or ""}
        if not self.folder.documents.exists():
            return self.desk.open("knowledge_document_add", folder=self.folder.pk).press("Preview", **typed)
        page = self.desk.open(
            "knowledge_document_change", self.document.pk, **{"revision": scheduled} if scheduled else {}
        )
        further = {"further": "on"} if not scheduled and "This is a further revision" in page else {}
        return page.press("Preview", **typed, **further)

    def put(self, text, choices):
        body = {"title": text.title, "text": f"{markdown(text)}\n\n<!-- Ask the union first. -->", **choices}
        reply = self.api.put(f"/api/documents/{self.document.key}", body, "application/json")
        assert reply.status_code in (200, 202), reply.text

    def command(self, file, choices, answer):
        self.path.write_bytes(file.data)
        flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in choices.items()]
        output = StringIO()
        with suppress(Refused):
            arguments = [self.path, "--folder", self.folder.name, "--json", *flags]
            call_command("import_documents", *arguments, stdout=output, stderr=StringIO())
        if more := self._answered(json.loads(output.getvalue()), answer):
            self.command(file, choices | more, answer)

    def post(self, file, choices, answer):
        fields = {"folder": self.folder.pk, "files": SimpleUploadedFile(self.path.name, file.data), **choices}
        uploading.process(job := self.api.post("/api/uploads", fields).json()["id"])
        [report] = self.api.get(f"/api/uploads/{job}").json()["files"]
        if more := self._answered(report, answer):
            self.post(file, choices | more, answer)

    def upload(self, file, choices, answer, preview):
        """Returns the upload's page, once it has no more questions."""
        chosen = SimpleUploadedFile(self.path.name, file.data)
        page = self.desk.open("knowledge_upload_add", folder=self.folder.pk)
        page.press("Upload", chosen=chosen, preview=preview and "on", **choices)
        upload = Upload.objects.latest("pk")
        while True:
            uploading.process(upload.pk)
            page, report = self.desk.open("knowledge_upload_detail", upload.pk), upload.outcomes.get().report
            if "options" not in report:
                assert not report["error"], report
                return page
            options = [option["answers"]["0"] for option in report["options"]]
            page.press("Answer and preview", **{"file-0": options.index(answer(options))})

    def restore(self, number, effective):
        page = self.desk.open("knowledge_document_restore", self.document.pk, number)
        return page.press("Restore", effective=effective or "")

    def dates(self, number, effective, ends):
        page = self.desk.open("knowledge_document_dates", self.document.pk, number)
        return page.press("Save", effective=effective, ends=ends or "")

    def cancel(self, number):
        return self.desk.post(url("knowledge_document_cancel", self.document.pk, number), {"sent": ""})

    def withdraw(self, withdrawn):
        label = "Withdraw" if withdrawn else "Reinstate"
        return self.desk.act(label.lower(), self.document).press(label)

    @staticmethod
    def _answered(report, answer):
        if not report.get("options"):
            assert not report["error"], report
            return None
        picked = answer([option["answers"]["0"] for option in report["options"]])
        return None if "skip" in picked else picked
