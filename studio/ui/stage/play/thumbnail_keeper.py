"""Takes a game's picture for Home while it is being played, as a title screen tells little."""

import asyncio
import contextlib
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QImage

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.games.library import Game
from studio.runtimes.view import GameView
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.pictures import encoded

_WIDTH = 480
_LOADED_MS = 1200
_PLAYED_MS = 5000  # Time to get past the title, and too little to have lost.


class ThumbnailKeeper(QObject):
    def __init__(
        self,
        parent: QObject,
        game: Game,
        operations: Operations,
        view: Callable[[], GameView | None],
    ) -> None:
        super().__init__(parent)
        self._game, self._view = game, view
        self._loaded = QTimer(self, singleShot=True, interval=_LOADED_MS)
        self._played = QTimer(self, singleShot=True, interval=_PLAYED_MS)
        self._loaded.timeout.connect(lambda: operations.start(self._keep(replace=False), self))
        self._played.timeout.connect(lambda: operations.start(self._keep(replace=True), self))

    def follow(self, view: GameView) -> None:
        view.loaded.connect(self._on_loaded)
        view.focused.connect(self._on_focus)

    async def finish(self) -> None:
        """Give a game that is being closed a picture, if it has none."""
        self._loaded.stop()
        self._played.stop()
        await self._keep(replace=False)

    def _on_loaded(self) -> None:
        self._loaded.start()
        self._played.stop()

    def _on_focus(self, has_focus: bool) -> None:
        if has_focus:
            self._played.start()
        else:
            self._played.stop()

    async def _keep(self, *, replace: bool) -> None:
        view = self._view()
        if view and view.isVisible() and (replace or not self._game.thumbnail.exists()):
            await asyncio.to_thread(_save, view.picture(), self._game)


def _save(picture: QImage, game: Game) -> None:
    """Save a thumbnail. Call it in a thread: making a PNG takes longer than a frame."""
    if not picture.isNull():
        small = picture.scaledToWidth(_WIDTH, Qt.TransformationMode.SmoothTransformation)
        with contextlib.suppress(OSError, StudioError):
            write_whole(game.thumbnail, encoded(small, "PNG"))
