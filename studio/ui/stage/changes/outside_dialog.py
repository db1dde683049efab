"""Lists what the agent has changed outside the game, and takes a folder or file back."""

import asyncio
import html
from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from studio.base.errors import StudioError
from studio.games.checkpoints.wording import by_folder, some_paths
from studio.games.library import Game
from studio.guard.wording import visible
from studio.safety.access_summary import display_path
from studio.ui.chat.rewind_actions import ask_what_to_keep
from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.sheet import Sheet
from studio.workspace.outside.places import OutsideChange, changes_in, stored_places
from studio.workspace.turn_lock import TurnLock

TITLE = "Outside the game"
_ROWS_SHOWN, _ROW_PIXELS = 7, 26
_ABOUT = "You let the agent change these places, so they are saved too. Newest first."
_NOTHING = "The agent has changed nothing outside this game."


class _OutsideDialog(Sheet):
    def __init__(self, window: QWidget, changes: list[OutsideChange], news: str) -> None:
        super().__init__(window, TITLE)
        self._changes, self._list = changes, QListWidget(self)
        self._list.setAccessibleName("Changes outside the game")
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for text in map(_row_text, changes):
            QListWidgetItem(text, self._list).setToolTip(f"<p>{html.escape(text)}</p>")
        self._list.setCurrentRow(0)
        self._list.setFixedHeight(14 + int(_ROW_PIXELS * min(len(changes), _ROWS_SHOWN + 0.5)))
        self._list.setVisible(bool(changes))
        back = button("Go back to before this…", self.accept, "primary")
        back.setEnabled(bool(changes))
        self.fill(
            label(TITLE, "heading"),
            label(news or (_ABOUT if changes else _NOTHING), "muted", wrap=True),
            *(self._list, 8),
            row(STRETCH, button("Close", self.reject), back),
        )

    @property
    def chosen(self) -> OutsideChange:
        return self._changes[self._list.currentRow()]


def _row_text(change: OutsideChange) -> str:
    when = datetime.fromisoformat(change.created).astimezone()
    what = display_path(change.place.path)
    if not change.place.is_file:
        what = f"{visible(some_paths(by_folder(change.paths)))} in {what}"
    who = "You rewound" if change.is_rewind else "The agent changed"
    return f"{when.day} {when:%b, %H:%M}  ·  {who} {what}"


async def show_outside_changes(window: QWidget, game: Game) -> None:
    """Show the list until it is closed, and rewind the places that the creator picks."""
    news = ""
    while True:
        changes = await asyncio.to_thread(lambda: changes_in(stored_places(game)))
        dialog = _OutsideDialog(window, changes, news)
        if not await dialog.ask():
            return
        change = dialog.chosen
        try:
            is_done = await _go_back(window, game, change)
            news = f"{display_path(change.place.path)} has been rewound." if is_done else ""
        except StudioError as error:
            news = str(error)


async def _go_back(window: QWidget, game: Game, change: OutsideChange) -> bool:
    checkpoints, name = change.place.checkpoints(), display_path(change.place.path)
    forecast = partial(asyncio.to_thread, checkpoints.forecast, change.before)
    about = f"{name} goes back to how it was before that change. The game stays as it is."
    heading = f"Rewind this {'file' if change.place.is_file else 'folder'}?"
    if (lock := TurnLock.take(game.id)) is None:
        raise StudioError("The agent is still working.", "Stop it, or wait.", code="busy")
    try:
        if kept := await ask_what_to_keep(window, forecast, heading, about):
            rewind = partial(checkpoints.rewind, change.before, keep=kept.paths)
            await asyncio.to_thread(rewind, delete=kept.delete, versions=kept.versions)
    finally:
        lock.release()
    return kept is not None
