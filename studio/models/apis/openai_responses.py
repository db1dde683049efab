"""OpenAI's Responses API, used without storing the chat at OpenAI."""

import contextlib
import hashlib
from collections.abc import AsyncGenerator

from studio.base.records.conversation import Message, ModelSaid, ToolRequest, ToolSaid, Usage
from studio.models.apis.openai_base import OpenAIBase
from studio.models.dialect import DraftCall, Json, ModelCall, ReplyDraft, count, data_url, dig
from studio.models.history import in_order
from studio.models.transport import RequestRefused


class OpenAIResponses(OpenAIBase):
    default_context_tokens = 128_000

    @staticmethod
    def body(attempt: ModelCall) -> Json:
        request = attempt.request
        items = [item for said in request.messages for item in _items(said)]
        body: Json = {"model": attempt.model, "input": items, "stream": True, "store": False}
        if request.system:
            body["instructions"] = request.system
        if request.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                    "strict": False,  # Strict, the default, makes every optional argument required.
                }
                for tool in request.tools
            ]
        if attempt.effort != "default":
            body["reasoning"] = {"effort": attempt.effort}
        if "no_extras" not in attempt.quirks:
            body["include"] = ["reasoning.encrypted_content"]
            opening = request.system + request.messages[0].text
            body["prompt_cache_key"] = hashlib.sha256(opening.encode()).hexdigest()[:32]
        return body

    async def stream(self, body: Json, draft: ReplyDraft) -> AsyncGenerator[None, None]:
        reader = _Reader(draft)
        async with contextlib.aclosing(self._events("/responses", body)) as events:
            async for event in events:
                reader.read(event)
                yield


class _Reader:
    def __init__(self, draft: ReplyDraft) -> None:
        self._draft = draft
        self._calls: dict[object, DraftCall] = {}
        self._blocks: list[Json] = []
        self._refused = False

    def read(self, event: Json) -> None:
        match event["type"].removeprefix("response."):
            case "output_item.added" if event["item"]["type"] == "function_call":
                self._draft.extend_call(self._call(event), "")
            case "output_item.added" if event["item"]["type"] == "reasoning":
                self._draft.add_thinking("")
            case "output_text.delta":
                self._draft.add_text(event["delta"])
            case "refusal.delta":
                self._refused = True
                self._draft.add_text(event["delta"])
            case "function_call_arguments.delta":
                self._draft.extend_call(self._calls[event["item_id"]], event["delta"])
            case "output_item.done":
                self._keep(event)
            case "completed" | "incomplete":
                self._finish(event["response"])
            case "failed":
                raise RequestRefused(None, dig(event, "response", "error"))
            case "error":
                raise RequestRefused(None, event)

    def _call(self, event: Json) -> DraftCall:
        item = event["item"]
        item_id = item.get("id") or item["call_id"]
        if item_id not in self._calls:
            self._calls[item_id] = self._draft.start_call(item.get("call_id"), item.get("name"))
        return self._calls[item_id]

    def _keep(self, event: Json) -> None:
        item = event["item"]
        if item["type"] == "function_call":
            self._call(event).arguments = item["arguments"]
            self._blocks.append({"type": "call"})
        elif item["type"] == "message":
            text = "".join(part.get("text") or part.get("refusal", "") for part in item["content"])
            self._blocks.append({"type": "text", "text": text, "phase": item.get("phase")})
        elif item["type"] == "reasoning" and item.get("encrypted_content"):
            fields = ("type", "id", "summary", "encrypted_content")
            self._blocks.append({name: item[name] for name in fields})

    def _finish(self, response: Json) -> None:
        while self._blocks and self._blocks[-1]["type"] == "reasoning":
            self._blocks.pop()  # Reasoning is refused without the item that it led to.
        if any(block["type"] == "reasoning" or block.get("phase") for block in self._blocks):
            self._draft.thinking = self._blocks
        usage = response.get("usage")
        cached = count(usage, "input_tokens_details", "cached_tokens")
        written = count(usage, "input_tokens_details", "cache_write_tokens")
        self._draft.usage = Usage(
            count(usage, "input_tokens"), count(usage, "output_tokens"), cached, None, written
        )
        reason = dig(response, "incomplete_details", "reason")
        if self._refused or reason == "content_filter":
            self._draft.stop = "refusal"
        else:
            self._draft.stop = "length" if reason else "end"


def _items(said: Message) -> list[Json]:
    if isinstance(said, ModelSaid):
        return [_model_item(part) for part in in_order(said)]
    parts = [{"type": "input_text", "text": said.text}] if said.text else []
    parts += [
        {"type": "input_image", "image_url": data_url(picture), "detail": "auto"}
        for picture in said.pictures
    ]
    if isinstance(said, ToolSaid):
        output = parts if said.pictures else said.text
        return [{"type": "function_call_output", "call_id": said.call_id, "output": output}]
    return [{"type": "message", "role": "user", "content": parts}]


def _model_item(part: Json | ToolRequest) -> Json:
    if isinstance(part, ToolRequest):
        call = {"call_id": part.id, "name": part.name, "arguments": part.arguments}
        return {"type": "function_call", **call}
    if part["type"] == "text":
        phase = {"phase": part["phase"]} if part.get("phase") else {}
        return {"type": "message", "role": "assistant", "content": part["text"], **phase}
    return part
