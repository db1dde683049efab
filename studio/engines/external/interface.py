"""What a driver is given, and what it must do. A driver only speaks its agent's protocol."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from studio.base.records.conversation import Effort, Picture, Provider, Usage
from studio.engines.external.json_lines import JsonLines

MCP_NAME = "studio"  # Of the server that holds the studio's tools, and the user's.
LONGEST_WAIT_MS = 2**31 - 1  # For a card: 24 days. A JavaScript timer takes any more for 1 ms.


class Endpoint(NamedTuple):
    """An address on the sandbox's localhost, and the token that it wants."""

    url: str
    token: str


class Prompt(NamedTuple):
    text: str
    pictures: tuple[Picture, ...] = ()


@dataclass(frozen=True)
class AgentConfig:
    """What a driver needs for one turn. Paths that are text are as the agent sees them."""

    game: str
    home: str
    """A writable, lasting folder. Its commands can write there too, so trust nothing in it."""
    game_on_host: Path
    home_on_host: Path
    gateway: Endpoint | None
    """The stand-in for the provider's base URL, with the same paths. None with its own sign-in."""
    provider: Provider
    model: str
    """The model's name. Empty leaves it to the agent."""
    effort: Effort
    context_tokens: int | None
    tools: Endpoint
    """MCP over streamable HTTP, with a bearer token. The host guards, records and shows these
    calls itself, and one may wait for hours on a card. The driver lets them through unreported."""
    allowed: frozenset[str]
    """The studio's names of the tools that the agent may have. Do not offer it others."""
    instructions: str
    resume: str | None
    """The agent's session to resume, as the driver reported it in an earlier turn."""
    prompt: Prompt


@dataclass(frozen=True)
class AgentStep:
    """One use of the agent's own tools.

    Where the studio has a tool for the same job, `tool` and `arguments` are spelt as for that one:
    run_command {command}, read_file {path}, write_file {path, content}, edit_file {path, old, new},
    list_files {path}, search {pattern, path}. Otherwise they are the agent's own.
    """

    id: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    harmless: bool = False
    """True for a tool of the agent's own that touches nothing, such as a list of things to do.
    Any other tool that the studio does not know is refused."""


def whole_file_diff(sign: str, text: str) -> str:
    """Build the unified diff of a file that was added (+) or deleted (-)."""
    lines = text.removesuffix("\n").split("\n") if text else []
    span = f"1,{len(lines)}"
    head = f"@@ -0,0 +{span} @@" if sign == "+" else f"@@ -{span} +0,0 @@"
    return "\n".join([head, *(sign + line for line in lines)]) if lines else ""


class SessionLost(Exception):
    """The agent cannot resume that session, and has done nothing. The turn starts it afresh."""


class AgentHost(Protocol):
    """The studio's side of a turn. A driver reports to it, and asks it before each step."""

    @property
    def config(self) -> AgentConfig: ...

    def launch(
        self,
        arguments: Sequence[str],
        env: Mapping[str, str],
        *,
        hide: Sequence[Path] = (),
        freeze: Sequence[Path] = (),
        show: Sequence[Path] = (),
        through: Sequence[str] = (),
    ) -> AbstractAsyncContextManager[JsonLines]:
        """Start the agent's program in the game, with paths unreadable, unwritable or readable.

        `through` is a command that starts it in turn, as `env` would.
        Leaving the block closes its stdin and gives it a moment to save its session, then ends it.
        """

    def session_started(self, session: str) -> None:
        """Record the id of the agent's session, for a later turn to resume."""

    def text(self, piece: str) -> None:
        """Add to the message that the agent is writing. A step ends that message."""

    def message_ended(self) -> None:
        """End the message that the agent is writing."""

    def thinking(self) -> None:
        """Show that the model is thinking."""

    def retrying(self, reason: str, seconds: float) -> None:
        """Report a retry, which voids the text of the unfinished message."""

    def used(self, usage: Usage) -> None:
        """Report the usage of one request. It counts only where no gateway has counted it."""

    def step_started(self, step: AgentStep) -> None:
        """Show a step, once its arguments are whole. A second call for its id does nothing."""

    async def permit(self, step: AgentStep) -> str | None:
        """Ask the guard about a step. Return None to let it run, or else the refusal.

        The model should read the refusal. This may wait for hours on a card, and calls
        `step_started` too.
        """

    async def step_ended(
        self, step_id: str, ok: bool, text: str, diff: str = "", *, goes_on: bool = False
    ) -> None:
        """Record a step's result. `diff` is unified. An id that was never started is ignored.

        If the step `goes_on`, its command is still running in the background.
        """

    async def steering(self) -> list[Prompt]:
        """Take the messages that the creator has sent during the turn.

        Call it after a step, and only if the agent takes messages mid-turn: these must reach it.
        """

    def notice(self, text: str) -> None:
        """Show the creator a notice in the chat."""


class Driver(Protocol):
    """A package that speaks one agent's protocol, and skips the messages that it does not know."""

    UNASKED: str
    """Which steps the agent takes without `permit`, as a clause. Empty if none."""

    async def run(self, host: AgentHost) -> None:
        """Run the agent until it has ended its turn.

        Raises StudioError, with the code agent_signed_out or agent_out_of_quota for those.
        """
