"""The game's files as a tree, under a field that finds one by its name."""

import re
from collections.abc import Collection

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from studio.files.game_files import parent, upwards
from studio.ui.stage.files.find_bar import small_field
from studio.ui.widgets.basic import column, label
from studio.workspace.editing.disk import best_matches

_PATH = Qt.ItemDataRole.UserRole
_MATCHES_SHOWN, _NAMES_SHOWN = 100, 1000
_WITH_LINE = re.compile(r"(.*?)(?::(\d{0,9}))?", re.DOTALL)


class FileList(QWidget):
    chosen = Signal(str, int)
    """Gives a path, and a line or 0."""

    def __init__(self) -> None:
        super().__init__()
        self.paths: list[str] = []
        self._inside: dict[str, dict[str, bool]] = {}
        """For each folder, its entries' paths, and whether each is a folder."""
        self._items: dict[str, QTreeWidgetItem] = {}
        self._open: set[str] = set()
        self._current, self._unsaved = "", set[str]()
        self._field = small_field("Find a file")
        self._tree = QTreeWidget()
        self._tree.setHeaderHidden(True)
        self._tree.setIndentation(14)
        self._tree.setUniformRowHeights(True)
        self._tree.setAccessibleName("The game’s files")
        self._tree.setExpandsOnDoubleClick(False)
        self._tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._tree.setProperty("kind", "files")
        self._none = label("No file has that name.", "small", wrap=True)
        self.setLayout(column(self._field, self._none, self._tree, gap=6))
        self._none.hide()
        self._field.textChanged.connect(self._fill)
        self._tree.itemClicked.connect(self._choose)
        self._tree.itemExpanded.connect(self._on_expanded)
        self._tree.itemCollapsed.connect(lambda item: self._open.discard(item.data(0, _PATH)))

    def set_paths(self, paths: list[str]) -> None:
        if paths == self.paths:
            return
        self.paths, self._inside = paths, {}
        for path in paths:
            entry = path
            while entry and entry not in self._inside.setdefault(parent(entry), {}):
                self._inside[parent(entry)][entry] = entry != path
                entry = parent(entry)
        self._fill()

    def mark(self, current: str, unsaved: Collection[str]) -> None:
        """Select the open file, and put a dot on those with unsaved edits."""
        changed, self._unsaved = self._unsaved.symmetric_difference(unsaved), set(unsaved)
        for path in changed & self._items.keys():
            self._name(path)
        if current != self._current:
            self._current = current
            for folder in reversed(list(upwards(parent(current)))):
                if folder in self._items:
                    self._items[folder].setExpanded(True)
            self._select()

    def start_search(self) -> None:
        self._field.setFocus()
        self._field.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, item = event.key(), self._tree.currentItem()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and item:
            self._choose(item)
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._field.hasFocus():
            self._tree.keyPressEvent(event)
        elif key == Qt.Key.Key_Escape and self._current:
            self._field.clear()
            self.chosen.emit(self._current, 0)
        else:
            event.ignore()

    def _search(self) -> tuple[str, int]:
        found = _WITH_LINE.fullmatch(self._field.text().strip())
        return (found[1], int(found[2] or 0)) if found else ("", 0)

    def _fill(self) -> None:
        self._items = {}
        self._tree.clear()
        words, root = self._search()[0], self._tree.invisibleRootItem()
        self._tree.setRootIsDecorated(not words)
        if words:
            for path in best_matches(self.paths, words)[:_MATCHES_SHOWN]:
                self._add(root, path)
            if first := self._tree.topLevelItem(0):
                self._tree.setCurrentItem(first)
        else:
            self._add_entries(root, "")
            self._select()
        self._none.setVisible(bool(words) and not self._items)

    def _add_entries(self, holder: QTreeWidgetItem, folder: str) -> None:
        entries = self._inside.get(folder, {})
        paths = sorted(entries, key=lambda each: (not entries[each], each.casefold()))
        for path in paths[:_NAMES_SHOWN]:
            item = self._add(holder, path)
            if entries[path]:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
                item.setExpanded(path in self._open)
        if len(paths) > _NAMES_SHOWN:
            QTreeWidgetItem(holder, ["Find the others by name"]).setDisabled(True)

    def _add(self, holder: QTreeWidgetItem, path: str) -> QTreeWidgetItem:
        self._items[path] = item = QTreeWidgetItem(holder)
        item.setData(0, _PATH, path)
        self._name(path)
        return item

    def _name(self, path: str) -> None:
        name = path if self._search()[0] else path.rpartition("/")[2]
        self._items[path].setText(0, "• " * (path in self._unsaved) + name)

    def _select(self) -> None:
        if item := self._items.get(self._current):
            self._tree.setCurrentItem(item)

    def _on_expanded(self, item: QTreeWidgetItem) -> None:
        self._open.add(path := item.data(0, _PATH))
        if not item.childCount():
            self._add_entries(item, path)

    def _choose(self, item: QTreeWidgetItem) -> None:
        path, line = item.data(0, _PATH), self._search()[1]
        if path in self._inside:
            item.setExpanded(not item.isExpanded())
        elif path:
            self._field.clear()
            self.chosen.emit(path, line)
