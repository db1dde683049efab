"""Offers the new version when another program, such as an editor, has changed the game."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject

from studio.base.errors import StudioError
from studio.ui.stage.play.tab import PlayTab
from studio.ui.stage.stage_context import StageContext
from studio.workspace.assets.inventory import is_listed
from studio.workspace.played_files import played_files
from studio.workspace.tweaks.file import NAME as TWEAKS_FILE

_POLL_SECONDS = 0.5  # Only while a rewind or another process holds the game.

_Stamps = dict[str, tuple[int, int]]


class OutsideEdits(QObject):
    """Compares the files with those that were last loaded. Assets and turns reload otherwise."""

    def __init__(self, context: StageContext, play: PlayTab, is_idle: Callable[[], bool]) -> None:
        super().__init__(play)
        self._context, self._play, self._is_idle = context, play, is_idle
        self._loaded: asyncio.Future[_Stamps] | None = None
        self._looking: asyncio.Task[object] | None = None
        self._is_working = False
        play.game_screen.restarted.connect(self._note_loaded)
        context.working.connect(self._set_working)

    def look(self) -> None:
        self._stop_looking()
        if self._loaded and not self._is_working and not self._play.game_screen.has_server:
            self._looking = self._context.operations.start(self._look(self._loaded))

    def release(self) -> None:
        self._loaded = None
        self._stop_looking()

    def _stop_looking(self) -> None:
        if self._looking:
            self._looking.cancel()

    def _set_working(self, working: bool) -> None:
        self._is_working = working
        if working:
            self._stop_looking()

    def _note_loaded(self) -> None:
        self._stop_looking()
        self._loaded = asyncio.ensure_future(asyncio.to_thread(_stamps, self._context.game.folder))

    async def _look(self, loaded: "asyncio.Future[_Stamps]") -> None:
        before, folder = await asyncio.shield(loaded), self._context.game.folder
        now = await asyncio.to_thread(_stamps, folder)
        changed = await asyncio.to_thread(_changed, before, now)
        if not changed - ({TWEAKS_FILE} if self._play.follows_tweaks else set()):
            return
        while not self._is_idle():
            await asyncio.sleep(_POLL_SECONDS)
        with contextlib.suppress(StudioError):  # A load says what is wrong with the game.
            packages = self._context.workspace.runtime.packages
            has_scripts = packages is not None and await asyncio.to_thread(
                packages.are_needed, folder
            )
            # Scripts start only on a click. A build that writes a file would also never end.
            self._play.offer_new_version(may_load=not has_scripts)


def _stamps(folder: Path) -> _Stamps:
    with contextlib.suppress(OSError):
        files = (each for each in played_files(folder) if not is_listed(each.name))
        return {each.path: (each.status.st_size, each.status.st_mtime_ns) for each in files}
    return {}


def _changed(before: _Stamps, now: _Stamps) -> set[str]:
    return {path for side in (before, now) for path in side if before.get(path) != now.get(path)}
