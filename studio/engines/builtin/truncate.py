"""Cuts down one part of a conversation that is too large by itself. Stored events stay whole."""

from msgspec.structs import replace

from studio.base.conversation import Message, ModelSaid
from studio.engines.transcript import TranscriptPart, clip, tokens_in

_NO_PICTURE = "\n[A picture was left out here, to fit your context.]"
_NO_ARGUMENTS = '{"note": "The arguments were left out here, to fit your context."}'
_LEAST_TOKENS = 20


def drop_pictures(part: TranscriptPart, room: int) -> int:
    """Drop the earliest pictures until the part fits, and say how many."""
    dropped = 0
    for place, message in enumerate(part.messages):
        while not isinstance(message, ModelSaid) and message.pictures and part.tokens > room:
            text = message.text.removesuffix(_NO_PICTURE) + _NO_PICTURE
            message = replace(message, text=text, pictures=message.pictures[1:])
            part.messages[place] = message
            part.rewrite(part.messages)
            dropped += 1
    return dropped


def shrink(part: TranscriptPart, room: int) -> None:
    """Drop pictures, and then the middle of the longest texts. Each call keeps its result."""
    drop_pictures(part, room)
    whole, most = part.messages, room
    while part.tokens - part.thinking_tokens > room and most >= _LEAST_TOKENS:
        part.rewrite([_within(message, most) for message in whole])
        most = most * 3 // 4
    if part.tokens > room and part.thinking_tokens:
        part.thinking_tokens = 0
        part.rewrite([replace(part.messages[0], thinking=None), *part.messages[1:]])


def _within(message: Message, most: int) -> Message:
    if isinstance(message, ModelSaid):
        calls = tuple(
            replace(call, arguments=_NO_ARGUMENTS)
            if tokens_in(call.arguments) > max(most, tokens_in(_NO_ARGUMENTS))
            else call
            for call in message.calls
        )
        message = replace(message, calls=calls)
    return replace(message, text=clip(message.text, most))
