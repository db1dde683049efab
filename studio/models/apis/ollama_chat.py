"""Ollama's own API which, unlike its OpenAI-compatible one, takes a context size."""

import asyncio
import contextlib
import json
import re
import sys
from collections.abc import AsyncGenerator
from typing import Any

from studio.base.records.conversation import Message, ModelSaid, ToolSaid, Usage
from studio.models.dialect import (
    Dialect,
    Json,
    ModelCall,
    ModelFacts,
    ReplyDraft,
    base64_of,
    count,
    dig,
    function_tool,
)
from studio.models.history import with_pictures_apart
from studio.models.interface import ModelInfo
from studio.models.transport import ModelEndpoint, RequestRefused, http_options

LOOKUPS_AT_ONCE = 4  # Each makes Ollama read the head of a model's file.


class OllamaChat(Dialect):
    # Ollama's own default, 4,096 on most computers, barely holds the instructions and the tools,
    # while a model's full size can need more memory than its weights.
    default_context_tokens = 32_768

    def __init__(self, server: ModelEndpoint) -> None:
        import httpx

        # Importing ollama ends by building a default client from the environment, which raises
        # for a malformed OLLAMA_HOST, a SOCKS proxy or a missing certificate file. The module
        # that we need is loaded by then.
        if "ollama._client" not in sys.modules:
            with contextlib.suppress(ValueError, ImportError, OSError, httpx.InvalidURL):
                import ollama  # noqa: F401
        self._library = sys.modules["ollama._client"]
        options = http_options(httpx, server, server.bearer())
        self._client = self._library.AsyncClient(server.base_url, **options)

    async def aclose(self) -> None:
        await self._client.close()

    async def _request(
        self, method: str, path: str, body: Json | None = None, **options: bool
    ) -> Any:
        # The client's typed methods drop nested tool schemas and cannot turn truncation off.
        return await self._client._request(dict, method, path, json=body, **options)

    async def models(self) -> list[ModelInfo]:
        slots = asyncio.Semaphore(LOOKUPS_AT_ONCE)

        async def describe(name: str) -> ModelInfo | None:
            try:
                async with slots:
                    shown = await self._request("POST", "/api/show", {"model": name})
            except RequestRefused:
                return ModelInfo(name, name)
            if _has_capability(shown, "completion") is False:
                return None
            facts = _facts(shown)
            return ModelInfo(
                name, name, facts.context_tokens, facts.uses_tools, facts.sees_pictures
            )

        entries = (await self._request("GET", "/api/tags"))["models"] or []  # Newest first.
        found = await asyncio.gather(*(describe(e.get("model") or e["name"]) for e in entries))
        return sorted(filter(None, found), key=lambda model: model.uses_tools is False)

    async def facts(self, model: str) -> ModelFacts:
        return _facts(await self._request("POST", "/api/show", {"model": model}))

    async def served_context(self, model: str) -> int | None:
        """Load the model at its default size, by a request with no prompt, and read that size.

        Only a loaded model tells it.
        """
        shown = await self._request("POST", "/api/show", {"model": model})
        if shown.get("remote_host"):
            return _facts(shown).context_tokens
        await self._request("POST", "/api/generate", {"model": model, "stream": False})
        names = (model.lower(), f"{model.lower()}:latest")
        loaded = (await self._request("GET", "/api/ps"))["models"] or []
        sizes = (count(each, "context_length") for each in loaded if each["name"].lower() in names)
        return next(sizes, 0) or None

    @staticmethod
    def body(attempt: ModelCall) -> Json:
        request, limits = attempt.request, attempt.limits
        messages = [{"role": "system", "content": request.system}] if request.system else []
        body: Json = {
            "model": attempt.model,
            "messages": messages + [_message(m) for m in with_pictures_apart(request.messages)],
            "stream": True,
            "options": {"num_ctx": limits.context_tokens, "num_predict": limits.reply_tokens},
            # Otherwise Ollama forgets the start of a chat that is too long, and does not say so.
            "truncate": False,
            "shift": False,
        }
        if request.tools:
            body["tools"] = [function_tool(tool) for tool in request.tools]
        if attempt.effort != "default" and attempt.facts.takes_effort is not False:
            body["think"] = attempt.effort
        return body

    async def stream(self, body: Json, draft: ReplyDraft) -> AsyncGenerator[None, None]:
        parts = await self._request("POST", "/api/chat", body, stream=True)
        try:
            async with contextlib.aclosing(parts):
                async for part in parts:
                    _read(part, draft)
                    yield
        except self._library.ResponseError as error:
            raise RequestRefused(None, error.error) from None


def _read(part: Json, draft: ReplyDraft) -> None:
    if thought := dig(part, "message", "thinking"):
        draft.thinking = [{"thinking": "".join(b["thinking"] for b in draft.thinking) + thought}]
        draft.add_thinking(thought)
    draft.add_text(dig(part, "message", "content"))
    for entry in dig(part, "message", "tool_calls") or []:
        call = draft.start_call(entry.get("id"), dig(entry, "function", "name"))
        arguments = dig(entry, "function", "arguments") or {}
        draft.extend_call(call, json.dumps(arguments, ensure_ascii=False))
    if part.get("done"):
        draft.stop = "length" if part.get("done_reason") == "length" else "end"
        names = ("prompt_eval_count", "eval_count", "prompt_eval_cached_count")
        draft.usage = Usage(*(count(part, name) for name in names))


def _message(said: Message) -> Json:
    message: Json = {"content": said.text}
    if isinstance(said, ToolSaid):
        return message | {"role": "tool", "tool_name": said.name, "tool_call_id": said.call_id}
    if isinstance(said, ModelSaid):
        if said.calls:
            message["tool_calls"] = [
                {"id": c.id, "function": {"name": c.name, "arguments": json.loads(c.arguments)}}
                for c in said.calls
            ]
        return message | {"role": "assistant"} | (said.thinking.blocks[0] if said.thinking else {})
    if said.pictures:
        message["images"] = [base64_of(picture) for picture in said.pictures]
    return message | {"role": "user"}


def _has_capability(shown: Json, ability: str) -> bool | None:
    return ability in shown["capabilities"] if shown.get("capabilities") else None


def _facts(shown: Json) -> ModelFacts:
    family = dig(shown, "model_info", "general.architecture")
    own = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
    most = count(shown, "model_info", f"{family}.context_length") or None
    usual = most if shown.get("remote_host") else OllamaChat.default_context_tokens
    return ModelFacts(
        context_tokens=most,
        usual_context_tokens=max(int(own[1]) if own else 0, usual or 0) or None,
        uses_tools=_has_capability(shown, "tools"),
        sees_pictures=_has_capability(shown, "vision"),
        takes_effort=_has_capability(shown, "thinking"),
    )
