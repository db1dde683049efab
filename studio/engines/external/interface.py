"""What a driver is given, and what it must do. A driver only speaks its agent's protocol."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from studio.base.conversation import Effort, Picture, Provider, Usage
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
    """Paths that are text are as the agent sees them."""

    game: str
    home: str
    """Writable and lasting. Its commands can write there too, so trust nothing in it."""
    game_on_host: Path
    home_on_host: Path
    gateway: Endpoint | None
    """Stands for the provider's base URL, and takes the same paths. None with its own sign-in."""
    provider: Provider
    model: str
    """Empty leaves it to the agent."""
    effort: Effort
    context_tokens: int | None
    tools: Endpoint
    """MCP over streamable HTTP, with a bearer token. The host guards, records and shows these
    calls itself, and one may wait for hours on a card. The driver lets them through unreported."""
    allowed: frozenset[str]
    """The studio's names of the tools that the agent may have. Do not offer it others."""
    instructions: str
    resume: str | None
    """The agent's session, from an earlier `began`."""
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
    """Of a file that was added (+) or deleted (-)."""
    lines = text.removesuffix("\n").split("\n") if text else []
    span = f"1,{len(lines)}"
    head = f"@@ -0,0 +{span} @@" if sign == "+" else f"@@ -{span} +0,0 @@"
    return "\n".join([head, *(sign + line for line in lines)]) if lines else ""


class SessionLost(Exception):
    """The agent cannot resume that session, and has done nothing. The turn starts it afresh."""


class AgentHost(Protocol):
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
    ) -> AbstractAsyncContextManager[JsonLines]:
        """Start the agent's program in the game, with paths unreadable, unwritable or readable.

        Leaving the block closes its stdin and gives it a moment to save its session, then ends it.
        """

    def began(self, session: str) -> None: ...

    def text(self, piece: str) -> None:
        """More of the reply. A step, or `said`, ends it."""

    def said(self) -> None: ...

    def thinking(self) -> None: ...

    def retrying(self, reason: str, seconds: float) -> None:
        """The text since the last step or `said` is void."""

    def used(self, usage: Usage) -> None:
        """By one request to the model. It counts only where no gateway has counted it."""

    def step_started(self, step: AgentStep) -> None:
        """Once its arguments are whole. Saying it again for the same id does nothing."""

    async def permit(self, step: AgentStep) -> str | None:
        """None to let it run, or else the refusal, which the model should read.

        It may wait for hours on a card. It also says `step_started`.
        """

    async def step_ended(self, step_id: str, ok: bool, text: str, diff: str = "") -> None:
        """`diff` is unified. An id that was never started is ignored."""

    async def steering(self) -> list[Prompt]:
        """Ask after a step, but only if the agent takes messages mid-turn: these must reach it."""

    def notice(self, text: str) -> None:
        """For the creator."""


class Driver(Protocol):
    """A module. `run` returns when the agent has ended its turn, and skips what it does not know.

    It raises StudioError, with the code agent_signed_out or agent_out_of_quota for those.
    """

    UNASKED: str
    """Which steps the agent takes without `permit`, as a clause. Empty if none."""

    async def run(self, host: AgentHost) -> None: ...
