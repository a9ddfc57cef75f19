"""A Messages API server on loopback, for the real SDK to talk to in tests and benchmarks.

    with MessagesAPI() as model:
        model.script([tool_use("search", queries=["leave"])], HttpError(529), "Twenty days.")

It also answers at Bedrock's and Vertex's paths, in their formats.
"""

import base64
import json
import re
import struct
import threading
import time
import traceback
import uuid
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests import messages_rules as rules

DELTA_CHARACTERS = 7
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def text(words):
    return {"type": "text", "text": words}


def tool_use(name, /, **input):
    return {"type": "tool_use", "name": name, "input": input}


def thinking(words="Let me think."):
    return {"type": "thinking", "thinking": words}


@dataclass
class Reply:
    """A string or a list of blocks. Without a stop reason it gets the natural one."""

    blocks: str | list
    stop_reason: str | None = None


@dataclass
class HttpError:
    status: int
    retry_after: float | None = None
    message: str = "The stand-in was told to fail."


@dataclass
class CutStream:
    """Sends `blocks`, then ends with no stop reason: tidily, or with `abrupt` by dropping the connection."""

    blocks: str | list = "The answer is"
    abrupt: bool = False


@dataclass
class Overload:
    """Sends `blocks`, then an overloaded_error event."""

    blocks: str | list = "The answer is"


@dataclass
class Stall:
    """Sends `blocks` if there are any, then nothing for `seconds` or until the server stops, then hangs up."""

    blocks: str | list = ""
    seconds: float = 600


class MessagesAPI:
    """`respond(request)` returns a string, a list of blocks, a Reply or a fault. It runs in the request's thread."""

    def __init__(self, respond=lambda request: "OK", delay=0.0, port=0):
        self.respond = respond
        self.delay = delay  # seconds before a reply starts
        self.pace = 0.0  # seconds between a stream's events
        self.requests = []  # every body, in order of arrival
        self.envelopes = []  # their (path, headers)
        self.usages = []  # what each reply was billed
        self.refused = []  # why a request was refused, or how `respond` broke
        self.cache = rules.PromptCache()
        self._port = port
        self._calls_after_thinking = set()
        self._stopped = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", self._port), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        """Plays the replies in order. One may be a function of the request. A further request is refused."""
        queue = deque(replies)

        def respond(request):
            rules.require(queue, f"The script had only {len(replies)} replies.")
            reply = queue.popleft()
            return reply(request) if callable(reply) else reply

        self.respond = respond

    def _answer(self, request, headers):
        """The reply or fault, and the message that it carries if any."""
        arrived = time.monotonic()
        if not (headers["x-api-key"] or headers.get("authorization", "").partition(" ")[2]):
            self.refused.append("No credentials were sent.")
            return HttpError(401, message=self.refused[-1]), None
        try:
            rules.check(request, self._calls_after_thinking)
            reply = self.respond(request)
        except Exception as error:
            self.refused.append(str(error) if isinstance(error, rules.InvalidRequestError) else traceback.format_exc())
            return HttpError(400, message=self.refused[-1]), None
        self._stopped.wait(arrived + self.delay - time.monotonic())
        if isinstance(reply, HttpError):
            return reply, None
        reply = Reply(reply) if isinstance(reply, str | list) else reply
        return reply, self._message(request, reply, arrived)

    def _message(self, request, reply, arrived):
        content, room = [], request["max_tokens"]
        stop_reason = getattr(reply, "stop_reason", None)
        for block in map(dict, rules.blocks_of(reply.blocks or [])):
            if block["type"] == "thinking":
                block["signature"] = rules.signature(rules.prompt(request), block["thinking"])
            if block["type"] == "tool_use":
                block.setdefault("id", f"toolu_{uuid.uuid4().hex[:24]}")
                stop_reason = stop_reason or "tool_use"
                if any(earlier["type"] == "thinking" for earlier in content):
                    self._calls_after_thinking.add(block["id"])
            if rules.tokens(block) > room:
                if block["type"] == "text":
                    content.append(text(block["text"].encode()[: room * 3].decode(errors="ignore")))
                stop_reason, room = "max_tokens", 0
                break
            content.append(block)
            room -= rules.tokens(block)
        usage = {**self.cache.usage(request, arrived), "output_tokens": max(1, request["max_tokens"] - room)}
        self.usages.append(usage)
        return {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": stop_reason or "end_turn",
            "stop_sequence": None,
            "usage": usage,
        }


def _events(message):
    usage = message["usage"]
    opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty, kind, field = ({**block, "input": {}}, "input_json_delta", "partial_json")
            whole = json.dumps(block["input"], ensure_ascii=False)
        else:
            field = block["type"]
            empty, kind, whole = ({**dict.fromkeys(block, ""), "type": field}, f"{field}_delta", block[field])
        deltas = [
            {"type": kind, field: whole[n : n + DELTA_CHARACTERS]} for n in range(0, len(whole), DELTA_CHARACTERS)
        ]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}


def _error(status, message):
    return {"type": "error", "error": {"type": ERROR_TYPES.get(status, "api_error"), "message": message}}


def _sse(event):
    return f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def _aws_frame(event):
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    fields = {b":message-type": b"event", b":event-type": b"chunk", b":content-type": b"application/json"}
    headers = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):  # Clients hang up when they cancel or time out.
            super().handle()

    def do_POST(self):
        api, path = self.server.api, unquote(self.path.partition("?")[0])
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if bedrock := re.fullmatch(r"/model/(.+)/invoke(-with-response-stream)?", path):
            request |= {"model": bedrock[1], "stream": bool(bedrock[2])}
        elif vertex := re.search(r"/publishers/anthropic/models/(.+):(streamRaw|raw)Predict$", path):
            request["model"] = vertex[1]
        elif path != "/v1/messages":
            api.refused.append(f"There is nothing at {path}.")
            return self._send_json(404, _error(404, api.refused[-1]))
        if path != "/v1/messages":
            del request["anthropic_version"]
        api.requests.append(request)
        api.envelopes.append((path, self.headers))
        reply, message = api._answer(request, self.headers)
        if isinstance(reply, HttpError):
            return self._send_json(reply.status, _error(reply.status, reply.message), reply.retry_after)
        if request.get("stream") and not (isinstance(reply, Stall) and not reply.blocks):
            self._stream(reply, message, bedrock)
        elif isinstance(reply, Reply):
            self._send_json(200, message)
        elif isinstance(reply, Overload):
            self._send_json(529, _error(529, "Overloaded"))
        else:
            self._hang_up(reply)
        return None

    def _send_json(self, status, body, retry_after=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        if retry_after is not None:
            self.send_header("retry-after", str(retry_after))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, reply, message, bedrock):
        events = list(_events(message))
        if not isinstance(reply, Reply):
            events = events[:-3] + [_error(529, "Overloaded")] * isinstance(reply, Overload)
        self.send_response(200)
        self.send_header("content-type", "application/vnd.amazon.eventstream" if bedrock else "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        frames, pace = (list(map(_aws_frame if bedrock else _sse, events)), self.server.api.pace)
        for data in frames if pace else [b"".join(frames)]:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
            self.server.api._stopped.wait(pace)
        if isinstance(reply, Stall) or getattr(reply, "abrupt", False):
            self._hang_up(reply)
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _hang_up(self, fault):
        self.server.api._stopped.wait(getattr(fault, "seconds", 0))
        self.close_connection = True
