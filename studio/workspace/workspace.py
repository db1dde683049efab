"""One open game: holds its access rules, its sandboxes and its session, and owns their lives."""

from collections.abc import Callable, Sequence

from studio.base.errors import StudioError
from studio.games.access.game_access import GameAccess
from studio.games.library import Game, Library
from studio.runtimes.detect import runtime_for
from studio.runtimes.interface import InstallPlan, Packages, Runtime
from studio.workspace.live_game import LiveGame
from studio.workspace.sandboxes import GameSandboxes


class Workspace:
    """The parts of one open game, which start nothing until asked and restart after `close`.

    Code that needs only one of its parts takes that part.
    """

    def __init__(self, access: GameAccess, library: Library) -> None:
        self.access = access
        self.sandboxes = GameSandboxes(access, library)
        self.live = LiveGame(access, self.sandboxes)

    @property
    def game(self) -> Game:
        return self.access.game

    @property
    def runtime(self) -> Runtime:
        return runtime_for(self.game.folder)

    @property
    def packages(self) -> Packages:
        """The runtime's package manager. Raises StudioError if it has none."""
        if (packages := self.runtime.packages) is None:
            raise StudioError("This kind of game has no packages to install.", code="no_manifest")
        return packages

    async def install(
        self, plan: InstallPlan, allowed_hosts: Sequence[str], on_progress: Callable[[str], None]
    ) -> str:
        """Install packages while the game is stopped, and return a sentence for the creator."""
        async with self.live.suspended():
            self.live.allow_scripts()
            sandbox = await self.sandboxes.main()
            async with sandbox.agents_step():
                return await self.packages.install(
                    sandbox, self.game.folder, plan, allowed_hosts, on_progress
                )

    async def close(self) -> None:
        sandbox = self.sandboxes.detach_main()  # First, as the game may be reopened meanwhile.
        try:
            await self.live.close()
        finally:
            if sandbox:
                await sandbox.close()
            await self.access.monitor.until_saved()
