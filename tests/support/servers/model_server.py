"""A scripted model server on loopback, for every test that needs a model.

It speaks Anthropic messages, OpenAI chat completions and responses, and Ollama. Each completion
request takes the next step. A request that the real API would refuse, for its history, its size
or its timing, gets that API's error and takes none. Nor does a request to summarise the chat,
which `summarise` answers.

    with ModelServer([Call("read_file", {"path": "a.js"}), "It says hello."]) as server:
        choice = ModelChoice("openai", f"{server.url}/v1", "m")
"""

import contextlib
import itertools
import json
import select
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from tests.support.servers.model_errors import Fail, Json, error_body, openai_wait
from tests.support.servers.model_rules import CHECKS, ThinkingChain, over_limit

MODELS = ("m", "m2")
CONTEXT_TOKENS = 100_000
SUMMARISING = "You keep the notes of a long chat"
PIECE = 12  # Characters in one streamed piece.


@dataclass
class Call:
    name: str
    arguments: Json | str = field(default_factory=dict)
    """A string is sent as it is, so it can be broken. Ollama can only carry an object."""
    id: str | None = None
    """None makes a fresh one."""
    namespace: str | None = None
    freeform: bool = False
    """Its arguments are plain text. Only OpenAI's responses have this, and `namespace`."""


@dataclass
class Say:
    text: str = ""
    calls: Sequence[Call] = ()
    stop: str | None = None
    """end, tool_calls, length or refusal; None picks one of the first two."""
    thinking: str = ""
    hold: threading.Event | None = None
    """Pauses the stream after the first piece of text, until it is set."""
    pace: float = 0
    """The seconds between two pieces of text."""
    break_off: bool = False
    """Closes the connection after the text."""
    error: Json | None = None
    """Reported inside the stream, after the text."""
    input_tokens: int = 10
    output_tokens: int = 5
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    update: str = ""
    """A note before the calls, which Claude sends as thinking, and only if that is asked for."""


@dataclass
class Wait:
    """A rate limit, whose length is named only in OpenAI's words. Until it ends, none is served."""

    seconds: float
    in_stream: bool = False


@dataclass
class Raw:
    """A 200 with exactly this body."""

    body: str
    content_type: str = "text/event-stream"


Step = str | Call | Say | Fail | Wait | Raw


class ModelServer:
    def __init__(self, steps: Iterable[Step] = (), *, key: str | None = None) -> None:
        """Start serving. A request without the `key`, if any, gets a 401 that echoes its own."""
        self.steps = list(steps)
        self.key = key
        self.requests: list[Json] = []
        self.headers: list[dict[str, str]] = []
        """One for each of `requests`, with lower-case names."""
        self.paths: list[str] = []
        """Of every request, completion or not."""
        self.rejected: list[str] = []
        """Why each invalid history was refused."""
        self.dropped_thinking = 0
        """How many outdated blocks of Claude's were dropped, as their requests asked."""
        self.summarise: Callable[[Json], Step] = lambda _: "The creator wants a game."
        self.intercept: Callable[[Json], Step | None] = lambda _: None
        """Sees each valid request first, and may answer it in the script's place."""
        self.documents: dict[str, Json | Fail | Raw] = _documents(CONTEXT_TOKENS, {})
        """The answers to all other paths. Ollama's details are under /api/show/MODEL."""
        self.holding = threading.Event()
        """Set when a stream has reached its `hold`."""
        self.hung_up = threading.Event()
        """Set when a client has closed a held stream."""
        self._closing = threading.Event()
        self._model = self.documents["/v1/models/m"]
        self._closed_until = 0.0
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), lambda *a: _Handler(self, *a))
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def describe_models(self, *, context_tokens: int = CONTEXT_TOKENS, **details: Any) -> None:
        """Give the models this context size, and these further fields in their listing."""
        self.documents = _documents(context_tokens, details)
        self._model = self.documents["/v1/models/m"]

    def heard(self) -> str:
        return json.dumps(self.requests, ensure_ascii=False)

    def _take(
        self, dialect: str, body: Json, headers: dict[str, str]
    ) -> tuple[Step, ThinkingChain | None]:
        with self._lock:
            self.headers.append(headers)
            self.requests.append(body)
            chain = None
            try:
                CHECKS[dialect](body)
                if dialect == "anthropic":
                    chain = ThinkingChain(body, headers.get("anthropic-beta", ""))
                    self.dropped_thinking += chain.dropped
            except (ValueError, LookupError, TypeError) as fault:
                self.rejected.append(repr(fault))
                return Fail(400, f"Invalid request: {fault}"), None
            return self._next_step(dialect, body), chain

    def _next_step(self, dialect: str, body: Json) -> Step:
        if (left := self._closed_until - time.monotonic()) > 0:
            self.rejected.append("A request came before the wait was over.")
            return Wait(left)
        if refusal := over_limit(dialect, body, self._model):
            self.rejected.append(str(refusal.body))
            return refusal
        if (step := self.intercept(body)) is not None:
            return step
        if is_summarising(body):
            return self.summarise(body)
        return self.steps.pop(0) if self.steps else "Done."


