"""A short list of rows beside the message box."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea

from studio.ui.widgets.basic import clear_layout, column, frame, make_scrollable


class RowTray(QScrollArea):
    """Rows of one height, which scroll once there are more than `most`. Hidden while empty."""

    def __init__(self, name: str, row_height: int, most: int) -> None:
        super().__init__()
        self._row_height, self._most = row_height, most
        self._rows = column(gap=0)
        self.setAccessibleName(name)
        self.setProperty("kind", "tray")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        make_scrollable(self, self._rows)
        self.hide()

    def set_rows(self, rows: Sequence[QLayout]) -> None:
        clear_layout(self._rows)
        for layout in rows:
            line = frame("", layout)
            line.setFixedHeight(self._row_height)
            self._rows.addWidget(line)
        # Half a row shows that there are more.
        self.setFixedHeight(int(min(len(rows), self._most + 0.5) * self._row_height))
        self.setVisible(bool(rows))
