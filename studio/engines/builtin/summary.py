"""Has the model sum up the older part of a chat, in as many requests as its context needs."""

import json
from collections import deque
from collections.abc import Iterator, Sequence

from studio.base.records.conversation import ModelSaid, ToolSaid, UserSaid
from studio.base.resources import resource
from studio.engines.builtin.transcript_part import TranscriptPart, clip
from studio.models.errors import ModelError
from studio.models.interface import Model, Request
from studio.models.sizes import CHARACTERS_A_TOKEN, tokens_in

_DETAIL_TOKENS = 120  # Of a call or a result. What they changed is in the files.
_REPLY_TOKENS = 400
_LEAST_PIECE = 200  # Tokens of chat in one request; with fewer, summarising is not worth its cost.
_PIECES_WITH_STEPS = 6  # Beyond this, as after a change to a small model, only the talk is read.
_HALVINGS = 2
_TOKENS_A_WORD = 3  # Leaves room for file names, and for a model that overshoots.
_MATERIAL = "The notes so far:\n{}\n\nThe next part of the chat:\n{}"


async def summarise(
    model: Model, notes: str, parts: Sequence[TranscriptPart], *, room: int, size: int
) -> str:
    """Fold parts into the notes, within `size` tokens, by requests of at most `room`.

    Raises ModelError.
    """
    system = resource("prompts", "compact.md").read_text(encoding="utf-8")
    system = system.replace("$words", str(size // _TOKENS_A_WORD))
    piece = room - tokens_in(system) - tokens_in(_MATERIAL) - size
    if piece < _LEAST_PIECE:
        raise ModelError("The context has no room for summarising.", code="too_long")
    waiting = _material(parts, piece)
    if tokens_in(notes) > size + _DETAIL_TOKENS:  # From a larger model: fold them in as well.
        waiting.extendleft(reversed(list(_lines("earlier notes", notes, piece))))
        notes = ""
    halvings = 0
    while waiting:
        lines = _take(waiting, piece >> halvings)
        material = _MATERIAL.format(json.dumps(notes, ensure_ascii=False), "\n".join(lines))
        try:
            reply = await model.complete(Request(system, [UserSaid(material)], []), lambda _: None)
        except ModelError as error:
            if error.code != "too_long" or halvings == _HALVINGS:
                raise
            halvings += 1
            waiting.extendleft(reversed(lines))
            continue
        # The most important comes first, so notes that are too long lose their end.
        written = reply.message.text.strip().encode(errors="replace")
        notes = written[: size * CHARACTERS_A_TOKEN].decode(errors="ignore")
        if not notes or reply.stop == "refusal":
            raise ModelError("The model wrote no summary.")
    return notes


def _material(parts: Sequence[TranscriptPart], piece: int) -> deque[str]:
    lines: deque[str] = deque()
    left = piece * _PIECES_WITH_STEPS
    for part in reversed(parts):
        if left > 0 or part.kind in ("user", "reply"):
            more = [line for who, text in _said(part) for line in _lines(who, text, piece)]
            left -= sum(map(tokens_in, more))
            lines.extendleft(reversed(more))
    return lines


def _said(part: TranscriptPart) -> Iterator[tuple[str, str]]:
    for message in part.messages:
        if isinstance(message, ToolSaid):
            yield "failed tool" if message.is_error else "tool", clip(message.text, _DETAIL_TOKENS)
        elif isinstance(message, ModelSaid):
            yield "agent", clip(message.text, _REPLY_TOKENS)
            for call in message.calls:
                yield "agent's call", clip(f"{call.name} {call.arguments}", _DETAIL_TOKENS)
        elif part.kind == "user":
            yield "creator", message.text + " [picture]" * len(message.pictures)
        else:
            yield "studio", clip(message.text, _DETAIL_TOKENS)


def _lines(who: str, text: str, piece: int) -> Iterator[str]:
    """Yield a text as lines of JSON, so that none can pass for another's.

    Each fits even the smallest request.
    """
    line = json.dumps({"from": who, "text": text}, ensure_ascii=False)
    if tokens_in(line) > piece >> _HALVINGS:
        middle = text.rfind(" ", len(text) // 4, len(text) // 2) + 1 or len(text) // 2
        yield from _lines(who, text[:middle], piece)
        yield from _lines(who, text[middle:], piece)
    elif text:
        yield line


def _take(waiting: deque[str], room: int) -> list[str]:
    taken = [waiting.popleft()]
    room -= tokens_in(taken[0])
    while waiting and (room := room - tokens_in(waiting[0])) >= 0:
        taken.append(waiting.popleft())
    return taken
