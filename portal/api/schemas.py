"""What every endpoint takes and gives."""

from typing import Annotated, Any, TypeVar

from django.db.models import Model, QuerySet
from ninja import Field, Schema
from pydantic import BaseModel, ConfigDict

from knowledge.errors import NotFound

Row = TypeVar("Row", bound=Model)
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # Postgres holds no NUL.


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt `as_of` must not quietly mean today.


class Problem(Schema):
    detail: str


def gives(schema: object, status: int = 200) -> dict[Any, object]:
    return {status: schema, frozenset({400, 401, 403, 404, 409, 422, 429}): Problem}


def found(rows: QuerySet[Row]) -> Row:
    if (row := rows.first()) is None:
        raise NotFound
    return row
