"""Shows Godot games: each runs confined on a display of its own, whose pixels a view paints."""

import asyncio
import shutil
import sys
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.runtimes.godot.qt.godot_game_view import GodotGameView
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.session import PreviewTarget
from studio.runtimes.view import GameView
from studio.ui.views.interface import PreviewOptions

_INSTEAD = "The agent can still play and check it. To play it yourself, choose Open in Godot."


class GodotPreview:
    def __init__(self, options: PreviewOptions) -> None:
        self._options = options
        self._target: GodotTarget
        self._runs: set[asyncio.Task[None]] = set()

    async def serve(self, target: PreviewTarget) -> None:
        assert isinstance(target, GodotTarget)
        if why_not := _why_no_display():
            raise StudioError(why_not, _INSTEAD, code="other_engine")
        self._target = target

    def make_view(self, parent: QWidget, set_up: Callable[[GameView], object]) -> GameView:
        saves, on_missing = self._options.saves, self._options.on_missing
        view = GodotGameView(lambda: self._target, saves, self._runs, on_missing, parent)
        try:
            set_up(view)
            view.reload()
        except BaseException:
            view.deleteLater()
            raise
        return view

    def make_check_view(self, parent: QWidget) -> None:
        return None

    def set_live_updates(self, allowed: bool) -> None:
        """Do nothing: a running game changes only with a reload."""

    async def address_for_browser(self) -> str:
        raise StudioError("A Godot game plays in a browser only once it is exported for the web.")

    async def close(self) -> None:
        for run in self._runs:
            run.cancel()
        await asyncio.gather(*self._runs, return_exceptions=True)


def _why_no_display(platform: str = sys.platform) -> str:
    if platform != "linux":
        system = "macOS" if platform == "darwin" else "Windows"
        return f"On {system} the sandbox has no screen of its own on which to show a Godot game."
    if not shutil.which("Xvfb"):
        return "A Godot game needs its own screen, and Xvfb, which makes it, is not installed."
    return ""
