"""Makes any stored chat into a history that every API accepts. No I/O.

A chat may have been canceled halfway, or held with another provider. After `tidy`:

- it opens with the user and ends with the user or a result, and no text is blank;
- no two user messages and no two model messages are neighbours;
- each call has a unique, plain id, a plain name and an object as its arguments, and is followed by
  its one result.

Adding messages does not change what is made of the earlier ones, so a server's cache holds.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from studio.base.records.conversation import (
    Message,
    ModelSaid,
    Picture,
    Thinking,
    ToolRequest,
    ToolSaid,
    UserSaid,
)
from studio.models.interface import Request

PICTURE_LEFT_OUT = "[A picture was left out here, because you cannot see it.]"
NO_RESULT = "This call was interrupted and has no result."
_PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")  # Anthropic's alphabet and OpenAI's length.


def tidy(messages: Sequence[Message], *, keep_ids: bool = True) -> list[Message]:
    """Repair a history so that it meets the rules above."""
    tidied: list[Message] = []
    used: set[str] = set()
    for index, message in enumerate(messages):
        if isinstance(message, UserSaid):
            _add(tidied, UserSaid(_text(message.text), message.pictures))
        elif isinstance(message, ModelSaid):
            calls = tuple(_plain_call(call, used, keep_ids) for call in message.calls)
            _add(tidied, ModelSaid(_text(message.text), calls, message.thinking))
            results = _results_after(messages, index)
            for original, call in zip(message.calls, calls, strict=True):
                result = ToolSaid("", "", NO_RESULT, is_error=True)
                if answers := [r for r in results if r.call_id == original.id]:
                    results.remove(result := answers[0])
                text = _text(result.text) or "(no output)"
                tidied.append(replace(result, call_id=call.id, name=call.name, text=text))
    if not tidied or isinstance(tidied[0], ModelSaid):
        tidied.insert(0, UserSaid("Begin."))
    if isinstance(tidied[-1], ModelSaid):
        tidied.append(UserSaid("Continue."))
    return tidied


def leave_out(
    messages: Sequence[Message], unwanted: Callable[[Picture | Thinking], bool]
) -> list[Message]:
    """Drop unwanted thinking, and put a note in the place of unwanted pictures."""
    kept: list[Message] = []
    for message in messages:
        if isinstance(message, ModelSaid):
            if message.thinking and unwanted(message.thinking):
                message = replace(message, thinking=None)
        else:
            pictures = tuple(picture for picture in message.pictures if not unwanted(picture))
            if len(pictures) < len(message.pictures):
                text = _join(message.text, PICTURE_LEFT_OUT)
                message = replace(message, text=text, pictures=pictures)
        kept.append(message)
    return kept


def without_outdated_thinking(request: Request) -> tuple[Request, str]:
    """Drop the thinking that followed something other than what now comes before it.

    Also return the digest of the whole request, which is the `prefix` of the next reply's thinking.
    """
    read = hashlib.sha256(msgspec.json.encode((request.system, request.tools)))
    kept: list[Message] = []
    for message in request.messages:
        bare = message
        if isinstance(message, ModelSaid) and message.thinking:
            bare = replace(message, thinking=None)
            is_valid = message.thinking.prefix in ("", read.hexdigest()[:16])
            message = message if is_valid else bare
        read.update(msgspec.msgpack.encode(bare))
        kept.append(message)
    return Request(request.system, kept, request.tools), read.hexdigest()[:16]


def with_pictures_apart(messages: Sequence[Message]) -> list[Message]:
    """Move the pictures of results into a user message after them, for APIs that need it."""
    moved: list[Message] = []
    waiting: list[ToolSaid] = []
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if not isinstance(message, ToolSaid):
            _add(moved, message)
            continue
        moved.append(replace(message, pictures=()))
        waiting += [message] if message.pictures else []
        if waiting and not isinstance(following, ToolSaid):
            counted = (f"{each.name} ({len(each.pictures)})" for each in waiting)
            names = ", ".join(counted) if waiting[1:] else waiting[0].name
            pictures = tuple(picture for result in waiting for picture in result.pictures)
            moved.append(UserSaid(f"[These pictures are part of the result of {names}.]", pictures))
            waiting = []
    return moved


def in_order(said: ModelSaid) -> list[dict[str, Any] | ToolRequest]:
    """List the thinking, text and calls of a reply, in the order in which the model gave them.

    Signed thinking is only valid in its place, so its blocks also record the places of the texts,
    as {"type": "text"}, and of the calls, as {"type": "call"}. A text marked
    "is_copy" was shown from a thinking block, and goes back only in that.
    """
    blocks = said.thinking.blocks if said.thinking else []
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    if text != said.text or sum(block["type"] == "call" for block in blocks) != len(said.calls):
        blocks = [block for block in blocks if block["type"] not in ("text", "call")]
        blocks += [{"type": "text", "text": said.text}, *[{"type": "call"}] * len(said.calls)]
    calls = iter(said.calls)
    return [
        next(calls) if block["type"] == "call" else dict(block)
        for block in blocks
        if block["type"] != "text" or (block["text"].strip() and not block.get("is_copy"))
    ]


def encodable(text: str) -> str:
    """Join surrogate pairs and replace lone surrogates, which cannot be sent.

    They come from file names and cut emoji.
    """
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _text(text: str) -> str:
    return encodable(text) if text.strip() else ""


def _join(first: str, second: str) -> str:
    return "\n\n".join(filter(None, (first, second)))


def _add(messages: list[Message], new: UserSaid | ModelSaid) -> None:
    """Append a message, or merge it into the last one if that has the same role."""
    last = messages[-1] if messages else None
    if isinstance(new, UserSaid):
        if isinstance(last, UserSaid):
            messages[-1] = UserSaid(_join(last.text, new.text), last.pictures + new.pictures)
        elif new.text or new.pictures:
            messages.append(new)
    elif new.text or new.calls:
        if isinstance(last, ModelSaid):
            messages[-1] = ModelSaid(_join(last.text, new.text), new.calls)
        else:
            messages.append(new)


def _results_after(messages: Sequence[Message], index: int) -> list[ToolSaid]:
    results = []
    for later in range(index + 1, len(messages)):
        message = messages[later]
        if isinstance(message, ModelSaid):
            break
        if isinstance(message, ToolSaid):
            results.append(message)
    return results


def _plain_call(call: ToolRequest, used: set[str], keep_id: bool) -> ToolRequest:
    call_id = call.id if keep_id and _PLAIN_ID.fullmatch(call.id) else ""
    while not call_id or call_id in used:
        # Nine letters and digits: the one form that Mistral's models take.
        call_id = hashlib.sha256(f"{len(used)} {call_id}".encode()).hexdigest()[:9]
    used.add(call_id)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    try:
        is_object = isinstance(msgspec.json.decode(call.arguments), dict)
    except (msgspec.DecodeError, ValueError, RecursionError):
        is_object = False
    return ToolRequest(call_id, name, call.arguments if is_object else "{}")
