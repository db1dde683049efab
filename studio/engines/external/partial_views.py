"""Refuses an outside agent's write that would cut a file down to the part that it has in view.

The studio does not know all that such an agent has seen. So a write is refused only if it looks
like the part that was read in this turn, without the rest.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studio.files.game_files import GameFiles
from studio.games.access.game_access import GameAccess
from studio.guard.access_prompt import Refusal
from studio.harness.placeholders import placeholder_advice
from studio.harness.text_file import MAX_BYTES

_LINE_NUMBER = re.compile(r"^\s*\d+(?:\t|→|[:|] ?)")
_LEAST_UNSEEN = 10


class PartialViews:
    """What one turn's agent has read of each file. Paths are relative to the game."""

    def __init__(self, game: Path, access: GameAccess) -> None:
        self._game, self._access = game, access
        self._unseen: dict[str, set[str]] = {}

    def note_read(self, path: str, shown: str) -> None:
        """Note which of a file's lines a read did not show."""
        lines = shown.splitlines()
        seen = {each.strip() for each in (*lines, *(_LINE_NUMBER.sub("", it) for it in lines))}
        unseen = _lines(self._text_of(path))
        if unseen & seen:  # Or the agent does not pass on what it reads.
            key = os.path.normpath(path)
            self._unseen[key] = self._unseen.get(key, unseen) - seen

    def check(self, tool: str, path: str, arguments: Mapping[str, Any]) -> None:
        """Raise Refusal for a write or an edit that would lose text by mistake."""
        advice = None
        if tool == "edit_file":
            advice = placeholder_advice(arguments.get("old") or "", arguments.get("new") or "")
        elif tool == "write_file":
            before, after = self._text_of(path), arguments.get("content") or ""
            advice = placeholder_advice(before, after) or self._cut_advice(path, before, after)
        if advice:
            raise Refusal(advice)

    def _cut_advice(self, path: str, before: str, after: str) -> str | None:
        old, new = _lines(before), _lines(after)
        unseen = self._unseen.get(os.path.normpath(path), set()) & old
        drops_the_rest = len(unseen) >= _LEAST_UNSEEN and len(unseen & new) <= len(unseen) // 10
        if drops_the_rest and 2 * len(new & old) > len(new):
            return (
                f"Nothing was written. You have read only a part of {path}, and this would delete "
                f"{len(unseen - new)} lines that you have not seen. Edit only the lines that "
                "change, or read the rest first."
            )
        return None

    def _text_of(self, path: str) -> str:
        """Read a file of the game. It is empty if it is elsewhere, hidden or too large."""
        path = os.path.normpath(path).replace(os.sep, "/")
        if "\0" in path or os.path.isabs(path) or path.split("/")[0] == "..":
            return ""
        if self._access.restrictions().hides(self._game / path):
            return ""
        return GameFiles(self._game).text(path, MAX_BYTES)


def _lines(text: str) -> set[str]:
    return set(filter(None, map(str.strip, text.splitlines())))
