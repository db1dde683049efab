"""What a tool is, what one call of it is given, and what it returns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from msgspec import Struct

from studio.base.records.conversation import Message, Picture
from studio.base.records.events import FileSeen
from studio.engines.interface import TurnContext
from studio.guard.tool_guard import Permission, ToolIntent
from studio.sandbox import Violation

PREPARING = "Preparing a step"
NOTE_ROOM = 200  # Characters left free in a result for the tool's own "there is more".


class Tally(NamedTuple):
    """A tool's part in a line such as "Edited 3 files, ran a command". Equal ones are merged."""

    position: int
    """Lower comes first in the line."""
    verb: str
    noun: str = ""
    """What is counted. With none, the verb stands alone."""
    counts_repeats: bool = False
    """Whether two calls with the same subject count as two."""


class ChatWords(NamedTuple):
    """How the chat shows a tool's calls to the creator."""

    doing: str
    done: str
    tally: Tally
    subject: str = ""
    """The argument whose value follows `doing` and `done`."""
    no_subject: str = "a file"
    """Shown in its place if the call lacks it."""
    preparing: str = PREPARING
    """Shown while the model writes the call."""


@dataclass(frozen=True, kw_only=True)
class AdmittedCall:
    """A call that the guard has allowed, with all that its tool may use."""

    turn: TurnContext
    name: str
    intent: ToolIntent
    permission: Permission
    room: int
    """How many characters the result may hold."""
    seen: Mapping[str, FileSeen]
    """Each file as the agent last read or wrote it."""
    earlier: Sequence[Message] = ()
    """What the model had read and said before the reply that holds this call."""


class ToolOutput(NamedTuple):
    """A result whose text is already masked and cut to size."""

    text: str
    ok: bool = True
    file: FileSeen | None = None
    pictures: tuple[Picture, ...] = ()
    violations: tuple[Violation, ...] = ()


class Tool(Struct):
    """The base of every built-in tool. An instance holds the checked arguments of one call.

    A subclass's docstring is the description that the model reads, and its fields give both the
    schema and the check.
    """

    words: ClassVar[ChatWords]
    agents_have_own: ClassVar[bool] = False
    """Whether external agents bring their own tool for this job. They get the rest over MCP."""
    may_change_game: ClassVar[bool] = False
    """Whether a call counts as having changed the game even though it shows no diff."""
    writes_files: ClassVar[bool] = False
    """Whether a call can change the game. If so it is saved first, and changes are the agent's."""
    records_itself: ClassVar[bool] = False
    """Whether it does that saving itself, as `write_made_files` does."""
    errors_end_turn: ClassVar[bool] = False
    """Whether a StudioError from `run` ends the turn. Otherwise the model reads it."""

    @classmethod
    def hidden_arguments(cls, *, may_request: bool, may_leave: bool) -> Collection[str]:
        """Name the arguments to leave out of the schema, because this chat cannot use them."""
        return ()

    def intent(self, name: str) -> ToolIntent:
        """Say what the guard is to judge. By default it only checks that the chat has the tool."""
        return ToolIntent(name)

    async def run(self, call: AdmittedCall) -> str | ToolOutput:
        """Do the work. Plain text is masked and cut for the model; BadCall is an error result."""
        raise NotImplementedError
