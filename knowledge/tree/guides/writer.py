"""Asking the model for a node's label and guide, and for its children's cards. Nothing here touches the database."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext, gettext_noop

from knowledge import claude
from knowledge.tree.extracts import clip, text_hash

if TYPE_CHECKING:
    from anthropic.types import Usage

PROMPT = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
CALL_CHARACTERS, CALL_ITEMS, REPLY_TOKENS = 60_000, 24, 8000
LABEL_BYTES, GUIDE_BYTES, LINE_BYTES, WORDS_BYTES = 80, 700, 240, 400
FAILURES_IN_A_ROW = 4  # After these, the model is not called again in this compile.

UNREACHABLE = gettext_noop("The model could not be reached, or refused the request.")
MALFORMED = gettext_noop("The model's reply was malformed or incomplete.")


@dataclass(frozen=True)
class Child:
    title: str
    text: str = ""  # The whole text of a leaf.
    summary: str = ""  # The guide of any other child, if it has one.


@dataclass(frozen=True)
class GuideInput:
    """Everything that the model is told about one node."""

    name: str
    children: Sequence[Child]

    @property
    def hash(self) -> str:
        return text_hash(self.name, *(part for c in self.children for part in (c.title, c.text, c.summary)))


@dataclass
class Card:
    line: str
    words: str


@dataclass
class Written:
    """What the model wrote for one node."""

    input_hash: str
    label: str = ""
    guide: str = ""
    cards: dict[int, Card] = field(default_factory=dict)  # By the child's index.
    fault: str = ""
    calls: int = 0
    usages: list["Usage"] = field(default_factory=list)


class Writer:
    """Calls the model, and counts the calls and failures of one compile."""

    def __init__(self) -> None:
        self.calls = 0
        self.failures = 0
        self.last_error = ""

    def write(self, inputs: Mapping[int, GuideInput]) -> dict[int, Written]:
        """The result for each node's input, under the same key."""
        with ThreadPoolExecutor(max(settings.COMPILE_CONCURRENCY, 1)) as threads:
            results = dict(zip(inputs, threads.map(self._write, inputs.values()), strict=True))
        self.calls += sum(written.calls for written in results.values())
        return results

    def _write(self, source: GuideInput) -> Written:
        """Whatever is usable in the model's replies. More text than one call holds is read in several."""
        written = Written(source.hash)
        for batch in _batches(source.children):
            items = [
                {"n": n, "title": child.title} | ({"text": child.text} if child.text else {"summary": child.summary})
                for n, (_, child) in enumerate(batch, 1)
            ]
            context = {key: text for key, text in (("name", source.name), ("so_far", written.guide)) if text}
            reply = self._call(context | {"items": items}, written)
            written.label, written.guide = _line(reply, "label", LABEL_BYTES), _line(reply, "guide", GUIDE_BYTES)
            complete = bool(written.label and written.guide)
            for n, (index, child) in enumerate(batch, 1):
                if not (card := _card(_field(reply.get("cards"), str(n)))):
                    complete &= not (child.text or child.summary)  # A child that is only a title needs no card.
                elif index in written.cards:
                    written.cards[index].words += f", {card.words}"  # A later piece of a long text.
                else:
                    written.cards[index] = card
            if not complete:
                written.fault = written.fault or MALFORMED
        return written

    def _call(self, message: dict[str, Any], written: Written) -> dict[str, Any]:
        if self.failures >= FAILURES_IN_A_ROW:
            written.fault = self.last_error
            return {}
        written.calls += 1
        try:
            # Streamed, so that the timeout limits a silence and not the length of the reply.
            with claude.client().messages.stream(
                model=settings.COMPILE_MODEL,
                max_tokens=REPLY_TOKENS,
                system=PROMPT,
                messages=[{"role": "user", "content": json.dumps(message, ensure_ascii=False, separators=(",", ":"))}],
                output_config={"format": {"type": "json_schema", "schema": _schema(len(message["items"]))}},
            ) as stream:
                reply = stream.get_final_message()
            written.usages.append(reply.usage)
            text = "".join(block.text for block in reply.content if block.type == "text")
        except Exception as error:  # Cloud credentials fail with errors of their own libraries.
            # Only the kind is kept: the message could quote the request, and other folders show this fault too.
            status = getattr(error, "status_code", None)
            self.last_error = written.fault = f"{UNREACHABLE} ({type(error).__name__}{f', {status}' if status else ''})"
            self.failures += 1
            return {}
        self.failures = 0
        if reply.stop_reason != "end_turn":
            written.fault = f"{MALFORMED} ({reply.stop_reason})"
            return {}
        try:
            # An endpoint that ignores the schema may put a code fence around the object.
            parsed: dict[str, Any] = json.loads(text[text.find("{") : text.rfind("}") + 1], strict=False)
        except (ValueError, RecursionError):
            return {}
        return parsed


def explain(fault: str) -> str:
    """A stored fault, in the viewer's language."""
    sentence, bracket, detail = fault.partition(" (")
    return sentence and gettext(sentence) + bracket + detail


def _batches(children: Sequence[Child]) -> Iterator[list[tuple[int, Child]]]:
    batch: list[tuple[int, Child]] = []
    size = 0
    for index, child in enumerate(children):
        for start in range(0, len(child.text) or 1, CALL_CHARACTERS):
            piece = Child(child.title, child.text[start : start + CALL_CHARACTERS], child.summary)
            if batch and (size + len(piece.text) > CALL_CHARACTERS or len(batch) == CALL_ITEMS):
                yield batch
                batch, size = [], 0
            batch.append((index, piece))
            size += len(piece.text)
    yield batch


def _schema(items: int) -> dict[str, Any]:
    """Each item has a required key, so a model that keeps to the schema can skip none.

    The cards come first, so that the guide is written after every item has been weighed.
    """

    def record(properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    text = {"type": "string"}
    cards = record({str(n): {"$ref": "#/$defs/card"} for n in range(1, items + 1)})
    card = record({"line": text, "words": {"type": "array", "items": text}})
    return record({"cards": cards, "guide": text, "label": text}) | {"$defs": {"card": card}}


def _field(reply: object, key: str) -> object:
    return reply.get(key) if isinstance(reply, dict) else None


def _line(reply: object, key: str, size: int) -> str:
    return clip(text, size) if isinstance(text := _field(reply, key), str) else ""


def _card(reply: object) -> Card | None:
    line, words = _line(reply, "line", LINE_BYTES), _field(reply, "words")
    listed = [word for word in (words if isinstance(words, list) else [words]) if isinstance(word, str)]
    return Card(line, clip(", ".join(listed), WORDS_BYTES)) if line else None
