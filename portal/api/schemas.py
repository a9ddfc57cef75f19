"""The field types, checks and error replies that all endpoints share."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Schema
from ninja.errors import ValidationError
from pydantic import BaseModel, BeforeValidator, ConfigDict

from knowledge.parsing import dates

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # Postgres cannot store a NUL character.
Day = Annotated[date, BeforeValidator(lambda value: dates.parse(str(value)[:100]))]  # Any spelling that imports take.


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt `as_of` must not quietly mean today.


class Problem(Schema):
    detail: str


def refuse_unknown_fields(operation: Callable[..., object]) -> Callable[..., object]:
    """Refuse query and form fields that would be ignored, as Body does for JSON."""

    @wraps(operation)
    def checked(request: HttpRequest, **arguments: object) -> object:
        unknown = request.GET.keys() - (arguments if request.method == "GET" else ())
        if request.FILES:
            unknown |= {*request.POST, *request.FILES} - arguments.keys()
        if unknown:
            raise ValidationError([{"loc": [name], "msg": "Not expected here"} for name in sorted(unknown)])
        return operation(request, **arguments)

    return checked


def with_errors(schema: object, status: int = 200) -> dict[Any, object]:
    """An endpoint's responses: its own, and the errors that any endpoint may return."""
    return {status: schema, frozenset({400, 401, 403, 404, 409, 413, 422, 429}): Problem}
