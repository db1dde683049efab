"""The Settings dialog: a list of pages beside the one that is shown."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QPushButton, QScrollArea, QStackedWidget, QWidget

from studio.ui.settings.page import SettingsContext, SettingsPage
from studio.ui.widgets.basic import STRETCH, button, column, frame, make_scrollable, row
from studio.ui.widgets.sheet import Sheet
from studio.ui.widgets.theme import set_icon

PageMakers = Mapping[str, Callable[[SettingsContext], SettingsPage]]

_SIZE, _LIST_WIDTH = (880, 580), 180


class SettingsDialog(Sheet):
    def __init__(
        self, window: QWidget, context: SettingsContext, usual: PageMakers, advanced: PageMakers
    ) -> None:
        super().__init__(window, "Settings")
        self._context, self._makers = context, {**usual, **advanced}
        self._page: SettingsPage | None = None
        self._was_warned = False
        self._tabs = {name: self._tab(name) for name in self._makers}
        self._folded = frame(
            "", column(*(self._tabs[name] for name in advanced), gap=2, margins=(10, 0, 0, 0))
        )
        self._unfold = button("Advanced", self._toggle_advanced, "quiet", "caret-right")
        side = column(*(self._tabs[name] for name in usual), 8, self._unfold, self._folded, gap=2)
        side.addStretch(1)
        side.addWidget(button("Done", self.accept))
        self._stack = QStackedWidget()
        listing = frame("", side)
        listing.setFixedWidth(_LIST_WIDTH)
        self.setLayout(row(listing, self._stack, gap=20, margins=(20, 20, 12, 20)))
        self.setFixedSize(*_SIZE)
        self._folded.hide()
        self.show_page(next(iter(usual)))

    def show_page(self, name: str) -> None:
        """Build the named page afresh, so that it shows what is stored now, and switch to it."""
        if self._may_leave():
            if old := self._stack.currentWidget():
                old.hide()
                old.deleteLater()
            self._name, self._page = name, self._makers[name](self._context)
            area = QScrollArea()
            area.setProperty("kind", "sheet")
            area.setAccessibleName(f"{name} page")
            make_scrollable(area, column(self._page, STRETCH, margins=(0, 0, 12, 0)))
            self._stack.setCurrentIndex(self._stack.addWidget(area))
        for each, tab in self._tabs.items():
            tab.setChecked(each == self._name)
        if self._tabs[self._name].parent() is self._folded and self._folded.isHidden():
            self._toggle_advanced()
        self._tabs[self._name].setFocus()

    def done(self, result: int) -> None:
        if self._may_leave():
            super().done(result)

    def _may_leave(self) -> bool:
        """Have the page save, and say whether it may go. A failure stops the first try only."""
        may = self._page is None or self._page.leave() or self._was_warned
        self._was_warned = not may
        return may

    def _tab(self, name: str) -> QPushButton:
        tab = button(name, partial(self.show_page, name), "tab")
        tab.setProperty("narrow", True)
        tab.setCheckable(True)
        return tab

    def _toggle_advanced(self) -> None:
        self._folded.setVisible(self._folded.isHidden())
        set_icon(self._unfold, "caret-right" if self._folded.isHidden() else "caret-down")
