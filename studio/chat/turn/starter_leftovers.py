"""Finds what is left of a starter's own theme in the game that the agent has made from it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from studio.base.records import events
from studio.files.game_files import GameFiles
from studio.games.library.starters import VENDOR, Starter, starter_of_call
from studio.workspace.played_files import played_files

_TEXT = (".html", ".js", ".json", ".css", ".gd", ".tscn")
_MAX_FILES = 6
_IN_ANY_GAME = ("the", "last")
_ADVICE = (
    "These files still speak of the starter's {words}: {files}. Unless the creator's game has "
    "that too, make them its own, or delete them if they are unused."
)


def describe_leftovers(folder: Path, history: Sequence[events.Event]) -> list[str]:
    """Tell the agent which files keep words of a starter that it laid out in this turn.

    The words are those of the starter's title, but for any that the creator has used. It blocks.
    """
    if (starter := _laid_out(history)) is None:
        return []
    said = " ".join(each.text for each in history if isinstance(each, events.UserMessage))
    title = starter.game_name.lower().split()
    words = [word for word in title if word not in said.lower() and word not in _IN_ANY_GAME]
    found = {path: word for word in words for path in _files_with(word, folder)}
    if not found:
        return []
    quoted = " and ".join(f"“{word}”" for word in dict.fromkeys(found.values()))
    return [_ADVICE.format(words=quoted, files=", ".join(sorted(found)[:_MAX_FILES]))]


def _laid_out(history: Sequence[events.Event]) -> Starter | None:
    done = set()
    for event in reversed(history):
        match event:
            case events.TurnStarted():
                break
            case events.ToolResult(name="use_starter", status="ok"):
                done.add(event.id)
            case events.ToolCall() if event.id in done:
                starter = starter_of_call(event.arguments)
                return starter if starter and starter.name != "bare" else None
    return None


def _files_with(word: str, folder: Path) -> Iterator[str]:
    pattern, files = re.compile(rf"\b{re.escape(word)}\b", re.IGNORECASE), GameFiles(folder)
    for entry in played_files(folder):
        is_own_text = entry.name.endswith(_TEXT) and not entry.path.startswith(("kit/", VENDOR))
        if is_own_text and pattern.search(f"{entry.path} {files.text(entry.path)}"):
            yield entry.path
