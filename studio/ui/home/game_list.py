"""The creator's games on Home. Tiles are made a few rows at a time, as they are scrolled to."""

import asyncio
import time
import unicodedata
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QWidget

from studio.core import Studio
from studio.games.library import Game
from studio.ui.home.game_actions import GameActions
from studio.ui.home.tiles import Tile, TileGrid
from studio.ui.widgets.basic import STRETCH, OneLine, button, column, frame, icon_button, label, row
from studio.ui.widgets.operations import Operations

_AT_A_TIME = 15
_SECONDS_IN = {"month": 30 * 86400, "week": 7 * 86400, "day": 86400, "hour": 3600, "minute": 60}
_RENAME, _DUPLICATE, _REMOVE = "F2", "Ctrl+D", "Del"

_GameAction = Callable[[Game], Coroutine[Any, Any, object]]


class GameList(QWidget):
    chosen = Signal(object)
    folder_wanted = Signal()

    def __init__(self, studio: Studio, operations: Operations, game_actions: GameActions) -> None:
        super().__init__()
        self._studio, self._operations, self._game_actions = studio, operations, game_actions
        self._games: dict[str, Game] = {}
        self._tiles: dict[str, Tile] = {}
        self._missing: set[str] = set()
        self._removed: list[Game] = []
        self._most, self._must_look = _AT_A_TIME, False
        self._looking: asyncio.Task[object] | None = None

        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True, maxLength=200)
        self.search.setAccessibleName("Search your games")
        self.search.setFixedWidth(200)
        self._open = button("Open a folder", self.folder_wanted.emit)
        self._gone = OneLine()
        self._undo = button("Undo", partial(operations.attempt, self._bring_back), "chip")
        self._undo.setAccessibleName("Undo removing the game")
        self._dismiss = icon_button("Dismiss the note", self._forget_removed, "x")
        words = row(self._gone, STRETCH, self._undo, self._dismiss, margins=(14, 6, 8, 6))
        self._note = frame("bubble", words)
        self._grid, self._nothing = TileGrid(), label(kind="muted", wrap=True)
        self._more = button("Show more games", self.show_more)
        top = row(label("Your games", "strong"), STRETCH, self.search, self._open, gap=10)
        parts = (top, self._note, self._nothing, self._grid, row(STRETCH, self._more, STRETCH))
        self.setLayout(column(*parts, gap=12))
        self._note.hide()

        self.search.textChanged.connect(self._on_search)
        self.search.returnPressed.connect(self._open_first)
        game_actions.changed.connect(lambda: operations.attempt(self.refresh))
        game_actions.removed.connect(self._on_removed)
        keys = {
            _RENAME: game_actions.rename,
            _DUPLICATE: game_actions.duplicate,
            _REMOVE: game_actions.remove,
        }
        for key, act in (
            keys | {"Ctrl+Backspace": game_actions.remove}
        ).items():  # The last is the Mac's.
            shortcut = QShortcut(QKeySequence(key), self._grid, autoRepeat=False)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(partial(self._on_key, act))

    @property
    def is_empty(self) -> bool:
        return not self._games

    def refresh(self) -> None:
        """Show the library's games at once, and again when their folders have been looked for."""
        self._read()
        self._look_soon()

    def show_more(self) -> None:
        if not self._more.isHidden():
            first_new = self._most if self._more.hasFocus() else None
            self._most += _AT_A_TIME
            self._show()
            self._look_soon()
            if first_new is not None:
                list(self._tiles.values())[first_new].setFocus()

    def _look_soon(self) -> None:
        self._must_look = True
        if self._tiles and (self._looking is None or self._looking.done()):
            self._looking = self._operations.start(self._look())

    async def _look(self) -> None:
        while self._must_look:
            self._must_look = False
            shown = [self._games[game_id] for game_id in self._tiles]
            missing = await self._game_actions.missing_among(shown)
            self._missing = self._missing - {game.id for game in shown} | missing
            self._read()

    def _read(self) -> None:
        self._games = {game.id: game for game in self._studio.library.listed()}
        self._removed = [game for game in self._removed if game.id not in self._games]
        self._show()

    def _show(self) -> None:
        words = _plain(self.search.text()).split()
        found = [game for game in self._games.values() if _matches(game, words)]
        self._tiles = {game.id: self._tile(game) for game in found[: self._most]}
        self._grid.set_tiles(list(self._tiles.values()), after=self._dismiss)
        self._more.setVisible(len(found) > self._most)
        if self._tiles:
            self.setTabOrder(list(self._tiles.values())[-1].last_stop, self._more)
        self.search.setVisible(bool(self._games))
        self._nothing.setVisible(not found)
        self._nothing.setText(
            "No game has that in its name."
            if self._games
            else "Your games will appear here. Describe one above, or start from a game."
        )
        self._note.setVisible(bool(self._removed))
        if self._removed:
            self._gone.setText(f"Removed “{self._removed[-1].name}”. Its folder is still there.")

    def _tile(self, game: Game) -> Tile:
        if not (tile := self._tiles.get(game.id)):
            tile = Tile(self._operations, lambda: self.chosen.emit(self._games[game.id]))
            tile.offer_menu(partial(self._pop_up, game.id))
        if self._studio.is_waiting_on_creator(game):
            note, tone = "Waiting for your answer", "warning"
        elif self._studio.is_working_on(game):
            note, tone = "The agent is working…", "good"
        elif game.id in self._missing:
            note, tone = "Its folder is missing", "bad"
        else:
            note, tone = ago(time.time() - game.opened), ""
        tile.describe(game.name, note, game.thumbnail, tone)
        return tile

    def _pop_up(self, game_id: str, at: QPoint) -> None:
        game, game_actions, menu = self._games[game_id], self._game_actions, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def add(words: str, act: _GameAction, keys: str = "") -> None:
            shown = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
            menu.addAction(f"{words}\t{shown}", lambda: self._operations.start(act(game)))

        add("Rename…", game_actions.rename, _RENAME)
        if game_id in self._missing:
            add("Locate…", game_actions.locate)
        else:
            add("Duplicate", game_actions.duplicate, _DUPLICATE)
            add("Show folder", game_actions.show_folder)
        menu.addSeparator()
        add("Remove from the list", game_actions.remove, _REMOVE)
        menu.popup(at)

    def _on_key(self, act: _GameAction) -> None:
        focus = QApplication.focusWidget()
        for game_id, tile in self._tiles.items():
            if focus in (tile, tile.last_stop):
                self._operations.start(act(self._games[game_id]))

    def _on_search(self) -> None:
        self._most = _AT_A_TIME
        self._show()
        self._look_soon()

    def _open_first(self) -> None:
        if self.search.text().strip() and self._tiles:
            next(iter(self._tiles.values())).click()

    def _on_removed(self, game: Game) -> None:
        self._removed.append(game)
        self._note.show()
        self._undo.setFocus(Qt.FocusReason.TabFocusReason)

    def _bring_back(self) -> None:
        game = self._removed[-1]
        self._studio.library.set_removed(game, False)
        self.refresh()
        self._tiles.get(game.id, self._open).setFocus()

    def _forget_removed(self) -> None:
        self._removed.clear()
        self._note.hide()


def _matches(game: Game, words: list[str]) -> bool:
    names = _plain(f"{game.name} {game.folder.name}") if words else ""
    return all(word in names for word in words)


def _plain(text: str) -> str:
    """Remove letter case and accents, for searching."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return (
        letters
        if letters.isascii()
        else "".join(c for c in letters if not unicodedata.combining(c))
    )


def ago(seconds: float) -> str:
    """Put an age into words, such as "3 days ago"."""
    for unit, length in _SECONDS_IN.items():
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "Just now"
