"""What became of each file of an import. The command prints it, and uploads store it."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NotRequired, TypedDict

from django.utils.translation import gettext as _

from knowledge.changes.questions import Choices
from knowledge.errors import Refused


class Option(TypedDict):
    label: str
    answers: dict[str, Choices]  # By the position of the file.


class Report(TypedDict):
    path: str
    status: str  # imported, revised, unchanged or failed.
    error: str
    warnings: list[str]
    documents: list[dict[str, Any]]
    digest: NotRequired[str]  # Of its wordings, if they can clash with another file's. It is not shown.
    options: NotRequired[list[Option]]  # The error is a question, and these are its answers. A clash has them once.


def failure(path: str, error: Refused | str, options: list[Option] | None = None) -> Report:
    report = Report(path=path, status="failed", error=str(error), warnings=[], documents=[])
    if options is not None:
        report["options"] = options
    return report


def left_out(path: str) -> Report:
    return Report(path=path, status="unchanged", error="", warnings=[_("Left out.")], documents=[])


def waiting(report: Report) -> Report:
    """As it is shown while its change set waits for approval."""
    return report | {"status": "waiting"} if has_changes(report) else report


def listed(keys: Iterable[str]) -> str:
    shown = list(islice(keys, 11))
    return ", ".join(shown[:10]) + " …" * (len(shown) > 10)


def has_changes(report: Report) -> bool:
    return report["status"] in ("imported", "revised")
