"""Shorthand for Qt's plain widgets and layouts.

No widget here takes its text for markup. A `kind` selects a look in resources/themes/style.qss.
"""

import html
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from studio.ui.widgets.theme import set_icon

STRETCH = None
Part = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or STRETCH."""
Margins = tuple[int, int, int, int]

_LAYOUT_MS, _REVEALED_MARGIN = 50, 8


def label(text: str = "", kind: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("kind", kind)
    return made


def button(
    text: str, on_click: Callable[[], object], kind: str = "", icon: str = ""
) -> QPushButton:
    made = QPushButton()
    made.setProperty("kind", kind)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: on_click())
    set_caption(made, text)
    if icon:
        set_icon(made, icon)
    return made


def set_caption(target: QPushButton, text: str) -> None:
    """Set a button's text, as plain text, and its accessible name."""
    target.setText(text.replace("&", "&&"))
    target.setAccessibleName(text)


def icon_button(
    name: str, on_click: Callable[[], object], icon: str, kind: str = ""
) -> QPushButton:
    made = button("", on_click, kind or "quiet", icon)
    made.setAccessibleName(name)
    set_tip(made, name)
    return made


def small_button(text: str, on_click: Callable[[], object], icon: str = "") -> QPushButton:
    made = button(text, on_click, "quiet", icon)
    made.setProperty("small", True)
    return made


def set_tip(widget: QWidget, text: str) -> None:
    widget.setToolTip(f"<p>{html.escape(text)}</p>")


def restyle(widget: QWidget, **properties: object) -> None:
    """Set properties that the style sheet selects on, and apply the sheet again."""
    for name, value in properties.items():
        widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def row(*parts: Part, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margins)


def column(*parts: Part, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margins)


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], gap: int, margins: Margins) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout


def frame(kind: str, layout: QLayout) -> QFrame:
    made = QFrame()
    made.setProperty("kind", kind)
    made.setLayout(layout)
    return made


def make_scrollable(area: QScrollArea, layout: QLayout) -> None:
    """Give `area` a page with this layout, which scrolls up and down only."""
    page = QWidget()
    page.setObjectName("page")
    page.setLayout(layout)
    area.setWidget(page)
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def reveal(widget: QWidget) -> None:
    """Scroll to a widget that has just unfolded, once the layouts have made room for it."""
    area = widget.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if isinstance(area, QScrollArea):
        scroll = partial(area.ensureWidgetVisible, widget, 0, _REVEALED_MARGIN)
        QTimer.singleShot(_LAYOUT_MS, widget, scroll)


def code_box(name: str, text: str = "") -> QPlainTextEdit:
    box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    box.setProperty("kind", "code")
    box.setAccessibleName(name)
    box.setPlainText(text)
    return box


def busy_bar() -> QProgressBar:
    bar = QProgressBar(minimum=0, maximum=0, textVisible=False)
    bar.setAccessibleName("Working")
    return bar


def clear_layout(layout: QLayout) -> None:
    """Remove every item from a layout, and delete its widgets."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


class OneLine(QLabel):
    """A label that ends in an ellipsis instead of widening its window."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.line()) + 2
        return QSize(width, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        font, text = self.fitted()
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)

    def fitted(self) -> tuple[QFont, str]:
        """Return the font and the text that are drawn in the present width."""
        cut = self.fontMetrics().elidedText(self.line(), Qt.TextElideMode.ElideRight, self.width())
        return self.font(), cut

    def line(self) -> str:
        return " ".join(self.text().split())
