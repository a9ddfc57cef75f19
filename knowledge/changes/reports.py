"""What became of each file of an import. The command prints it, and uploads store it."""

from typing import Any, NotRequired, TypedDict

from knowledge.changes.questions import Choices
from knowledge.errors import Refused


class Option(TypedDict):
    label: str
    answers: dict[str, Choices]  # By the position of the file.


class Report(TypedDict):
    path: str
    status: str  # imported, revised, unchanged or failed. The first two are shown as waiting until they are approved.
    error: str
    warnings: list[str]
    documents: list[dict[str, Any]]
    digest: NotRequired[str]  # Of its wording, for finding clashes. It is not shown.
    options: NotRequired[list[Option]]  # The error is a question, and these are its answers.


def failure(path: str, error: Refused | str, options: list[Option] | None = None) -> Report:
    report = Report(path=path, status="failed", error=str(error), warnings=[], documents=[])
    if options:
        report["options"] = options
    return report


def has_changes(report: Report) -> bool:
    return report["status"] in ("imported", "revised")
