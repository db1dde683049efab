"""Finds what a creator could not read or reach on the screen that is on show."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QWidget,
)

from studio.ui.widgets.basic import OneLine
from studio.ui.widgets.text_block import TextBlock

SMALLEST = (1000, 640)
_WHOLES = QComboBox | QAbstractSpinBox | QLineEdit | QTabBar
_CONTROLS = _WHOLES | QAbstractButton | QAbstractSlider | QAbstractItemView | QPlainTextEdit


def flaws(front):
    """List what is clipped, nameless or out of the keyboard's reach in a window or dialog."""
    found = []
    if front.width() > SMALLEST[0] or front.height() > SMALLEST[1]:
        found.append(f"It is {front.width()} by {front.height()}")
    for widget in front.findChildren(QWidget):
        if not widget.isVisible() or widget.window() is not front:
            continue
        is_control = _is_control(widget)
        checks = {
            "is clipped": (is_control or isinstance(widget, QLabel | QTextEdit))
            and (_is_squeezed(widget) or _sticks_out(widget)),
            "has no name": is_control and not widget.accessibleName(),
            "has no keyboard path": is_control and widget.isEnabled() and not _takes_tab(widget),
            "keeps the Tab key": is_control and _keeps_tab(widget),
        }
        found += [f"{_called(widget)} {flaw}" for flaw, has_it in checks.items() if has_it]
    return found


def _is_control(widget):
    is_part = isinstance(widget, QScrollBar) or isinstance(widget.parentWidget(), _WHOLES)
    is_text = isinstance(widget, QTextEdit) and not isinstance(widget, TextBlock)
    is_stop = isinstance(widget, QScrollArea) and _takes_tab(widget)
    return (isinstance(widget, _CONTROLS) or is_text or is_stop) and not is_part


def _takes_tab(widget):
    return bool((widget.focusProxy() or widget).focusPolicy() & Qt.FocusPolicy.TabFocus)


def _keeps_tab(widget):
    is_editor = isinstance(widget, QTextEdit | QPlainTextEdit) and not widget.isReadOnly()
    return is_editor and not widget.tabChangesFocus()


def _is_squeezed(widget):
    if isinstance(widget, OneLine):  # It ends in an ellipsis.
        return widget.height() < widget.sizeHint().height()
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.height() < widget.heightForWidth(widget.width())
    if isinstance(widget, QLabel | QAbstractButton | QTabBar):
        needed = widget.sizeHint()
        has_words = isinstance(widget, QTabBar) or widget.text()
        return has_words and (widget.width() < needed.width() or widget.height() < needed.height())
    return False


def _sticks_out(widget):
    """Tell whether it overflows a parent. Below the end of a page that scrolls is in reach."""
    holder = widget
    while not holder.isWindow():
        inner, holder = holder, holder.parentWidget()
        area = holder.parentWidget()
        place = QRect(widget.mapTo(holder, QPoint()), widget.size())
        if isinstance(area, QScrollArea) and area.widget() is inner:
            return place.left() < 0 or place.right() >= holder.width() or _sticks_out(area)
        if not place.isEmpty() and not holder.rect().contains(place):
            return True
    return False


def _called(widget):
    words = widget.accessibleName() or (widget.text() if hasattr(widget, "text") else "")
    return f"{type(widget).__name__} “{words[:50]}”"
