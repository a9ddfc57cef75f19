"""What every endpoint takes and gives."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Annotated, Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja import Field, Schema
from ninja.errors import ValidationError
from pydantic import BaseModel, BeforeValidator, ConfigDict

from knowledge.errors import NotFound
from knowledge.parsing import dates

Row = TypeVar("Row", bound=Model)
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # Postgres holds no NUL.
Day = Annotated[date, BeforeValidator(lambda value: dates.parse(str(value)[:100]))]  # Spelt as anywhere else.


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt `as_of` must not quietly mean today.


class Problem(Schema):
    detail: str


def strictly(operation: Callable[..., object]) -> Callable[..., object]:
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


def gives(schema: object, status: int = 200) -> dict[Any, object]:
    return {status: schema, frozenset({400, 401, 403, 404, 409, 413, 422, 429}): Problem}


def found(rows: QuerySet[Row]) -> Row:
    if (row := rows.first()) is None:
        raise NotFound
    return row
