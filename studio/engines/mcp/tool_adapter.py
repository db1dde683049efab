"""Makes a server's tools and results fit for a model. All of it is untrusted. No I/O."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from studio.base.pictures import picture_in
from studio.base.records.conversation import Picture, ToolSpec
from studio.base.text import whole_text
from studio.base.tool_names import SERVER_PREFIX
from studio.engines.interface import ServerResult
from studio.engines.tools.result_text import cut
from studio.models.dialect import Json, dig

_NAME_CHARACTERS = 51  # Providers take 64, and an agent puts "mcp__studio__" in front.
_DESCRIPTION_CHARACTERS = 2000
_SCHEMA_CHARACTERS = 20_000
_MAX_PICTURES = 4
_PICTURE_BYTES = 3_750_000  # Anthropic's 5 MB, before base64.
# At the top of a schema, these make providers refuse the whole request. The server still checks.
_REFUSED_AT_TOP = ("$schema", "oneOf", "anyOf", "allOf", "not", "enum")


class AdaptedTool(NamedTuple):
    spec: ToolSpec
    own_name: str
    """The tool's name as the server spells it."""


def adapt_tools(server: str, tools: Sequence[Any], mask: Callable[[str], str]) -> list[AdaptedTool]:
    """Adapt a server's tools. Leave out any that is malformed, too large or holds a secret."""
    adapted: dict[str, AdaptedTool] = {}
    for tool in tools:
        own, schema = dig(tool, "name"), dig(tool, "inputSchema")
        if not own or not isinstance(own, str) or not _is_schema(schema):
            continue
        plain = re.sub(r"[^a-z0-9_-]", "_", own.lower())
        name = f"{SERVER_PREFIX}{server}__{plain}"
        if len(name) > _NAME_CHARACTERS or (name in adapted and adapted[name].own_name != own):
            digest = hashlib.sha256(own.encode(errors="replace")).hexdigest()[:6]
            name = f"{name[: _NAME_CHARACTERS - 7]}_{digest}"
        kept = {key: value for key, value in schema.items() if key not in _REFUSED_AT_TOP}
        try:
            text = json.dumps({"properties": {}} | kept, ensure_ascii=False, allow_nan=False)
        except (ValueError, RecursionError):
            continue
        if len(text) <= _SCHEMA_CHARACTERS and mask(own + text) == own + text:
            about = cut(
                mask(whole_text(str(tool.get("description") or own))), _DESCRIPTION_CHARACTERS
            )
            adapted[name] = AdaptedTool(ToolSpec(name, about, json.loads(whole_text(text))), own)
    return list(adapted.values())


def adapt_result(result: Json) -> ServerResult:
    """Turn the result of `tools/call` into text and pictures."""
    if result.get("resultType") == "input_required":
        return ServerResult(
            "The server asked for input, which the studio cannot give it.", ok=False
        )
    content, data = result.get("content"), result.get("structuredContent")
    if not isinstance(content, list) and data is None:
        return ServerResult("The server sent a result that the studio cannot read.", ok=False)
    texts: list[str] = []
    pictures: list[Picture] = []
    for part in content if isinstance(content, list) else []:
        text = dig(part, "text") if dig(part, "type") == "text" else dig(part, "resource", "text")
        if isinstance(text, str):
            texts.append(text)
        elif dig(part, "type") == "resource_link":
            texts.append(f"[A link: {part.get('uri')}]")
        elif len(pictures) < _MAX_PICTURES and (picture := _picture(part)):
            pictures.append(picture)
        else:
            texts.append("[A part was left out, as it is too large or neither text nor a picture.]")
    if not texts and data is not None:
        texts.append(json.dumps(data, ensure_ascii=False))
    text = whole_text("\n".join(texts)) or "(The result holds no text.)"
    return ServerResult(text, not result.get("isError"), tuple(pictures))


def _is_schema(schema: Any) -> bool:
    return dig(schema, "type") == "object" and isinstance(schema.get("properties", {}), dict)


def _picture(part: Any) -> Picture | None:
    try:
        data = base64.b64decode(dig(part, "data") or dig(part, "resource", "blob"))
    except (ValueError, TypeError):
        return None
    return picture_in(data) if len(data) <= _PICTURE_BYTES else None
