"""A model on loopback that makes the calls that it is given, and then says one sentence.

It speaks as much of Anthropic's and OpenAI's APIs as the studio and the three agents need.
"""

import contextlib
import json
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from aiohttp import web

from studio.engines.loopback_server import new_token, refusal, serving

NAME, KEY = "self-test", new_token()
REPLY = "That is all for this test."
CONTEXT_TOKENS = 100_000

Json = dict[str, Any]

_CALL_ID = "call_self_test"
_USAGE = {"input_tokens": 10, "output_tokens": 5}


@contextlib.asynccontextmanager
async def scripted_model(calls: Sequence[tuple[str, Json]]) -> AsyncIterator[str]:
    """Serve until the block ends, and yield the address. A call is a tool's name and arguments."""

    async def answer(request: web.BaseRequest) -> web.StreamResponse:
        speak = {"/v1/messages": _as_messages, "/v1/responses": _as_responses}.get(request.path)
        if speak is None:
            return refusal(404, "The self-test’s model has no such path.")
        has_called = _CALL_ID.encode() in await request.content.read()
        events = speak(() if has_called else calls)
        text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        return web.Response(text=text, content_type="text/event-stream")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serving(listener, KEY, answer):
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def _as_messages(calls: Sequence[tuple[str, Json]]) -> Iterator[Json]:
    blocks: list[tuple[Json, Json]] = [
        (
            {"type": "tool_use", "id": f"{_CALL_ID}_{index}", "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for index, (name, arguments) in enumerate(calls)
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY})]
    opening = {"id": f"msg_{len(calls)}", "role": "assistant", "content": [], "usage": _USAGE}
    yield {"type": "message_start", "message": opening}
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": "tool_use" if calls else "end_turn"}
    yield {"type": "message_delta", "delta": ending, "usage": _USAGE}
    yield {"type": "message_stop"}


def _as_responses(calls: Sequence[tuple[str, Json]]) -> Iterator[Json]:
    items: list[Json] = [
        {
            "type": "function_call",
            "call_id": f"{_CALL_ID}_{index}",
            "name": name,
            "arguments": json.dumps(arguments),
        }
        for index, (name, arguments) in enumerate(calls)
    ]
    said = [{"type": "output_text", "text": REPLY}]
    yield {"type": "response.created", "response": {}}
    for item in items or [{"type": "message", "role": "assistant", "content": said}]:
        yield {"type": "response.output_item.done", "item": item}
    usage = _USAGE | {"total_tokens": sum(_USAGE.values())}
    yield {"type": "response.completed", "response": {"id": "response", "usage": usage}}
