"""One part of a conversation, and the ways to cut it down. Stored events stay whole."""

from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec.structs import replace

from studio.base.records.conversation import Message, ModelSaid, Picture
from studio.base.records.events import Cut
from studio.models.sizes import CHARACTERS_A_TOKEN, PICTURE_TOKENS, size_of, tokens_in

_GAP = " [... left out to fit ...] "
_NO_PICTURE = "\n[A picture was left out here, to fit your context.]"
_NO_ARGUMENTS = '{"note": "The arguments were left out here, to fit your context."}'
_LEAST_TOKENS = 20
_FRAME_BYTES = 200  # What an API puts around a message or a picture.


@dataclass
class TranscriptPart:
    """A message; or a "step", which is a reply with tool calls together with their results."""

    kind: Literal["user", "note", "reply", "step"]
    seq: int
    messages: list[Message]
    thinking_tokens: int = 0
    tokens: int = field(init=False)
    text_bytes: int = field(init=False)
    """What it takes in a request, apart from its pictures."""

    def __post_init__(self) -> None:
        self._rewrite(self.messages)

    @property
    def pictures(self) -> list[Picture]:
        return [p for m in self.messages if not isinstance(m, ModelSaid) for p in m.pictures]

    def append(self, message: Message) -> None:
        self.messages.append(message)
        self.tokens += size_of([message])
        self.text_bytes += _text_bytes(message)

    def pictures_within(self, tokens: int) -> int:
        """Count how many of its pictures can stay if the part is to take at most `tokens`."""
        count, excess = len(self.pictures), self.tokens - tokens
        if excess <= 0:
            return count
        return max(0, count - 1 - (excess + tokens_in(_NO_PICTURE)) // PICTURE_TOKENS)

    def apply(self, cut: Cut) -> bool:
        """Make a cut, and say whether it took anything away."""
        before = self.messages
        if cut.pictures is not None:
            self._keep_pictures(cut.pictures)
        if cut.tokens is not None:
            self._shrink(cut.tokens)
        return self.messages != before

    def _rewrite(self, messages: list[Message]) -> None:
        self.messages, self.tokens = messages, size_of(messages) + self.thinking_tokens
        self.text_bytes = sum(map(_text_bytes, messages))

    def _keep_pictures(self, count: int) -> None:
        """Drop all pictures but the last `count`."""
        excess, kept = len(self.pictures) - count, []
        for message in self.messages:
            if excess > 0 and not isinstance(message, ModelSaid) and message.pictures:
                text = message.text.removesuffix(_NO_PICTURE) + _NO_PICTURE
                pictures, excess = message.pictures[excess:], excess - len(message.pictures)
                message = replace(message, text=text, pictures=pictures)
            kept.append(message)
        self._rewrite(kept)

    def _shrink(self, room: int) -> None:
        """Drop pictures, and then the middle of the longest texts. Each call keeps its result."""
        self._keep_pictures(self.pictures_within(room))
        whole, most = self.messages, room
        while self.tokens - self.thinking_tokens > room and most >= _LEAST_TOKENS:
            self._rewrite([_within(message, most) for message in whole])
            most = most * 3 // 4
        if self.tokens > room and self.thinking_tokens:
            self.thinking_tokens = 0
            self._rewrite([replace(self.messages[0], thinking=None), *self.messages[1:]])


def picture_bytes(picture: Picture) -> int:
    """Return what a picture takes in a request, where it is base64."""
    return len(picture.data) * 4 // 3 + _FRAME_BYTES


def clip(text: str, tokens: int) -> str:
    """Keep the head and the tail of a text, within about this many tokens in any script."""
    data, room = text.encode(errors="replace"), max(0, tokens) * CHARACTERS_A_TOKEN
    if len(data) <= max(room, len(_GAP)):
        return text
    half = max(1, (room - len(_GAP)) // 2)
    return data[:half].decode(errors="ignore") + _GAP + data[-half:].decode(errors="ignore")


def _text_bytes(message: Message) -> int:
    bare = message if isinstance(message, ModelSaid) else replace(message, pictures=())
    return len(msgspec.json.encode(bare)) + _FRAME_BYTES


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
