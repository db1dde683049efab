"""Learns from a server's complaints what to leave out, so that one detail cannot end a chat.

What has worked is kept for a day, so later turns send the same history and are not refused again.
"""

import contextlib
import hashlib
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from studio.base.records.conversation import ModelSaid, Picture, Thinking
from studio.base.temp_files import draft_in
from studio.models.dialect import Quirk
from studio.models.failures import ModelFailure
from studio.models.interface import Request
from studio.sandbox.host.locations import locations, make_private_folder

KEPT_SECONDS = 24 * 3600  # Servers are updated, and relearning costs one refused request.
_MOST_REFUSED = 1_000  # Far more pictures and thoughts than one context holds.

_NO_PICTURE = "The model could not look at a picture, so it goes on without it."
_STALE_THINKING = r"signature|encrypted.content|thinking.{0,40}cannot be modified|type 'reasoning'"
_BLIND = (
    r"(not|n't) support (image|vision)s?( input)?\b(?! (format|type))|image input is not supported"
    r"|that support image|not a multi.?modal|must be a string|only supported by certain models"
)
_TOO_MANY_PICTURES = r"many.image|too many images|at most \d+ image|number of images|too much media"

# Each quirk, the complaint that shows it, and what the creator is told.
_RULES: list[tuple[Quirk, str, str]] = [
    ("needs_thinking", r"reasoning_content.{0,40}(passed back|missing)", ""),
    ("no_thinking", r"reasoning_(content|details)|extra_content|messages.*reasoning", ""),
    ("no_betas", r"anthropic-beta|block_binding|\bdisplay\b", ""),
    (
        "no_effort",
        r"effort|reasoning|\bthink|output_config",
        "This model does not take an effort setting, so it works at its usual effort.",
    ),
    (
        "no_extras",
        r"stream_options|include_usage|cache_control|prompt_cache|eager_input|\binclude\b",
        "",
    ),
    ("short_replies", r"max_(completion_)?tokens|tokens per min", ""),
    ("strict_history", r"tool.call.id|after role .?tool|roles must alternate", ""),
]


class Workarounds(msgspec.Struct, frozen=True):
    """What one model on one server has turned out to need left out or changed."""

    quirks: frozenset[Quirk] = frozenset()
    refused: tuple[str, ...] = ()
    """Digests of the pictures and thinking that the server would not take, oldest first.

    Later ones get their own chance, since one damaged picture or one outdated signature says
    nothing about the next.
    """

    def rules_out(self, part: Picture | Thinking) -> bool:
        if isinstance(part, Thinking) and "no_thinking" in self.quirks:
            return True
        return bool(self.refused) and _digest(part) in self.refused

    def with_quirk(self, quirk: Quirk) -> "Workarounds":
        return replace(self, quirks=self.quirks | {quirk})

    def candidates(
        self, failure: ModelFailure, sent: Request
    ) -> Iterator[tuple["Workarounds", str]]:
        """Yield changes that might answer the complaint, best first, each with a notice or ""."""
        complaint = failure.complaint
        if failure.error.code == "no_pictures":
            pictures = [
                p for m in sent.messages if not isinstance(m, ModelSaid) for p in m.pictures
            ]
            if re.search(_BLIND, complaint):
                yield self.with_quirk("blind"), _NO_PICTURE
            if re.search(_TOO_MANY_PICTURES, complaint):
                yield self._refusing(pictures[: len(pictures) - len(pictures) // 2]), ""
            yield self._refusing(pictures), _NO_PICTURE
        if "bound to a different conversation" in complaint:
            yield self.with_quirk("binds_thinking"), ""
        if re.search(_STALE_THINKING, complaint):
            thoughts = (m.thinking for m in sent.messages if isinstance(m, ModelSaid))
            yield self._refusing(filter(None, thoughts)), ""
        for quirk, pattern, notice in _RULES:
            if re.search(pattern, complaint):
                yield self.with_quirk(quirk), notice

    def _refusing(self, parts: Iterable[Picture | Thinking]) -> "Workarounds":
        return replace(self, refused=(*self.refused, *map(_digest, parts))[-_MOST_REFUSED:])


def recall(model: str) -> Workarounds:
    """Read what was learnt lately about the model that this text names."""
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        path = _path(model)
        if time.time() - path.stat().st_mtime < KEPT_SECONDS:
            return msgspec.json.decode(path.read_bytes(), type=Workarounds)
    return Workarounds()


def remember(model: str, workarounds: Workarounds) -> None:
    """Keep what has worked. If it cannot be written, it is learnt again in the next turn."""
    path = _path(model)
    with contextlib.suppress(OSError):
        make_private_folder(str(path.parent))
        with draft_in(path.parent) as draft:
            draft.write_bytes(msgspec.json.encode(workarounds))
            draft.replace(path)


def _path(model: str) -> Path:
    name = hashlib.sha256(model.encode(errors="replace")).hexdigest()[:32]
    return Path(locations().data, "model-quirks", "1", f"{name}.json")


def _digest(part: Picture | Thinking) -> str:
    data = part.data if isinstance(part, Picture) else msgspec.json.encode(part)
    return hashlib.sha256(data).hexdigest()[:16]
