"""Anthropic's Messages API."""

import json
from collections.abc import AsyncGenerator
from typing import Any, Literal
from urllib.parse import quote

from studio.base.records.conversation import (
    Message,
    ModelSaid,
    StopReason,
    ToolRequest,
    ToolSaid,
    Usage,
    UserSaid,
)
from studio.models.apis.ranking import rank
from studio.models.dialect import (
    Dialect,
    DraftCall,
    Json,
    ModelCall,
    ModelFacts,
    ReplyDraft,
    base64_of,
    count,
    dig,
)
from studio.models.history import in_order
from studio.models.interface import ModelInfo
from studio.models.transport import STAND_IN_KEY, ModelEndpoint, RequestRefused, http_options

API_VERSION = "2023-06-01"
SHORT_REPLY_TOKENS = 4_096  # Every model takes this.
MIN_BUDGET = 1_024  # The API's minimum.
_BUDGETS = {"low": 2_048, "medium": 8_192, "high": 16_000}
_THOUGHTS = ("thinking", "redacted_thinking")
_BETAS = {
    "block_binding": "thinking-binding-controls-2026-08-01",
    "display": "thinking-display-updates-2026-08-18",
}
_STOPS: dict[str, StopReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicMessages(Dialect):
    default_context_tokens = 200_000
    binds_thinking = True

    def __init__(self, server: ModelEndpoint) -> None:
        import anthropic
        import httpx2

        headers = {"anthropic-version": API_VERSION}
        headers |= {"x-api-key": server.key} if server.key else {}
        self._headers = headers
        self._client = anthropic.AsyncAnthropic(
            api_key=STAND_IN_KEY,
            base_url=server.base_url,
            max_retries=0,
            open_telemetry=False,
            http_client=httpx2.AsyncClient(**http_options(httpx2, server, headers)),
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def models(self) -> list[ModelInfo]:
        # One page of the largest size holds them all, newest first.
        page: Any = await self._client.get("/v1/models?limit=1000", cast_to=object)
        entries = [entry for entry in page["data"] if entry.get("lifecycle") != "retired"]
        entries.sort(
            key=lambda entry: rank(
                entry["id"], uses_tools=None, is_retiring=entry.get("lifecycle") == "deprecated"
            )
        )
        return [
            ModelInfo(
                entry["id"],
                entry.get("display_name") or entry["id"],
                count(entry, "max_input_tokens") or None,
                True if entry["id"].startswith("claude") else None,
                dig(entry, "capabilities", "image_input", "supported"),
            )
            for entry in entries
        ]

    async def facts(self, model: str) -> ModelFacts:
        entry = await self._client.get(f"/v1/models/{quote(model, safe='')}", cast_to=object)
        capabilities = dig(entry, "capabilities")
        thinking: Literal["adaptive", "budget", "none"] | None = "none" if capabilities else None
        if dig(capabilities, "thinking", "types", "adaptive", "supported"):
            thinking = "adaptive"
        elif dig(capabilities, "thinking", "types", "enabled", "supported"):
            thinking = "budget"
        return ModelFacts(
            context_tokens=count(entry, "max_input_tokens") or None,
            reply_tokens=count(entry, "max_tokens") or None,
            sees_pictures=dig(capabilities, "image_input", "supported"),
            takes_effort=dig(capabilities, "effort", "supported"),
            thinking=thinking,
            always_thinks=dig(capabilities, "thinking", "types", "disabled", "supported") is False,
        )

    @staticmethod
    def body(attempt: ModelCall) -> Json:
        request, extras = attempt.request, "no_extras" not in attempt.quirks
        max_tokens = attempt.max_tokens
        max_tokens = (
            min(max_tokens, SHORT_REPLY_TOKENS) if "short_replies" in attempt.quirks else max_tokens
        )
        messages = _messages(list(request.messages))
        body: Json = {"model": attempt.model, "max_tokens": max_tokens, "stream": True}
        if attempt.effort != "default":
            if attempt.facts.takes_effort is not False:
                body["output_config"] = {"effort": attempt.effort}
            budget = min(_BUDGETS[attempt.effort], max_tokens // 2)
            if attempt.facts.thinking in ("adaptive", None):
                body["thinking"] = {"type": "adaptive"}
            elif (
                attempt.facts.thinking == "budget" and budget >= MIN_BUDGET and _may_think(messages)
            ):
                body["thinking"] = {"type": "enabled", "budget_tokens": budget}
        if options := _thinking_options(attempt):
            body["thinking"] = body.get("thinking", {"type": "adaptive"}) | options
        if request.system:
            body["system"] = [{"type": "text", "text": request.system}]
        if request.tools:
            # Without this a long file arrives in one piece, after minutes with no progress.
            eager = {"eager_input_streaming": True} if extras else {}
            body["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.parameters} | eager
                for t in request.tools
            ]
        if extras:
            # The last mark writes the cache; the one before it is where the last request wrote.
            from_user = [message["content"] for message in messages if message["role"] == "user"]
            for blocks in filter(None, [body.get("system"), *from_user[-2:]]):
                blocks[-1]["cache_control"] = {"type": "ephemeral"}
        return body | {"messages": messages}

    async def stream(self, body: Json, draft: ReplyDraft) -> AsyncGenerator[None, None]:
        import anthropic

        thinking = body.get("thinking", {})
        self._headers.pop("anthropic-beta", None)
        if betas := [beta for option, beta in _BETAS.items() if option in thinking]:
            self._headers["anthropic-beta"] = ",".join(betas)
        # Events are read as plain objects: the client's own accumulator parses tool arguments,
        # and so loses or trips over those that are cut off.
        events = await self._client.post(
            "/v1/messages",
            body=body,
            cast_to=object,
            stream=True,
            stream_cls=anthropic.AsyncStream[object],
        )
        reader = _Reader(draft, shows_updates="display" in thinking)
        try:
            async with events:
                async for event in events:
                    reader.read(event)
                    yield
        except anthropic.APIStatusError as error:
            raise RequestRefused(None, error.body) from None


class _Reader:
    def __init__(self, draft: ReplyDraft, *, shows_updates: bool) -> None:
        """With `shows_updates`, thinking that has text is a note for the creator."""
        self._draft, self._shows_updates = draft, shows_updates
        self._updates: dict[int, str] = {}
        self._blocks: dict[int, Json] = {}
        self._calls: dict[int, DraftCall] = {}
        self._usage: Json = {}
        self._reason = ""

    def read(self, event: Any) -> None:
        match event["type"]:
            case "message_start":
                self._usage = dig(event, "message", "usage") or {}
                self._count()
            case "content_block_start":
                self._start(event["index"], event["content_block"])
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "message_delta":
                self._reason = dig(event, "delta", "stop_reason") or self._reason
                self._usage |= {name: n for name, n in (event.get("usage") or {}).items() if n}
            case "message_stop":
                self._finish()

    def _start(self, index: int, block: Json) -> None:
        if block["type"] == "tool_use":
            self._blocks[index] = {"type": "call"}
            call = self._calls[index] = self._draft.start_call(block.get("id"), block.get("name"))
            self._draft.extend_call(call, json.dumps(block["input"]) if block.get("input") else "")
        elif block["type"] == "text":
            self._blocks[index] = {"type": "text", "text": block.get("text") or ""}
            self._draft.add_text(block.get("text"))
        elif block["type"] in _THOUGHTS:
            self._blocks[index] = block
            self._draft.add_thinking("")

    def _extend(self, index: int, delta: Json) -> None:
        name = delta["type"].removesuffix("_delta")
        if name == "input_json" and index in self._calls:
            self._draft.extend_call(self._calls[index], delta["partial_json"])
        elif name in ("text", "thinking", "signature"):
            block = self._blocks[index]
            block[name] = (block.get(name) or "") + delta[name]
            if name == "text":
                self._draft.add_text(delta[name])
            elif name == "thinking" and self._shows_updates:
                self._show_update(index, delta[name])
            elif name == "thinking":
                self._draft.add_thinking(delta[name])

    def _show_update(self, index: int, text: str) -> None:
        if text and index not in self._updates and self._draft.text:
            text = f"\n\n{text}"
        if text:
            self._updates[index] = self._updates.get(index, "") + text
            self._draft.add_text(text)

    def _count(self) -> None:
        cached = count(self._usage, "cache_read_input_tokens")
        written = count(self._usage, "cache_creation_input_tokens")
        whole = count(self._usage, "input_tokens") + cached + written
        self._draft.usage = Usage(whole, count(self._usage, "output_tokens"), cached, None, written)

    def _finish(self) -> None:
        blocks: list[Json] = []
        for index, block in self._blocks.items():
            # Thinking that was cut off has no signature, and would be refused.
            if block["type"] != "thinking" or block.get("signature"):
                blocks.append(block)
            if index in self._updates:
                blocks.append({"type": "text", "text": self._updates[index], "is_copy": True})
        if any(block["type"] in _THOUGHTS for block in blocks):
            self._draft.thinking = blocks
        self._count()
        self._draft.stop = _STOPS.get(self._reason, "end")


def _thinking_options(attempt: ModelCall) -> Json:
    """Ask for notes between calls, and for outdated thinking to be dropped instead of refused.

    Either turns thinking on, so they go only to a model that is known to think unasked.
    """
    options: Json = {}
    if "no_betas" not in attempt.quirks:
        if attempt.facts.always_thinks or "binds_thinking" in attempt.quirks:
            options["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
        if attempt.facts.always_thinks and attempt.request.tools:
            options["display"] = "updates"
    return options


def _messages(history: list[Message]) -> list[Json]:
    messages: list[Json] = []
    for said in history:
        if isinstance(said, ModelSaid):
            messages.append({"role": "assistant", "content": list(map(_block, in_order(said)))})
            continue
        blocks = _content(said)
        if isinstance(said, ToolSaid):
            result = {"tool_use_id": said.call_id, "content": blocks, "is_error": said.is_error}
            blocks = [{"type": "tool_result", **result}]
        if messages and messages[-1]["role"] == "user":
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": "user", "content": blocks})
    return messages


def _block(part: Json | ToolRequest) -> Json:
    if not isinstance(part, ToolRequest):
        return part
    arguments = json.loads(part.arguments)
    return {"type": "tool_use", "id": part.id, "name": part.name, "input": arguments}


def _content(said: UserSaid | ToolSaid) -> list[Json]:
    blocks: list[Json] = [{"type": "text", "text": said.text}] if said.text else []
    for picture in said.pictures:
        source = {"type": "base64", "media_type": picture.media_type, "data": base64_of(picture)}
        blocks.append({"type": "image", "source": source})
    return blocks


def _may_think(messages: list[Json]) -> bool:
    """Tell whether thinking with a budget may be on: it cannot start midway through tool calls."""
    opening = None
    for message in messages:
        kind = message["content"][0]["type"]
        if message["role"] == "assistant":
            opening = opening or kind
        elif kind != "tool_result":
            opening = None
    return opening is None or opening in _THOUGHTS
