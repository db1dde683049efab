"""Estimates how many tokens a text or a history takes, before a provider has counted them."""

from collections.abc import Iterable

import msgspec

from studio.base.records.conversation import Message, ModelSaid, ToolSpec

CHARACTERS_A_TOKEN = 3  # Cautious for English and for code; other scripts are counted by bytes.
PICTURE_TOKENS = 1600
_MESSAGE_TOKENS = 8


def tokens_in(text: str) -> int:
    return len(text.encode(errors="replace")) // CHARACTERS_A_TOKEN + _MESSAGE_TOKENS


def size_of(messages: Iterable[Message]) -> int:
    """Estimate the tokens of messages, without their thinking."""
    size = 0
    for message in messages:
        size += tokens_in(message.text)
        if isinstance(message, ModelSaid):
            size += sum(tokens_in(call.name + call.arguments) for call in message.calls)
        else:
            size += PICTURE_TOKENS * len(message.pictures)
    return size


def instructions_size(system: str, tools: Iterable[ToolSpec]) -> int:
    """Estimate the tokens of a system prompt and its tools."""
    return tokens_in(system) + tokens_in(msgspec.json.encode(list(tools)).decode())
