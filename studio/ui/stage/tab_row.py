"""The stage's tabs. Those that are seldom needed, or do not fit, are in a menu beside them."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QMenu, QSizePolicy, QTabBar, QWidget

from studio.ui.widgets.basic import STRETCH, icon_button, restyle, row, set_tip


class TabRow(QWidget):
    chosen = Signal(str)
    """Gives the tab that the creator picked, even if it is the current one."""

    def __init__(self, names: Sequence[str], in_menu: Collection[str]) -> None:
        super().__init__()
        self._names, self._in_menu = names, in_menu
        self._absent: set[str] = set()
        self._bar = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self._bar.setAccessibleName("Stage")
        self._bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._more = icon_button("More tabs", self._open_menu, "caret-down")
        self._menu = QMenu(self)
        for name in names:
            self._bar.addTab(name)
            self._menu.addAction(name, partial(self.chosen.emit, name))
        self.setLayout(row(self._bar, self._more, STRETCH, gap=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._bar.currentChanged.connect(lambda index: self.chosen.emit(names[index]))
        self._bar.tabBarClicked.connect(self._on_click)

    def select(self, name: str) -> None:
        """Mark a tab as the current one, without emitting `chosen`."""
        index = self._names.index(name)
        self._bar.blockSignals(True)
        self._set_shown(index, True)
        self._bar.setCurrentIndex(index)
        self._bar.blockSignals(False)
        self._fit()

    def set_present(self, name: str, is_present: bool) -> None:
        """Offer a tab, or leave it out of both the row and the menu."""
        (self._absent.discard if is_present else self._absent.add)(name)
        self._fit()

    def show_errors(self, name: str, count: int) -> None:
        """Count a tab's errors on the tab and, in red, on the menu's button."""
        index, text = self._names.index(name), f"{name} ({count})" if count else name
        self._bar.setTabText(index, text)
        self._menu.actions()[index].setText(text)
        errors = "1 error" if count == 1 else f"{count} errors"
        self._more.setText(errors if count else "")
        self._more.setAccessibleDescription(errors if count else "")
        set_tip(self._more, f"{errors} in the {name}" if count else "More tabs")
        restyle(self._more, tone="bad" if count else "")
        self._fit()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit()
        return super().event(event)

    def _fit(self) -> None:
        """Show the current tab, and as many of the usual ones as there is room for."""
        bar, current = self._bar, self._bar.currentIndex()
        room = self.width() - self._more.sizeHint().width() - bar.tabSizeHint(current).width()
        for index, (name, action) in enumerate(zip(self._names, self._menu.actions(), strict=True)):
            is_usual = index != current and name not in {*self._in_menu, *self._absent}
            room -= bar.tabSizeHint(index).width() if is_usual else 0
            is_shown = index == current or (is_usual and room >= 0)
            action.setVisible((not is_shown or name in self._in_menu) and name not in self._absent)
            self._set_shown(index, is_shown)

    def _set_shown(self, index: int, is_shown: bool) -> None:
        if self._bar.isTabVisible(index) != is_shown:
            self._bar.setTabVisible(index, is_shown)
            self._bar.setTabText(index, self._bar.tabText(index))  # Makes Qt measure the bar anew.

    def _on_click(self, index: int) -> None:
        if index == self._bar.currentIndex():
            self.chosen.emit(self._names[index])

    def _open_menu(self) -> None:
        self._menu.popup(self._more.mapToGlobal(self._more.rect().bottomLeft()))
