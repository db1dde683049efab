"""Keeps a request within the bytes and the number of pictures that services take. No I/O."""

from collections.abc import Iterator, Sequence

from studio.base.records.events import Cut
from studio.engines.builtin.transcript_part import TranscriptPart, picture_bytes

MAX_REQUEST_BYTES = 7_900_000  # Services take 20 to 50 MB, but it is uploaded at every step.
MAX_PICTURES = 60  # Anthropic takes 100, and each costs as much as two pages of text.
_KEPT = 0.2  # Of both limits, for older pictures. The rest is room to grow before the next cut.


def is_too_heavy(parts: Sequence[TranscriptPart], other_bytes: int) -> bool:
    """Say whether a request with these parts, and `other_bytes` beside them, passes a limit."""
    pictures = [picture for part in parts for picture in part.pictures]
    weight = sum(map(picture_bytes, pictures))
    return len(pictures) > MAX_PICTURES or weight > _room(parts, other_bytes)


def picture_cuts(parts: Sequence[TranscriptPart], latest: int, other_bytes: int) -> Iterator[Cut]:
    """Yield the cuts that leave the pictures which matter most.

    Those are the ones in the creator's latest message, at position `latest`, and in the newest
    part, and then a few of the creator's earlier ones. Older screenshots show an older game.
    """
    whole_room = room = _room(parts, other_bytes)
    count, needed = MAX_PICTURES, list(dict.fromkeys((latest, len(parts) - 1)))
    for place in (*needed, *(each for each in reversed(range(len(parts))) if each not in needed)):
        part, share = parts[place], 1 if place in needed else _KEPT
        kept = 0
        for picture in reversed(part.pictures) if place in needed or part.kind == "user" else ():
            size = picture_bytes(picture)
            if room - size < whole_room * (1 - share) or count - 1 < MAX_PICTURES * (1 - share):
                break
            room, count, kept = room - size, count - 1, kept + 1
        if kept < len(part.pictures):
            yield Cut(part.seq, pictures=kept)


def _room(parts: Sequence[TranscriptPart], other_bytes: int) -> int:
    return max(0, MAX_REQUEST_BYTES - other_bytes - sum(part.text_bytes for part in parts))
