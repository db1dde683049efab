"""Turns messages into bytes and back. An encoded message is one line, without its line end."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any, NoReturn

import msgspec

from studio.base.jsonrpc.errors import PARSE_ERROR, RpcError
from studio.base.text import whole_text


def encode(message: Mapping[str, object]) -> bytes:
    """Encode as compact UTF-8. The message may hold structs, dataclasses and bytes.

    A lone surrogate becomes a question mark, except in the id, which must go back as it came.
    """
    members = {k: msgspec.Raw(json.dumps(v)) if k == "id" else v for k, v in message.items()}
    try:
        line = msgspec.json.encode(members)
    except UnicodeEncodeError:  # A file's name need not be Unicode.
        repaired = {k: v if k == "id" else _repaired(v) for k, v in members.items()}
        line = msgspec.json.encode(repaired)
    # Some clients' line readers end a line at these too.
    for character in "\x85\u2028\u2029":
        line = line.replace(character.encode(), b"\\u%04x" % ord(character))
    return line


def encode_ascii(message: object) -> bytes:
    """Encode plain JSON values with escapes, so that a program gets its own text back unchanged."""
    return json.dumps(message).encode()


def decode_object(data: bytes) -> dict[str, Any] | None:
    """Decode a JSON object. Anything else, such as a log line, gives None."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return None


def decode_strict(line: bytes) -> object:
    """Decode standard JSON in UTF-8, or raise RpcError with PARSE_ERROR."""
    try:
        # Not msgspec: it refuses half a surrogate pair, and the request's id would be lost.
        return json.loads(line.decode(), parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise RpcError(PARSE_ERROR, f"The line is not JSON in UTF-8: {error}.") from None


def _repaired(value: object) -> msgspec.Raw:
    return msgspec.Raw(whole_text(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")
