"""What the creator can do with a game of the library."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from studio.base.errors import StudioError
from studio.core import Studio
from studio.games.library import Game
from studio.games.library.locate import look_for
from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.file_dialogs import choose_folder
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.sheet import Sheet
from studio.ui.widgets.text_dialog import TextDialog
from studio.workspace.turn_lock import TurnLock

_STEPS = 100
_QUICK_SECONDS = 0.3  # A copy that is done by then needs no dialog.


class GameActions(QObject):
    changed = Signal()
    removed = Signal(object)
    _progressed = Signal(int)

    def __init__(self, owner: QWidget, studio: Studio, operations: Operations) -> None:
        super().__init__(owner)
        self._owner, self._studio, self._operations = owner, studio, operations
        self._library = studio.library

    async def rename(self, game: Game) -> None:
        def keep(name: str) -> None:
            self._studio.renew(self._library.rename(game, name))

        window = self._owner.window()
        await TextDialog(window, "Name of the game", game.name, keep, one_line=True).ask()
        self.changed.emit()

    async def show_folder(self, game: Game) -> None:
        from studio.ui.widgets.desktop import show_folder

        show_folder(game.folder)

    async def remove(self, game: Game) -> None:
        self._while_idle(game).release()
        self._library.set_removed(game, True)
        self.removed.emit(game)
        self.changed.emit()

    async def duplicate(self, game: Game) -> None:
        from studio.workspace.duplicate import duplicate

        last_step = 0

        def report_progress(share: float) -> None:
            nonlocal last_step
            if (step := int(share * _STEPS)) != last_step:
                self._progressed.emit(last_step := step)

        lock = self._while_idle(game)
        copying = asyncio.create_task(duplicate(self._library, game, report_progress))
        copying.add_done_callback(lambda _: lock.release())
        try:
            if not (await asyncio.wait([copying], timeout=_QUICK_SECONDS))[0]:
                await self._show_progress(game, copying, last_step)
        finally:
            copying.cancel()
            await asyncio.wait([copying])
            self.changed.emit()
        if not copying.cancelled() and (left_out := copying.result().left_out):
            more = f" and {len(left_out) - 1} more" * (len(left_out) > 1)
            self._operations.present(
                f"The copy lacks {left_out[0]}{more}, which could not be read."
            )

    async def missing_among(self, games: list[Game]) -> set[str]:
        """Return the ids of the games whose folders are missing.

        A folder that has moved nearby is reconnected, and does not count.
        """
        moved, missing = await asyncio.to_thread(look_for, games, self._library.games_root())
        for game, folder in moved.items():
            try:
                if self._library.get(game.id).folder == game.folder:
                    self._move(game, folder)
            except StudioError:
                missing.append(game)
        for game in missing:
            self._library.note_missing(game)
        return {game.id for game in missing}

    async def find(self, game: Game) -> Game | None:
        """Return the game where it is now.

        If its folder is missing, ask the creator to locate it.
        """
        if await self.missing_among([game]):
            self.changed.emit()
            if not await self._ask_to_locate(game) or not await self.locate(game):
                return None
        return self._library.get(game.id)

    async def locate(self, game: Game) -> bool:
        folder = await choose_folder(self._owner.window(), f"Where is “{game.name}” now?")
        if folder:
            self._move(game, folder)
            self.changed.emit()
        return folder is not None

    def _move(self, game: Game, folder: Path) -> None:
        self._while_idle(game).release()
        self._studio.renew(self._library.relocate(game, folder))

    def _while_idle(self, game: Game) -> TurnLock:
        """Take the game's turn lock, or raise `busy`."""
        if lock := TurnLock.take(game.id):
            return lock
        raise StudioError(
            f"“{game.name}” is being worked on.", "Try again when that is done.", code="busy"
        )

    async def _ask_to_locate(self, game: Game) -> bool:
        def remove() -> None:
            sheet.reject()
            self._operations.start(self.remove(game))

        sheet = Sheet(self._owner.window(), "This game’s folder is missing")
        about = (
            f"“{game.name}” was in {game.folder}. That folder has been moved, deleted or replaced, "
            "or its disk is not connected.\n\nShow the studio where it is now, and the game keeps "
            "its chats, checkpoints and saved game. You may be asked again about its sites."
        )
        locate = button("Locate…", sheet.accept, "primary")
        locate.setDefault(True)
        cancel = button("Cancel", sheet.reject)
        answers = row(button("Remove from the list", remove), STRETCH, cancel, locate)
        words = label(about, "muted", wrap=True)
        words.setMaximumWidth(504)
        sheet.fill(label(sheet.windowTitle(), "heading"), words, 8, answers)
        locate.setFocus()
        return await sheet.ask()

    async def _show_progress(
        self, game: Game, copying: "asyncio.Task[object]", last_step: int
    ) -> None:
        sheet = Sheet(self._owner.window(), "Making a copy")
        bar = QProgressBar(maximum=_STEPS, value=last_step, textVisible=False)
        bar.setAccessibleName("Copied so far")
        self._progressed.connect(bar.setValue)
        words = label(f"Copying the files of “{game.name}”…", "muted", wrap=True)
        stop = row(STRETCH, button("Stop", sheet.reject))
        sheet.fill(label(sheet.windowTitle(), "heading"), words, bar, 8, stop)

        def on_done(_: object) -> None:
            sheet.accept()

        copying.add_done_callback(on_done)
        try:
            await sheet.ask()
        finally:
            copying.remove_done_callback(on_done)
