"""The editor of one levels.json: a level's map, its tiles and the tools."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QScrollArea, QWidget

from studio.ui.chat.cards.playtest_text import shortened
from studio.ui.stage.commands import command, menu_button
from studio.ui.stage.levels.dialogs import ask_name, ask_size
from studio.ui.stage.levels.grid import KEYS, LevelGrid, Tool
from studio.ui.stage.levels.palette import TilePalette
from studio.ui.widgets.basic import STRETCH, button, column, icon_button, restyle, row, set_tip
from studio.ui.widgets.operations import Operations
from studio.workspace.levels.format import MAX_LEVELS, MAX_NAME
from studio.workspace.levels.grid import Rows, cleared
from studio.workspace.levels.history import LevelHistory

_ICONS = {"Paint": "paint-brush", "Erase": "eraser", "Fill": "paint-bucket"}
_TIPS = {"Paint": KEYS, "Erase": "The right mouse button also erases.", "Fill": "Fill an area."}


class LevelEditor(QWidget):
    added = Signal()

    def __init__(self, history: LevelHistory, operations: Operations, *actions: QWidget) -> None:
        super().__init__()
        self._history = history
        self._grid, self._palette, self._levels = LevelGrid(), TilePalette(), QComboBox()
        self._levels.setAccessibleName("Level")
        self._levels.setMinimumContentsLength(6)
        self._levels.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._levels.setMaximumWidth(280)
        restyle(self._levels, compact=True)
        self._remove = command(self, "Remove this level", self._remove_level)
        entries = [
            command(self, "Clear the map", self._clear),
            command(self, "Rename…", lambda: operations.start(self._rename(), self)),
            command(self, "Resize…", lambda: operations.start(self._resize(), self)),
            self._remove,
        ]
        more = menu_button("More for this level", "dots-three-bold", entries, below=True)
        self._tools = QButtonGroup(self)
        for tool in get_args(Tool):
            chip = button(tool, partial(setattr, self._grid, "tool", tool), "chip", _ICONS[tool])
            chip.setCheckable(True)
            chip.setChecked(tool == self._grid.tool)
            set_tip(chip, _TIPS[tool])
            self._tools.addButton(chip)
        self._undo = icon_button("Undo", history.undo, "arrow-u-up-left", "chip")
        self._redo = icon_button("Redo", history.redo, "arrow-u-up-right", "chip")
        self._add = icon_button("Add a level", self._add_level, "plus", "chip")
        set_tip(self._add, "Add a level. It begins as a copy of this one.")
        for each in (self._add, self._undo, self._redo):
            restyle(each, round=True)
        self._area = QScrollArea(alignment=Qt.AlignmentFlag.AlignCenter)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setWidget(self._grid)
        self._area.installEventFilter(self)
        top = row(self._levels, self._add, more, STRETCH, *actions, gap=6)
        top.setStretch(0, 100)
        tools = row(*self._tools.buttons(), STRETCH, self._undo, self._redo, gap=4)
        self.setLayout(column(top, tools, self._palette, self._area, gap=8))
        self.setFocusProxy(self._grid)

        self._levels.activated.connect(history.turn_to)
        self._palette.currentRowChanged.connect(self._take_tile)
        self._palette.clicked.connect(self._take_tile)
        self._grid.tile_picked.connect(self._pick_tile)
        self._grid.drawn.connect(self._take_rows)
        self._grid.cursor_moved.connect(lambda at: self._area.ensureVisible(at.x(), at.y()))

    def follow(self) -> None:
        """Show the history's present state."""
        history, found = self._history, self._history.found
        if found is None:
            return
        names = [f"{n}. {shortened(e.name, MAX_NAME)}" for n, e in enumerate(found.levels, 1)]
        if names != list(map(self._levels.itemText, range(self._levels.count()))):
            self._levels.clear()
            self._levels.addItems(names)
        self._levels.setCurrentIndex(history.index)
        with QSignalBlocker(self._palette):
            self._palette.show_tiles(list(found.legend.values()))
        self._grid.symbol = self._palette.symbol
        self._grid.show_level(found.levels[history.index].rows, found.legend)
        for each, is_possible in ((self._undo, history.can_undo), (self._redo, history.can_redo)):
            if each.hasFocus() and not is_possible:
                self._grid.setFocus()
            each.setEnabled(is_possible)
        self._remove.setEnabled(len(names) > 1)
        self._add.setEnabled(len(names) < MAX_LEVELS)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._grid.fit(self._area.contentsRect().size())
        return False

    def _pick_tile(self, index: int) -> None:
        if index < self._palette.count():
            self._palette.setCurrentRow(index)
            self._take_tile()

    def _take_tile(self) -> None:
        self._grid.symbol = self._palette.symbol
        if self._grid.tool == "Erase":  # Whoever picks a tile wants to paint with it.
            self._tools.buttons()[0].click()

    def _take_rows(self, rows: Rows) -> None:
        if found := self._history.found:
            self._history.replace(found.with_rows(self._history.index, tuple(rows)))

    def _add_level(self) -> None:
        if found := self._history.found:
            self._history.replace(found.with_new_level(self._history.index), len(found.levels))
            self.added.emit()

    def _clear(self) -> None:
        if found := self._history.found:
            single = {symbol for symbol, tile in found.legend.items() if tile.is_single}
            self._take_rows(cleared(found.levels[self._history.index].rows, single, found.empty))

    def _remove_level(self) -> None:
        if found := self._history.found:
            self._history.replace(found.without(self._history.index))

    async def _rename(self) -> None:
        history = self._history
        if found := history.found:
            level = found.levels[history.index]
            name = await ask_name(self.window(), level.name)
            if name and (now := history.found) and now.levels[history.index].name == level.name:
                history.replace(now.with_name(history.index, name))

    async def _resize(self) -> None:
        history = self._history
        if found := history.found:
            old = found.levels[history.index].rows
            rows = await ask_size(self.window(), old, found.empty)
            # The agent may have changed the level while the dialog was open.
            if rows and (now := history.found) and now.levels[history.index].rows == old:
                self._take_rows(rows)