def is_summarising(body: Json) -> bool:
    system = body.get("system") or body.get("instructions") or body.get("messages", [])[:1]
    return SUMMARISING in str(system)


def _documents(context: int, details: Json) -> dict[str, Any]:
    sizes = {"max_input_tokens": context, "max_model_len": context}
    entries = [{"id": name, "display_name": name, **sizes, **details} for name in MODELS]
    shown = {
        "capabilities": ["completion", "tools", "vision", "thinking"],
        "model_info": {"general.architecture": "llama", "llama.context_length": context},
    }
    return {
        "/v1/models": {"object": "list", "data": entries, "has_more": False},
        **{f"/v1/models/{entry['id']}": entry for entry in entries},
        "/api/tags": {"models": [{"name": name, "model": name} for name in MODELS]},
        **{f"/api/show/{name}": shown for name in MODELS},
    }


_ROUTES = {
    "/v1/messages": "anthropic",
    "/v1/chat/completions": "chat",
    "/v1/responses": "responses",
    "/api/chat": "ollama",
}


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, script: ModelServer, *arguments: Any) -> None:
        self.script = script
        with contextlib.suppress(ConnectionError):
            super().__init__(*arguments)

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        path = self.path.partition("?")[0]
        self.script.paths.append(path)
        self.dialect = _ROUTES.get(path, "ollama" if path.startswith("/api/") else "chat")
        sent = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if self.script.key is not None and sent != self.script.key:
            self.answer(Fail(401, f"Incorrect API key provided: {sent}."))
        elif path in _ROUTES:
            self.body = body
            step, self.chain = self.script._take(self.dialect, body, headers)
            self.answer(step)
        else:
            name = f"{path}/{body['model']}" if path == "/api/show" else path
            self.answer(self.script.documents.get(name, Fail(404, "Not found.")))

    do_GET = do_POST

    def answer(self, step: Step | Json) -> None:
        match step:
            case str():
                self.answer(Say(step))
            case Call():
                self.answer(Say(calls=[step]))
            case dict():
                self.whole(200, json.dumps(step), {})
            case Raw():
                self.whole(200, step.body, {"Content-Type": step.content_type})
            case Fail(body=str(message)):
                body = error_body(self.dialect, step.status, message)
                self.whole(step.status, json.dumps(body), step.headers)
            case Wait():
                self.script._closed_until = time.monotonic() + step.seconds
                error = openai_wait(step.seconds)
                self.answer(Say(error=error) if step.in_stream else Fail(429, {"error": error}))
            case Fail():
                self.whole(step.status, json.dumps(step.body), step.headers)
            case Say():
                self.send_response(200)
                kind = "application/x-ndjson" if self.dialect == "ollama" else "text/event-stream"
                self.send_header("Content-Type", kind)
                self.end_headers()
                stop = step.stop or ("tool_calls" if step.calls else "end")
                getattr(self, f"speak_{self.dialect}")(step, stop)

    def whole(self, status: int, text: str, headers: dict[str, str]) -> None:
        data = text.encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def send(self, **event: Any) -> None:
        line = json.dumps(event)
        if self.dialect != "ollama":
            name = f"event: {event['type']}\n" if "type" in event else ""
            line = f"{name}data: {line}\n"
        self.wfile.write(f"{line}\n".encode())

    def text_of(self, say: Say) -> Iterator[str]:
        """Yield the pieces of the text, with the pause and the fault that the step asks for."""
        pieces = _pieces(say.text)
        yield from pieces[:1]
        if say.hold is not None:
            self.script.holding.set()
            while not say.hold.is_set():
                if select.select([self.connection], [], [], 0.01)[0]:
                    self.script.hung_up.set()
                    raise ConnectionAbortedError
                if self.script._closing.is_set():
                    raise ConnectionAbortedError
        for piece in pieces[1:]:
            if say.pace:
                self.script._closing.wait(say.pace)
            yield piece
        if say.error is not None:
            if self.dialect == "responses":
                self.send(type="response.failed", response={"error": say.error})
            elif self.dialect == "anthropic":
                self.send(type="error", error=say.error)
            else:
                self.send(error=say.error["message"] if self.dialect == "ollama" else say.error)
        if say.break_off or say.error is not None:
            raise ConnectionAbortedError

    def calls_of(self, say: Say) -> Iterator[tuple[str, str, str]]:
        for call in say.calls:
            given = call.arguments
            fresh = f"call_{next(self.script._numbers)}"
            arguments = given if isinstance(given, str) else json.dumps(given)
            yield fresh if call.id is None else call.id, call.name, arguments

    def speak_anthropic(self, say: Say, stop: str) -> None:
        indexes = itertools.count()

        def block(start: Json, deltas: Iterable[Json]) -> None:
            index = next(indexes)
            self.send(type="content_block_start", index=index, content_block=start)
            for delta in deltas:
                self.send(type="content_block_delta", index=index, delta=delta)
            self.send(type="content_block_stop", index=index)

        def think(text: str) -> None:
            thoughts = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(text)]
            seal = {"type": "signature_delta", "signature": self.chain.sign(text)}
            block({"type": "thinking", "thinking": "", "signature": ""}, [*thoughts, seal])

        usage = {
            "input_tokens": say.input_tokens - say.cached_tokens - say.cache_write_tokens,
            "cache_creation_input_tokens": say.cache_write_tokens,
            "cache_read_input_tokens": say.cached_tokens,
            "output_tokens": 1,
        }
        opening = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "usage": usage}
        self.send(type="message_start", message=opening)
        shows_updates = self.body.get("thinking", {}).get("display") == "updates"
        if say.thinking:
            think("" if shows_updates else say.thinking)
        texts = ({"type": "text_delta", "text": piece} for piece in self.text_of(say))
        block({"type": "text", "text": ""}, texts)
        if say.update:
            think(say.update if shows_updates else "")
        for call_id, name, arguments in self.calls_of(say):
            parts = [{"type": "input_json_delta", "partial_json": p} for p in _pieces(arguments)]
            block({"type": "tool_use", "id": call_id, "name": name, "input": {}}, parts)
        reason = {"end": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}
        delta = {"stop_reason": reason.get(stop, stop)}
        self.send(type="message_delta", delta=delta, usage={"output_tokens": say.output_tokens})
        self.send(type="message_stop")

    def speak_chat(self, say: Say, stop: str) -> None:
        def chunk(finish: str | None = None, **delta: Any) -> None:
            self.send(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

        chunk(role="assistant", content=None)
        for piece in _pieces(say.thinking):
            chunk(reasoning_content=piece)
        for piece in self.text_of(say):
            chunk(content=piece)
        for index, (call_id, name, arguments) in enumerate(self.calls_of(say)):
            chunk(tool_calls=[{"index": index, "id": call_id, "function": {"name": name}}])
            for piece in _pieces(arguments):
                chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        chunk({"end": "stop", "refusal": "content_filter"}.get(stop, stop))
        usage = {
            "prompt_tokens": say.input_tokens,
            "completion_tokens": say.output_tokens,
            "prompt_tokens_details": _cache_figures(say),
        }
        self.send(choices=[], usage=usage)
        self.wfile.write(b"data: [DONE]\n\n")

    def speak_responses(self, say: Say, stop: str) -> None:
        indexes = itertools.count()

        def item(start: Json, kind: str, deltas: Iterable[str], **end: Any) -> None:
            index = next(indexes)
            start = {"id": f"item_{next(self.script._numbers)}"} | start
            self.send(type="response.output_item.added", output_index=index, item=start)
            for delta in deltas:
                place = {"output_index": index, "item_id": start["id"]}
                self.send(type=f"response.{kind}.delta", delta=delta, **place)
            done = start | end | {"status": "completed"}
            self.send(type="response.output_item.done", output_index=index, item=done)

        self.send(type="response.created", response={})
        if say.thinking:
            start = {"type": "reasoning", "summary": []}
            item(start, "", [], encrypted_content=f"sealed:{say.thinking}")
        start = {"type": "message", "role": "assistant", "content": []}
        content = [{"type": "output_text", "text": say.text}]
        item(start, "output_text", self.text_of(say), content=content)
        for call, (call_id, name, given) in zip(say.calls, self.calls_of(say), strict=True):
            kind = "custom_tool_call" if call.freeform else "function_call"
            part = "input" if call.freeform else "arguments"
            start = {"type": kind, "call_id": call_id, "name": name, part: ""}
            start |= {"namespace": call.namespace} if call.namespace else {}
            item(start, f"{kind}_{part}", _pieces(given), **{part: given})
        usage = {
            "total_tokens": say.input_tokens + say.output_tokens,
            "input_tokens": say.input_tokens,
            "output_tokens": say.output_tokens,
            "input_tokens_details": _cache_figures(say),
        }
        if reason := {"length": "max_output_tokens", "refusal": "content_filter"}.get(stop):
            response = {"usage": usage, "incomplete_details": {"reason": reason}}
            self.send(type="response.incomplete", response=response)
        else:
            self.send(type="response.completed", response={"id": "response", "usage": usage})

    def speak_ollama(self, say: Say, stop: str) -> None:
        def part(**fields: Any) -> None:
            self.send(message={"role": "assistant", "content": ""} | fields, done=False)

        for piece in _pieces(say.thinking):
            part(thinking=piece)
        for piece in self.text_of(say):
            part(content=piece)
        for _, name, arguments in self.calls_of(say):
            try:
                part(tool_calls=[{"function": {"name": name, "arguments": json.loads(arguments)}}])
            except ValueError:
                self.send(error=f"error parsing tool call: raw='{arguments}', err=unexpected end")
                return
        self.send(
            message={"role": "assistant", "content": ""},
            done=True,
            done_reason="length" if stop == "length" else "stop",
            prompt_eval_count=say.input_tokens,
            prompt_eval_cached_count=say.cached_tokens,
            eval_count=say.output_tokens,
        )


def _cache_figures(say: Say) -> Json:
    return {"cached_tokens": say.cached_tokens, "cache_write_tokens": say.cache_write_tokens}


def _pieces(text: str) -> list[str]:
    return [text[start : start + PIECE] for start in range(0, len(text), PIECE)]
