"""The Settings dialog: a list of pages beside the one that is shown."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QPushButton, QScrollArea, QStackedWidget, QWidget

from studio.ui.settings.page import SettingsContext, SettingsPage
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, make_scrollable, row
from studio.ui.widgets.sheet import Sheet
from studio.ui.widgets.status_line import Undo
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
        self._name, self._was_warned = "", False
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
        may_leave, undo = self._leave()
        if may_leave:
            for old in map(self._stack.widget, range(self._stack.count())):
                if old:
                    old.hide()
                    if not (undo and old is self._stack.currentWidget()):  # Undo needs its page.
                        old.deleteLater()
            left, self._name = self._name, name
            self._page = self._makers[name](self._context)
            area = QScrollArea()
            area.setProperty("kind", "sheet")
            area.setAccessibleName(f"{name} page")
            make_scrollable(area, column(self._page, STRETCH, margins=(0, 0, 12, 0)))
            self._stack.setCurrentIndex(self._stack.addWidget(area))
            if undo:
                back = partial(self._undo_and_return, undo, left)
                self._page.say(f"Your changes in {left} are saved.", undo=back)
        for each, tab in self._tabs.items():
            tab.setChecked(each == self._name)
        if self._tabs[self._name].parent() is self._folded and self._folded.isHidden():
            self._toggle_advanced()
        self._tabs[self._name].setFocus()

    def done(self, result: int) -> None:
        may_leave, undo = self._leave()
        if undo and self._page:
            self._page.begin(self._offer_undo_and_close(undo, result))
        elif may_leave:
            super().done(result)

    def _leave(self) -> tuple[bool, Undo | None]:
        """Have the page save. Return whether it may go, and what undoes a save over something.

        A failure stops the first try only.
        """
        if self._page is None:
            return True, None
        earlier = self._page.undo
        may = self._page.leave() or self._was_warned
        self._was_warned = not may
        return may, None if self._page.undo is earlier else self._page.undo

    def _undo_and_return(self, undo: Undo, name: str) -> None:
        undo()
        self.show_page(name)

    async def _offer_undo_and_close(self, undo: Undo, result: int) -> None:
        sheet = Sheet(self, "Your changes are saved")
        keep = button("Keep them", sheet.reject, "primary")
        about = f"This is the last chance to put {self._name} back as it was."
        sheet.fill(
            *(label(sheet.windowTitle(), "heading"), label(about, "muted", wrap=True), 8),
            row(STRETCH, button("Undo them", sheet.accept), keep),
        )
        keep.setFocus()
        if await sheet.ask():
            undo()
        super().done(result)

    def _tab(self, name: str) -> QPushButton:
        tab = button(name, partial(self.show_page, name), "tab")
        tab.setProperty("narrow", True)
        tab.setCheckable(True)
        return tab

    def _toggle_advanced(self) -> None:
        self._folded.setVisible(self._folded.isHidden())
        set_icon(self._unfold, "caret-right" if self._folded.isHidden() else "caret-down")
