"""Rewrites a request so that the provider only answers it, with the chosen model. No I/O.

Fields and tools pass by allow-list, since providers keep adding ones that reach the network. The
body is always written anew, so the provider cannot read it in another way than it was read here.
"""

import json
import re
from typing import Any

from studio.engines.gateway.plain_responses import PlainResponses
from studio.engines.gateway.routes import Api
from studio.models.dialect import Json, count, dig

_SHARED = "stream tools tool_choice temperature top_p metadata"
_OPENAI = (
    f"{_SHARED} parallel_tool_calls stream_options store user safety_identifier reasoning"
    " prompt_cache_key prompt_cache_retention prompt_cache_options"
)
_FIELDS: dict[Api, list[str]] = {
    "messages": (
        f"{_SHARED} messages system max_tokens stop_sequences top_k thinking output_config"
        " output_format context_management cache_control"
    ).split(),
    "chat": (
        f"{_OPENAI} messages max_tokens max_completion_tokens stop seed top_k frequency_penalty"
        " presence_penalty response_format reasoning_effort verbosity cache_control usage"
    ).split(),
    "responses": (
        f"{_OPENAI} input instructions max_output_tokens text include truncation"
        " context_management previous_response_id"
    ).split(),
}
_CONVERSATION = ("messages", "system", "input", "instructions")
# Tools that the agent runs itself, and the search among those.
_CLIENT_TOOL = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|tool_search|tool_reference"
    r"|(bash|text_editor|memory|tool_search_tool_[a-z0-9]+)(_\d{8})?"
)
_CHOICES = ("auto", "any", "none", "tool", "function", "custom")
_NESTED = ("content", "output")
_OPAQUE = ("input", "arguments", "tools", "tool")  # Nothing in these is fetched.
_REFERENCE_FIELD = re.compile(r"(.*_)?ur[li]s?|file_id|image|video|audio")
_LEFT_OUT = "[The studio left this out: the model's server may not fetch anything.]"


def restrict_body(body: bytes, api: Api, model: str, plain: PlainResponses | None = None) -> bytes:
    """Rewrite a request's body for the chosen model, with only the allowed fields and tools.

    `plain` then simplifies it. Raises ValueError or RecursionError for what is not a JSON object.
    """
    given = json.loads(body)
    if not isinstance(given, dict):
        raise ValueError("not an object")
    request = {"model": model} | {name: given[name] for name in _FIELDS[api] if name in given}
    note = {"type": "input_text" if api == "responses" else "text", "text": _LEFT_OUT}
    for name in _CONVERSATION:
        if name in request:
            request[name] = _cleaned(request[name], note)
    if "tools" in request:
        _keep_client_tools(request)
    if api == "chat" and request.get("stream"):
        request["stream_options"] = {"include_usage": True}  # Or it could not be counted.
    if plain:
        plain.simplify(request)
    return json.dumps(request, separators=(",", ":"), allow_nan=False).encode()


def with_reply_limit(body: bytes, api: Api, tokens: int) -> bytes:
    """Lower the limit on the reply in a body from `restrict_body`, or give it one."""
    request = json.loads(body)
    usual = "max_output_tokens" if api == "responses" else "max_tokens"
    field = "max_completion_tokens" if "max_completion_tokens" in request else usual
    request[field] = min(count(request, field) or tokens, tokens)
    return json.dumps(request, separators=(",", ":")).encode()


def _keep_client_tools(request: Json) -> None:
    given, kept = request["tools"], _client_tools(request["tools"])
    if kept == given:
        return
    request["tools"], choice = kept, request.get("tool_choice")
    names = [None, *(tool.get("name") for tool in kept)]
    is_met = dig(choice, "type") in _CHOICES and dig(choice, "name") in names
    if not kept or not (isinstance(choice, str) or is_met):
        request.pop("tool_choice", None)
    if not kept:
        del request["tools"]
        request.pop("parallel_tool_calls", None)


def _client_tools(tools: Any) -> list[Json]:
    kept = filter(_is_client_tool, tools if isinstance(tools, list) else [])
    return [
        each | {"tools": _client_tools(each["tools"])} if "tools" in each else each for each in kept
    ]


def _is_client_tool(tool: Any) -> bool:
    """Tell whether the agent runs this tool itself, and not the provider."""
    # Go's servers match a field's name in any letter case.
    if not isinstance(tool, dict) or any(name.casefold() == "type" != name for name in tool):
        return False
    kind = tool.get("type") or "custom"
    if kind == "shell":
        return bool(dig(tool, "environment", "type") == "local")
    if kind == "tool_definition":
        return _is_client_tool(tool.get("definition"))
    return isinstance(kind, str) and bool(_CLIENT_TOOL.fullmatch(kind))


def _cleaned(part: Any, note: Json) -> Any:
    """Copy messages and their parts, with a note in place of each that the server would fetch."""
    if isinstance(part, list):
        return [_cleaned(each, note) for each in part]
    if not isinstance(part, dict):
        return part
    if _has_reference(part) or ("tool" in part and not _is_client_tool(part["tool"])):
        return {"role": part["role"], "content": _LEFT_OUT} if "role" in part else note
    cleaned = dict(part)
    for name, value in part.items():
        if name.casefold() == "tools":
            cleaned[name] = _client_tools(value)
        elif name not in _OPAQUE:
            cleaned[name] = _cleaned(value, note)
    return cleaned


def _has_reference(value: Any, field: str = "") -> bool:
    """Tell whether a part names something to fetch. Nested parts are judged on their own."""
    if isinstance(value, dict):
        fields = ((name, each) for name, each in value.items() if name not in _NESTED + _OPAQUE)
        return any(_has_reference(each, name.casefold()) for name, each in fields)
    if isinstance(value, list):
        return any(_has_reference(each, field) for each in value)
    if not isinstance(value, str) or not value or value.startswith("data:"):
        return False
    # These hold base64, which has no colon, but some servers take an address there too.
    if field in ("file_data", "data", "images"):
        return bool(re.match(r"\s*[\w+.-]{1,20}:/", value))
    return bool(_REFERENCE_FIELD.fullmatch(field))
