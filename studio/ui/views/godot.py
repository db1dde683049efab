"""Shows Godot games: each runs confined on a display of its own, whose pixels a view paints."""

import asyncio
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.runtimes.godot.launch import find_godot
from studio.runtimes.godot.live.launches import Launches
from studio.runtimes.godot.qt.godot_check_view import GodotCheckView
from studio.runtimes.godot.qt.godot_game_view import GodotGameView
from studio.runtimes.godot.starter_copy import starter_target
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.session import PreviewTarget
from studio.runtimes.view import CheckView, GameView
from studio.sandbox import ProcessSandbox
from studio.ui.views.interface import PreviewOptions

_STILL = "The agent can still build, play and check it, and Share can export it."
_INSTEAD = {
    "darwin": ("macOS", "choose Open in Godot"),
    "win32": ("Windows", "start your own Godot and import the game’s folder"),
}


class GodotPreview:
    def __init__(self, options: PreviewOptions) -> None:
        self._options = options
        self._target: GodotTarget
        self._runs: set[asyncio.Task[None]] = set()
        self._launches = Launches(options.saves)

    async def start_starter(self, sandbox: ProcessSandbox, game: Path) -> None:
        _require_screen()
        launcher = await find_godot(sandbox, game)
        target = await asyncio.to_thread(starter_target, launcher, self._options.id)
        await self._launches.start_early(target)

    async def serve(self, target: PreviewTarget) -> None:
        assert isinstance(target, GodotTarget)
        _require_screen()
        self._target = target

    def make_view(self, parent: QWidget, set_up: Callable[[GameView], object]) -> GameView:
        launches, on_missing = self._launches, self._options.on_missing
        view = GodotGameView(lambda: self._target, launches, self._runs, on_missing, parent)
        try:
            set_up(view)
            view.reload()
        except BaseException:
            view.deleteLater()
            raise
        return view

    def make_check_view(self, parent: QWidget) -> CheckView:
        return GodotCheckView(self._target, parent)

    def set_live_updates(self, allowed: bool) -> None:
        """Do nothing: a running game changes only with a reload."""

    async def address_for_browser(self) -> str:
        raise StudioError("A Godot game plays in a browser only once it is exported for the web.")

    async def close(self) -> None:
        for run in self._runs:
            run.cancel()
        await asyncio.gather(*self._runs, return_exceptions=True)
        await self._launches.close()


def _require_screen(platform: str = sys.platform) -> None:
    if platform != "linux":
        system, instead = _INSTEAD[platform]
        raise StudioError(
            f"On {system} the studio cannot show a Godot game, as its sandbox has no screen there.",
            f"{_STILL} To play it yourself, {instead}.",
            code="other_engine",
        )
    if not shutil.which("Xvfb"):  # This code has the window offer the fix.
        raise StudioError("A program that Godot games need is missing.", code="godot_missing")
