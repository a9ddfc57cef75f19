"""What an import asks when a guess could put a wrong rule in force, and what a person can answer."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Literal, TypedDict, cast

from knowledge.errors import Refused


class Choices(TypedDict, total=False):
    """What a person has said of a file. It is stored as JSON, so days are ISO dates."""

    effective: str
    ends: str
    revises: str  # The ID of the document that the file is a new wording of.
    new: bool  # It is a document of its own, however like another.
    backdate: bool  # It is an earlier wording, and a later one is to stay in force.
    missing: Literal["withdraw", "keep"]  # The rows that the file no longer has.
    skip: bool


class Question(Refused):
    """The file waits for a person, and the wording in force stays."""

    def __init__(self, message: str, options: dict[str, Choices]) -> None:
        super().__init__(message)
        self.options = options  # By label.


def choices_in(fields: Mapping[str, Any]) -> Choices:
    """Those that a form, request or command line has made."""
    made = {name: fields[name] for name in Choices.__annotations__ if fields.get(name)}
    return cast(Choices, {name: str(value) if isinstance(value, date) else value for name, value in made.items()})


def day_in(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None
