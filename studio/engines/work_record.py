"""What the agent has really done in one run, to hold against what it says that it has done."""

import re
from typing import Literal

from studio.base.errors import StudioError
from studio.base.paths import ATTACHMENTS
from studio.base.records import events
from studio.base.tool_names import SERVER_PREFIX
from studio.engines.interface import TurnContext
from studio.engines.notices import notify_once
from studio.engines.tools.registry import TOOLS
from studio.files.visible_files import names_in
from studio.harness.reply_judge import Ending

_ANOTHER_MODEL = "Try again, or choose a larger model."
FAILURES = {
    "repeating": (
        "The agent was stopped because it kept repeating the same step.",
        "Its work so far is kept. Say what to do differently, or choose a larger model.",
    ),
    "printed_code": (
        "This model writes code into the chat instead of into the game, even when reminded.",
        "Choose a larger model, or one that is made for using tools.",
    ),
    "no_work": (
        "The model kept saying that it had built the game, but it has written nothing.",
        "Choose a larger model, or one that is made for using tools.",
    ),
    "silent": ("The model kept sending empty replies.", _ANOTHER_MODEL),
    "cut_off": ("The model’s replies kept running past its length limit.", _ANOTHER_MODEL),
    "refused": ("The model declined to do this.", "Say it another way, or choose another model."),
}
_UNCHANGED = "The model did not put any work into the game, so nothing has changed."
_EDITS_FAILED = "None of the agent’s edits went through, so nothing in the game has changed."
_NO_GAME = "Nothing has been built yet: the folder still holds no game."
_EDITS = ("write_file", "edit_file")
_REPORT_BYTES = 60  # A shorter reply has no room to describe a game.
# "Can you add a jump?" is not among them: it asks for work.
_ABOUT_THE_GAME = re.compile(
    r"\W*(what|which|why|how|where|when|who|did|have)\b(?! about| if)", re.I
)


class WorkRecord:
    def __init__(self, turn: TurnContext) -> None:
        self._turn = turn
        self._has_called = self._has_written = self._may_have_changed = False
        self._has_failed_edits = False
        said = (e for e in turn.read_history() if isinstance(e, events.UserMessage | events.Nudged))
        *_, last = None, *said
        self._why = last.reason if isinstance(last, events.Nudged) else None

    def note(self, result: events.ToolResult) -> bool:
        """Count a call, and say whether it may have changed the game or its notes."""
        is_ok = result.status == "ok"
        # Another maker's agent need not say what its edit changed.
        is_untold = result.name == "remember" or (result.name in _EDITS and not result.file)
        wrote = bool(result.file and result.file.diff) or (is_ok and is_untold)
        if result.name in TOOLS:
            changed = wrote or TOOLS[result.name].may_change_game
        else:
            changed = is_ok and not result.name.startswith(SERVER_PREFIX)  # One of its own tools.
        self._has_called = True
        self._has_written |= wrote
        self._may_have_changed |= changed
        self._has_failed_edits |= result.name in _EDITS and not is_ok
        return changed

    def game_is_empty(self) -> bool:
        """Say whether the agent has written nothing, in a folder that holds no game.

        Documents and what the creator has brought are none, but a command may have made assets.
        """
        if self._has_written:
            return False
        brought = (ATTACHMENTS,) if self._may_have_changed else (ATTACHMENTS, "assets")
        try:
            names = names_in(self._turn.game, ())
        except OSError:  # The turn fails for that cause, and not as one that built nothing.
            return False
        return all(name[0] == "." or name.endswith(".md") or name in brought for name in names)

    def may_tell_of_earlier_work(self, message: str) -> bool:
        """Say whether this is a second look, or the creator's message only asks a question."""
        is_question = bool(_ABOUT_THE_GAME.match(message)) and message.rstrip().endswith("?")
        return is_question or self._why == "doubt"

    def conclude(self, ending: Ending | Literal["repeating"], message: str, reply: str) -> None:
        """Raise StudioError for a turn that got nowhere, or warn of work that is missing."""
        if ending != "done" and ending != "unchanged":
            raise StudioError(*FAILURES[ending], code=ending)
        if self._why in ("repair", "doubt"):
            return  # The turn has changed the game already, and its play-test says what is wrong.
        if warning := _UNCHANGED if ending == "unchanged" else self._warning(message, reply):
            notify_once(self._turn, warning)

    def _warning(self, message: str, reply: str) -> str:
        """Word what the creator should know beside a last reply, in whatever language that is."""
        if self._has_failed_edits and not self._may_have_changed:
            return _EDITS_FAILED
        wants_game = not self._has_called and not re.search("[?？؟]", message)
        is_report = len(reply.encode()) >= _REPORT_BYTES
        return _NO_GAME if wants_game and is_report and self.game_is_empty() else ""
