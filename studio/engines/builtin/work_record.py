"""What the agent has really done in one run, to hold against what it says that it has done."""

import re

from studio.base import events
from studio.base.paths import ATTACHMENTS
from studio.base.tool_names import SERVER_PREFIX
from studio.engines.interface import TurnContext
from studio.engines.tools.registry import TOOLS
from studio.files.visible_files import names_in

UNCHANGED = "The model did not put any work into the game, so nothing has changed."
_EDITS_FAILED = "None of the agent’s edits went through, so nothing in the game has changed."
_NO_GAME = "Nothing has been built yet: the game’s folder is still empty."
_EDITS = ("write_file", "edit_file")
_NOT_A_GAME = (ATTACHMENTS, "assets")
_REPORT_BYTES = 60  # A shorter reply has no room to describe a game.
# "Can you add a jump?" is not among them: it asks for work.
_ABOUT_THE_GAME = re.compile(
    r"\W*(what|which|why|how|where|when|who|did|have)\b(?! about| if)", re.I
)


class WorkRecord:
    def __init__(self, turn: TurnContext) -> None:
        self._turn = turn
        self._has_changed = self._has_failed_edits = self._has_called = False

    def note(self, result: events.ToolResult) -> bool:
        """Count a call, and say whether it may have changed the game or its notes."""
        is_ok = result.status == "ok"
        if result.name in TOOLS:
            changed = TOOLS[result.name].may_change_game or bool(result.file and result.file.diff)
            changed |= is_ok and result.name == "remember"
        else:
            changed = is_ok and not result.name.startswith(SERVER_PREFIX)  # One of its own tools.
        self._has_called = True
        self._has_changed |= changed
        self._has_failed_edits |= result.name in _EDITS and not is_ok
        return changed

    def game_is_empty(self) -> bool:
        try:
            names = names_in(self._turn.game, ())
        except OSError:  # The turn fails for that cause, and not as one that built nothing.
            return False
        return all(name.startswith(".") or name in _NOT_A_GAME for name in names)

    def warning(self, message: str, reply: str) -> str:
        """Word what the creator should know beside a last reply, in whatever language that is."""
        if self._has_failed_edits and not self._has_changed:
            return _EDITS_FAILED
        wants_game = not self._has_called and not re.search("[?？؟]", message)
        is_report = len(reply.encode()) >= _REPORT_BYTES
        return _NO_GAME if wants_game and is_report and self.game_is_empty() else ""


def asks_about_game(message: str) -> bool:
    """Say whether a message only asks a question, whose answer may tell of earlier work."""
    return bool(_ABOUT_THE_GAME.match(message)) and message.rstrip().endswith("?")
