"""Learns from a server's complaints what to leave out, so that one detail cannot end a chat."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec

from studio.base.conversation import ModelSaid, Picture, Thinking
from studio.models.dialect import Quirk
from studio.models.failures import ModelFailure
from studio.models.interface import Request

_SIMPLER = "The server did not accept a detail of the request, so it is sent in a simpler form."
_STALE_THINKING = r"signature|encrypted.content|thinking.{0,40}cannot be modified|type 'reasoning'"

_RULES: list[tuple[Quirk, str, str]] = [
    ("needs_thinking", r"reasoning_content.{0,40}(passed back|missing)", _SIMPLER),
    ("no_thinking", r"reasoning_(content|details)|extra_content|messages.*reasoning", _SIMPLER),
    (
        "no_effort",
        r"effort|reasoning|\bthink|output_config",
        "This model does not take an effort setting, so it works at its usual effort.",
    ),
    (
        "no_extras",
        r"stream_options|include_usage|cache_control|prompt_cache|eager_input|\binclude\b",
        _SIMPLER,
    ),
    ("short_replies", r"max_(completion_)?tokens", _SIMPLER),
    ("strict_history", r"tool.call.id|after role .?tool|roles must alternate", _SIMPLER),
]


@dataclass(frozen=True)
class Workarounds:
    """What one server has turned out to need left out or changed."""

    quirks: frozenset[Quirk] = frozenset()
    refused: frozenset[int] = frozenset()
    """Hashes of the pictures and thinking that the server would not take.

    Later ones get their own chance, since one damaged picture or one outdated signature says
    nothing about the next.
    """

    def rules_out(self, part: Picture | Thinking) -> bool:
        if isinstance(part, Thinking) and "no_thinking" in self.quirks:
            return True
        return bool(self.refused) and _fingerprint(part) in self.refused

    def candidates(
        self, failure: ModelFailure, sent: Request
    ) -> Iterator[tuple["Workarounds", str]]:
        """Yield changes that might answer the complaint, best first, each with a notice."""
        if failure.error.code == "no_pictures":
            pictures = (
                p for m in sent.messages if not isinstance(m, ModelSaid) for p in m.pictures
            )
            yield (
                replace(self, refused=self.refused.union(map(_fingerprint, pictures))),
                "The model could not look at a picture, so it goes on without it.",
            )
        if re.search(_STALE_THINKING, failure.complaint):
            thoughts = (
                m.thinking for m in sent.messages if isinstance(m, ModelSaid) and m.thinking
            )
            yield replace(self, refused=self.refused.union(map(_fingerprint, thoughts))), _SIMPLER
        for quirk, pattern, notice in _RULES:
            if re.search(pattern, failure.complaint):
                yield replace(self, quirks=self.quirks | {quirk}), notice


def _fingerprint(part: Picture | Thinking) -> int:
    return hash(part.data if isinstance(part, Picture) else msgspec.json.encode(part))
