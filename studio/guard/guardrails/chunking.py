"""Divides content that is too long for a model's context. No I/O."""

import json
from dataclasses import replace

from studio.guard.guardrails.question import JudgedContent
from studio.models.interface import Limits, Request

MAX_PARTS = 40  # Each is a model call, for which the creator waits and pays.
_PROMPT_BYTES_A_TOKEN = 3
_CONTENT_BYTES_A_TOKEN = 2  # Minified code and tables of numbers are denser than prose.
_PICTURE_TOKENS = 1600
_LEAST_BYTES = 200  # In less than a few sentences nothing can be judged.
_MOST_OVERLAP = 1000


def room_beside(request: Request, limits: Limits) -> int:
    """Count the tokens that a question with no content leaves free."""
    tools = json.dumps([(each.description, each.parameters) for each in request.tools])
    prompt = request.system + tools + "".join(each.text for each in request.messages)
    used = len(prompt.encode(errors="replace")) // _PROMPT_BYTES_A_TOKEN
    return limits.context_tokens - limits.reply_tokens - used


def divide(content: JudgedContent, tokens: int) -> list[JudgedContent] | None:
    """Split content into parts of at most `tokens`, which together hold all of it.

    Return None if that takes too many parts, or they cannot fit.
    """
    data, pictures = content.text.encode(errors="replace"), content.pictures
    if len(data) / _CONTENT_BYTES_A_TOKEN + len(pictures) * _PICTURE_TOKENS <= tokens:
        return [content]
    size, at_once = tokens * _CONTENT_BYTES_A_TOKEN, tokens // _PICTURE_TOKENS
    if size < _LEAST_BYTES or (pictures and not at_once):
        return None
    overlap = min(size // 4, _MOST_OVERLAP)
    starts = range(0, max(len(data) - overlap, 1) if data else 0, size - overlap)
    firsts = range(0, len(pictures), at_once or 1)
    if len(starts) + len(firsts) > MAX_PARTS:
        return None
    bare = replace(content, text="", pictures=(), is_part=True)
    # A character that a cut goes through is whole in the neighbouring part.
    texts = [replace(bare, text=data[at : at + size].decode(errors="ignore")) for at in starts]
    return texts + [replace(bare, pictures=pictures[at : at + at_once]) for at in firsts]
