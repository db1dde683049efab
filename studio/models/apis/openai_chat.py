"""Chat completions, the API of every OpenAI-compatible server."""

import contextlib
import json
from collections.abc import AsyncGenerator
from typing import Any

from studio.base.records.conversation import Message, ModelSaid, StopReason, ToolSaid, Usage
from studio.models.apis.openai_base import OpenAIBase
from studio.models.dialect import (
    DraftCall,
    Json,
    ModelCall,
    ReplyDraft,
    cost_in,
    count,
    data_url,
    dig,
    function_tool,
)
from studio.models.failures import StreamCutOff
from studio.models.history import with_pictures_apart

_STOPS: dict[str, StopReason] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
}
_FAILED = ("error", "abort", "insufficient_system_resource")


class OpenAIChat(OpenAIBase):
    default_context_tokens = 32_768

    @staticmethod
    def body(attempt: ModelCall) -> Json:
        request, facts = attempt.request, attempt.facts
        messages = [{"role": "system", "content": request.system}] if request.system else []
        for said in with_pictures_apart(request.messages):
            message = _message(said)
            follows_result = messages and messages[-1]["role"] == "tool"
            if "strict_history" in attempt.quirks and follows_result and message["role"] == "user":
                messages.append({"role": "assistant", "content": "I have the results."})
            if "needs_thinking" in attempt.quirks and message["role"] == "assistant":
                message.setdefault("reasoning_content", " ")
            messages.append(message)
        body: Json = {"model": attempt.model, "messages": messages, "stream": True}
        if request.tools:
            body["tools"] = [function_tool(tool) for tool in request.tools]
        # A limit that is only a guess would cut replies short for no reason.
        is_known = facts.context_tokens and "short_replies" not in attempt.quirks
        if is_known or attempt.is_short_of_credit:
            body["max_tokens"] = attempt.max_tokens
        if attempt.effort != "default" and facts.takes_effort is not False:
            if facts.is_router:
                body["reasoning"] = {"effort": attempt.effort}
            else:
                body["reasoning_effort"] = attempt.effort
        if "no_extras" not in attempt.quirks:
            body["stream_options"] = {"include_usage": True}
            if facts.is_router and "anthropic/" in attempt.model:  # The others cache unasked.
                body["cache_control"] = {"type": "ephemeral"}
        return body

    async def stream(self, body: Json, draft: ReplyDraft) -> AsyncGenerator[None, None]:
        reader = _Reader(draft)
        async with contextlib.aclosing(self._events("/chat/completions", body)) as chunks:
            async for chunk in chunks:
                reader.read(chunk)
                yield
        reader.keep_thinking()


class _Reader:
    def __init__(self, draft: ReplyDraft) -> None:
        self._draft = draft
        self._calls: dict[object, DraftCall] = {}
        self._thoughts: dict[str, str] = {}
        self._details: list[Json] = []
        self._signatures: dict[str, Any] = {}
        self._refused = False

    def read(self, chunk: Json) -> None:
        if usage := chunk.get("usage"):
            cached = count(usage, "prompt_tokens_details", "cached_tokens")
            cached = cached or count(usage, "prompt_cache_hit_tokens")  # DeepSeek's name for it.
            written = count(usage, "prompt_tokens_details", "cache_write_tokens")
            tokens = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
            self._draft.usage = Usage(*tokens, cached, cost_in(usage), written)
        for choice in chunk.get("choices") or []:
            self._read_delta(choice.get("delta") or {})
            if reason := choice.get("finish_reason"):
                if reason in _FAILED:
                    raise StreamCutOff
                self._draft.stop = "refusal" if self._refused else _STOPS.get(reason, "end")

    def keep_thinking(self) -> None:
        """Store the reasoning, so that it can go back in the field in which it came."""
        fields: Json = {"reasoning_details": self._details} if self._details else self._thoughts
        if fields or self._signatures:
            self._draft.thinking = [{"fields": fields, "seals": self._signatures}]

    def _read_delta(self, delta: Json) -> None:
        for name in ("reasoning_content", "reasoning"):
            if thought := delta.get(name):
                self._thoughts[name] = self._thoughts.get(name, "") + thought
                self._draft.add_thinking(thought)
                break
        for detail in delta.get("reasoning_details") or []:
            self._add_detail(detail)
        content = delta.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        self._draft.add_text(content or delta.get("refusal"))
        self._refused |= bool(delta.get("refusal"))
        for piece in delta.get("tool_calls") or []:
            self._add_to_call(piece)

    def _add_detail(self, detail: Json) -> None:
        """Join the pieces of a reasoning block: OpenRouter streams it, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        name = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail["type"])
        is_same = all(last.get(field) == detail.get(field) for field in ("type", "index"))
        if name and is_same and not last.get("signature"):
            joined = (last.get(name) or "") + (detail.get(name) or "")
            last |= {field: value for field, value in detail.items() if value} | {name: joined}
        else:
            self._details.append(detail)

    def _add_to_call(self, piece: Json) -> None:
        index, call_id = piece.get("index"), piece.get("id")
        name, arguments = dig(piece, "function", "name"), dig(piece, "function", "arguments")
        call = self._calls.get(index)
        # Some servers give every call the same index, or none; then a new id marks the next call.
        if call is None or (name and call_id and call.id and call_id != call.id):
            call = self._calls[index] = self._draft.start_call(call_id, name)
        call.id, call.name = call.id or call_id or "", call.name or name or ""
        if signature := piece.get("extra_content"):  # Gemini's signature of its thinking.
            self._signatures[str(len(self._draft.calls) - 1)] = signature
        text = json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
        self._draft.extend_call(call, text)


def _message(said: Message) -> Json:
    if isinstance(said, ToolSaid):
        return {"role": "tool", "tool_call_id": said.call_id, "content": said.text}
    if isinstance(said, ModelSaid):
        kept = said.thinking.blocks[0] if said.thinking else {}
        message: Json = {"role": "assistant", "content": said.text, **kept.get("fields", {})}
        for index, call in enumerate(said.calls):
            function = {"name": call.name, "arguments": call.arguments}
            entry = {"id": call.id, "type": "function", "function": function}
            if signature := dig(kept, "seals", str(index)):
                entry["extra_content"] = signature
            message.setdefault("tool_calls", []).append(entry)
        return message
    if not said.pictures:
        return {"role": "user", "content": said.text}
    parts: list[Json] = [{"type": "text", "text": said.text}] if said.text else []
    parts += [{"type": "image_url", "image_url": {"url": data_url(p)}} for p in said.pictures]
    return {"role": "user", "content": parts}
