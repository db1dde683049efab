"""Makes the sandboxes of one game. Each keeps to the game's restrictions."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from studio.base.resources import resource
from studio.games.access.game_access import GameAccess
from studio.games.access.game_sandbox import GameSandbox, RecordedGame
from studio.games.access.restrictions import ApprovedOverlay
from studio.games.access.sandbox_rules import rules_for_game
from studio.games.access.step_recorder import StepRecorder
from studio.games.access.unsaved_paths import UnsavedPaths
from studio.games.library import Library
from studio.runtimes.detect import checkpoints_of
from studio.sandbox import Overlay
from studio.sandbox.host.search_path import toolchain_path
from studio.workspace.outside.other_games import saved_meanwhile


class GameSandboxes:
    def __init__(self, access: GameAccess, library: Library) -> None:
        self._access, self._library = access, library
        self.steps = StepRecorder(checkpoints_of(access.game))
        self._main: GameSandbox | None = None
        self._making = asyncio.Lock()

    async def main(self) -> GameSandbox:
        """Return the sandbox that the game's tools and scripts share, starting it if need be."""
        self._access.game.check_there()
        async with self._making:
            if self._main is None or self._main.closed:
                if self._main:
                    await self._main.close()
                self._main = await self.create()
            return self._main

    async def create(self, guest: str = "", **rules: Any) -> GameSandbox:
        """Make one more, with a localhost of its own. The caller closes it.

        `guest` is the title of the agent that it is for.
        """
        access, rubrics = self._access, [resource("rubrics")]
        return await GameSandbox.open(
            access.restrictions,
            access.monitor,
            guest=guest,
            saving=RecordedGame(access.game.folder, self.steps, self._save_outside),
            **rules_for_game(access.game.folder, self._library.games()),
            readable_roots=rubrics,
            deny_write=rubrics,
            **rules,
        )

    async def create_for_copy(self, copy: Path) -> GameSandbox:
        """Make one for an earlier version, with no view of the game. The caller closes it."""
        return await GameSandbox.open(
            self._access.restrictions,
            None,
            readable_roots=[copy],
            path_resolver=toolchain_path,
        )

    @contextlib.asynccontextmanager
    async def _save_outside(self, overlay: Overlay) -> AsyncIterator[list[UnsavedPaths]]:
        own = self._access.game
        outside = [at for at in overlay.writable_roots if not Path(at).is_relative_to(own.folder)]
        others = [game for game in self._library.games() if game.id != own.id] if outside else []
        async with contextlib.AsyncExitStack() as steps:
            games = await steps.enter_async_context(saved_meanwhile(others, outside, by_agent=True))
            unsaved = [UnsavedPaths(*each) for each in games.items()]
            if outside and isinstance(overlay, ApprovedOverlay):  # Or they are the studio's own.
                from studio.workspace.outside.opened_places import places_saved_meanwhile

                saving = places_saved_meanwhile(own, others, outside, self._access.restrictions())
                unsaved += await steps.enter_async_context(saving)
            yield unsaved

    def detach_main(self) -> GameSandbox | None:
        """Give the main one to the caller to close. The next call of `main` starts another."""
        main, self._main = self._main, None
        return main
