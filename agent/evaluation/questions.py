"""Reading a question set."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from agent.walk.limits import clean_question
from knowledge.errors import Refused
from knowledge.parsing.formats.decoding import decode


class Question(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = ""
    question: str
    gold: list[str] | None = None  # Document or section IDs. Empty if there is no answer; absent if unknown.
    answer: str | None = None
    kind: str | None = None

    _clean = field_validator("question")(clean_question)


def read(path: Path) -> list[Question]:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from error
    questions = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            questions += [Question.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            problem = error.errors()[0]
            raise Refused(f"{path}, line {number}: {' '.join(map(str, problem['loc']))} {problem['msg']}.") from error
        except Refused as error:
            raise Refused(f"{path}, line {number}: {error}") from error
    if not questions:
        raise Refused(f"{path} holds no questions: write one JSON object a line, each with a “question”.")
    return questions
