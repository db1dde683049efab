"""The chips of what is attached to the message being typed."""

import asyncio
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QPushButton

from studio.base.records.conversation import File
from studio.base.records.recording import report_in
from studio.base.sizes import size_words
from studio.ui.composer.attachments import Attached, PointedPicture, file_of
from studio.ui.widgets.basic import STRETCH, button, restyle, row, set_caption, set_tip
from studio.ui.widgets.pictures import small_pixmap
from studio.ui.widgets.row_tray import RowTray

_NAME_WIDTH, _GAP, _SCROLL_BAR = 105, 6, 12


class AttachmentChips(RowTray):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Attachments", row_height=38, most=2)
        self.items: list[Attached] = []
        self._before_removing: list[list[Attached]] = []
        self._updating: set[str] = set()
        self.is_up_to_date = asyncio.Event()
        self.is_up_to_date.set()

    def show_stored(self, items: Sequence[Attached]) -> None:
        """Show a stored draft's attachments, which is no change to them."""
        self.items, self._before_removing = list(items), []
        self.arrange()

    def set_items(self, items: Sequence[Attached]) -> None:
        is_changed = bool(items or self.items)
        self.show_stored(items)
        if is_changed:
            self.changed.emit()

    def set_updating(self, name: str, is_updating: bool) -> None:
        (self._updating.add if is_updating else self._updating.discard)(name)
        (self.is_up_to_date.clear if self._updating else self.is_up_to_date.set)()
        self.arrange()

    def arrange(self) -> None:
        """Lay the chips out for the present width."""
        chips = [self._chip(index, item) for index, item in enumerate(self.items)]
        if self._before_removing:
            chips.append(undo := button("Undo", self._undo_removing, "quiet"))
            undo.setAccessibleName("Undo removing the attachment")
            undo.setFixedHeight(34)
        room = (self.parentWidget() or self).width() - 24 - _SCROLL_BAR
        lines: list[list[QPushButton]] = []
        left = 0
        for chip in chips:
            width = chip.sizeHint().width() + _GAP
            if width > left:
                lines.append([])
                left = room
            lines[-1].append(chip)
            left -= width
        self.set_rows([row(*line, STRETCH, gap=_GAP) for line in lines])

    def _chip(self, index: int, item: Attached) -> QPushButton:
        chip = button("✕", partial(self._remove, index), "chip")
        if isinstance(item, File) and (report := report_in(item.name, item.data)):
            from studio.workspace.bug_reports.text import headline, verdict_of  # Not for Home.

            name = (
                "Bug report, trying the replay…"
                if item.name in self._updating
                else headline(report)
            )
            set_caption(chip, f" {name}  ✕")
            chip.setAccessibleName(f"Remove: {name}")
            set_tip(chip, f"{verdict_of(report, files_changed=False)} Click to remove.")
            for _, picture in report.pictures[-1:]:
                chip.setIcon(QIcon(small_pixmap(picture, 24)))
                chip.setIconSize(QSize(24, 24))
        elif file := file_of(item):
            name = " ".join(file.name.split())
            short = chip.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
            set_caption(chip, f"{short}  ✕" if file is item else f" {short}  ✕")
            chip.setAccessibleName(f"Remove {name}")
            set_tip(chip, f"{name}, {size_words(len(file.data))}. Click to remove.")
        else:
            chip.setAccessibleName("Remove picture")
            set_tip(chip, "Click to remove")
        if not isinstance(item, File):
            chip.setIcon(QIcon(small_pixmap(item, 24)))
            chip.setIconSize(QSize(24, 24))
        if isinstance(item, PointedPicture):
            set_caption(chip, f" {item.place.roughly.capitalize()}  ✕")
            chip.setAccessibleName(f"Remove what you pointed at, {item.place.roughly}")
        restyle(chip)
        chip.setFixedHeight(34)
        return chip

    def _remove(self, index: int) -> None:
        self._before_removing.append(self.items)
        self._change_to(self.items[:index] + self.items[index + 1 :])

    def _undo_removing(self) -> None:
        self._change_to(self._before_removing.pop())

    def _change_to(self, items: list[Attached]) -> None:
        self.items = items
        self.arrange()
        self.changed.emit()
