"""One running copy of a game, as a runtime opens it, and what it tells its owner."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from studio.base.errors import StudioError
    from studio.base.records.checks import CheckResult, CheckRun
    from studio.base.records.play import Device, Step, StepResult
    from studio.base.records.playtest import Move, Report
    from studio.base.records.recording import Recording
    from studio.games.access.game_access import GameAccess
    from studio.games.access.game_sandbox import GetSandbox
    from studio.sandbox import Violation


class Printed(NamedTuple):
    """A line of output from one of the game's own scripts."""

    line: str


class CompileFailed(NamedTuple):
    line: str


class ServerStopped(NamedTuple):
    """The process that served the game has ended by itself."""

    error: StudioError


class Changed(NamedTuple):
    """What is on stage is out of date: its server was restarted, or what it may load is new."""


SessionEvent = Printed | CompileFailed | ServerStopped | Changed


class GameScript(NamedTuple):
    """One of a game's own scripts, which is about to run."""

    name: str
    builds: bool
    """Whether it builds the game, rather than serves it."""
    fingerprint: str
    """Differs for another game in the same place, and for scripts that were changed."""


class SessionHost(NamedTuple):
    """What a session is given."""

    access: GameAccess
    """That of the game, also when the session runs a copy of it."""
    sandbox: GetSandbox
    before_scripts: Callable[[GameScript], None]
    """Raises StudioError to keep the script from running."""
    on_event: Callable[[SessionEvent | Violation], None]


class PreviewTarget(Protocol):
    """What a view or a play-test is pointed at. Only the runtime and its view know the rest."""

    @property
    def runtime(self) -> str:
        """The name of the runtime, by which the window finds the view."""

    @property
    def sites(self) -> tuple[str, ...]:
        """The outside sites that the game may load."""

    @property
    def server(self) -> object:
        """Differs for each start of the process that serves the game. None if none does."""


class Player(Protocol):
    """A game that is played step by step, on a clock that stands still between the steps.

    Pictures are saved in the folder that each call names, which it has to itself.
    """

    async def start(self, device: Device, pictures: Path) -> StepResult:
        """Load the game afresh, with empty storage and the fixed seed."""

    async def step(self, step: Step, pictures: Path) -> StepResult:
        """Do one step. What goes wrong in the game, or with the step, is in the result."""

    async def replay(
        self, recording: Recording, seconds_before_end: float, pictures: Path
    ) -> StepResult:
        """Play a recording up to this moment, from its start or from where it has stopped.

        A step that gives input or lets time pass goes on from there, and ends the replay.
        """


class Session(Protocol):
    """One running copy of a game. It starts nothing until asked, and can start again after `close`.

    Its owner never lets `start` overlap another `start` or a `stop`.
    """

    @property
    def runs_scripts(self) -> bool:
        """Whether it has run the game's own scripts, whose processes and output may live on."""

    async def start(self, *, on_stage: bool = False) -> PreviewTarget:
        """Make the folder playable as it is now. A target `on_stage` lasts until the next one."""

    async def check_can_play(self) -> None:
        """Raise if a play-test could not keep to the game's restrictions. It starts no script."""

    async def play(self, target: PreviewTarget, pictures: Path, moves: Sequence[Move]) -> Report:
        """Play these moves, or explore, on a clock that stands still between them.

        The report has the errors and names the pictures, which are saved in `pictures`.
        """

    async def check(
        self,
        target: PreviewTarget,
        checks: Sequence[CheckRun],
        pictures: Path,
        on_start: Callable[[CheckRun], object],
    ) -> list[CheckResult]:
        """Run checks, each on a fresh load of the game. Their pictures go below `pictures`."""

    def player(self, target: PreviewTarget) -> AbstractAsyncContextManager[Player]:
        """Keep a player for the length of the block."""

    async def stop(self) -> None:
        """End every process, so that the game's files can be changed."""

    async def close(self) -> None:
        """Stop, and remove all that it made."""
