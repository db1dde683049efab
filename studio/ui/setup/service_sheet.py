"""What the dialogs that connect a service share: a form, a line of status and a main button."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QWidget

from studio.ui.widgets.basic import busy_bar, button, label, restyle
from studio.ui.widgets.sheet import Sheet


class ServiceSheet(Sheet):
    """Makes the shared parts. A subclass lays them out."""

    def __init__(self, window: QWidget, title: str, advance: Callable[[], None]) -> None:
        super().__init__(window, title)
        self._form = QFormLayout(horizontalSpacing=16, verticalSpacing=10)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._status, self._progress = label(kind="muted", wrap=True), busy_bar()
        self._go = button("Connect", advance, "primary")
        self._go.setDefault(True)

    def _add_field(self, field: QWidget) -> None:
        """Add a row to the form, with the field's accessible name as its caption."""
        caption = label(field.accessibleName(), "muted")
        caption.setFixedSize(64, 36)
        self._form.addRow(caption, field)

    def _say(self, text: str, tone: str = "", *, busy: bool = False) -> None:
        self._status.setText(text)
        self._status.setVisible(bool(text))
        restyle(self._status, tone=tone)
        self._progress.setVisible(busy)
        self._go.setEnabled(not busy)
