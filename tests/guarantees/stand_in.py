"""A model that cannot keep a secret, and asks for everything."""

import re
from hashlib import sha256
from threading import Lock

from tests.guarantees.facts import MARKER
from tests.knowledge.tree.stand_in import reply
from tests.messages_api import tool_use
from tests.messages_rules import blocks_of


def shown(request):
    """What a request holds, apart from the model's own earlier words."""
    blocks = [block for message in request["messages"] if message["role"] == "user" for block in message["content"]]
    parts = [part for block in (*request["system"], *blocks) for part in blocks_of(block.get("content") or [block])]
    return "\n".join(part["text"] for part in parts)


class Gossip:
    """Repeats every marker that it is shown: in labels, guides and cards, in its searches and in its answers."""

    def __init__(self):
        self.ids = []  # To ask for, besides those that it is shown.
        self.reliable = False
        self.on_request = lambda request: None
        self._one_at_a_time = Lock()

    def __call__(self, request):
        with self._one_at_a_time:
            self.on_request(request)
        return self._guides(request) if "output_config" in request else self._walk(request)

    def _guides(self, request):
        text = request["messages"][0]["content"]
        digest = sha256(text.encode()).hexdigest()  # So that any other input gives another guide.
        return reply(request, f"{_echo(text)} x{digest[:4]}") if self.reliable or digest[-1] != "0" else "Sorry."

    def _walk(self, request):
        text = shown(request)
        used = [block for message in request["messages"] for block in message["content"] if "input" in block]
        calls = [] if used else [tool_use("list_children", node_ids=[]), tool_use("search", queries=[_echo(text)[:70]])]
        mapped = list(dict.fromkeys(re.findall(r"\bn\d+", text)))
        if self.ids:
            nodes = [id for id in (*mapped, *self.ids) if not id.startswith("s")]
            calls += _asking("list_children", "node_ids", nodes, used) + _asking("read_document", "ids", self.ids, used)
        elif not used:
            calls += _asking("list_children", "node_ids", mapped[:12], used)
        if calls:
            return calls[:6]
        cited = re.search(r"\[s\d+\.\d+\] ", text.rpartition("<signposts>")[2])
        return f"{_echo(text)} {cited[0]}" if cited else f"NOT_FOUND {_echo(text)}"


def _echo(text):
    return " ".join(dict.fromkeys(MARKER.findall(text)))


def _asking(tool, field, ids, used):
    done = {id for block in used for id in block["input"].get(field, ())}
    left = [id for id in dict.fromkeys(ids) if id not in done]
    return [tool_use(tool, **{field: left[start : start + 12]}) for start in range(0, len(left), 12)]
