"""One row for each kind of tweak. A click leaves the keys with the game, so that play goes on."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QSlider,
    QStyle,
    QWidget,
)

from studio.ui.stage.tweaks.words_field import WordsField
from studio.ui.widgets.basic import (
    OneLine,
    Part,
    button,
    column,
    frame,
    icon_button,
    label,
    reveal,
    row,
    set_tip,
)
from studio.ui.widgets.theme import colour
from studio.workspace.tweaks.format import MAX_TEXT, Tweak, Value, as_colour

_SHORT_CHOICE = 10  # In characters. A list of longer ones gets a line of its own.
_MOST_STOPS = 10_000
_LINE_HEIGHT, _HANDLE = 26, 16
_PARTS = {"hue": 359, "richness": 255, "lightness": 255}  # As QColor.fromHsl takes them.


class TweakRow(QWidget):
    moved = Signal(object)

    def __init__(self, tweak: Tweak, reset: Callable[[], object]) -> None:
        super().__init__()
        self._tweak = tweak
        self._reset = icon_button(f"Reset {tweak.label}", reset, "arrow-counter-clockwise")
        self._reset.setProperty("small", True)

    def show_value(self, value: Value, original: Value) -> None:
        if value == original and self._reset.hasFocus():
            self.setFocus()
        self._reset.setVisible(value != original)
        self._show(value)

    def _show(self, value: Value) -> None:
        raise NotImplementedError

    def _fill(self, control: QWidget, *below: Part) -> None:
        name = OneLine(self._tweak.label)
        name.setFixedHeight(_LINE_HEIGHT)
        set_tip(name, self._tweak.label)
        top = row(name, self._reset, control, gap=4)
        top.setStretch(0, 1)
        self.setLayout(column(top, *below, gap=2))
        self.setFocusProxy(control)


def row_for(tweak: Tweak, reset: Callable[[], object]) -> TweakRow:
    if tweak.type:
        typed = {"text": _WordsRow, "choice": _ChoiceRow}
        return typed[tweak.type](tweak, reset)
    kinds = {float: _NumberRow, str: _ColourRow, bool: _SwitchRow}
    return kinds[type(tweak.value)](tweak, reset)


class _NumberRow(TweakRow):
    def __init__(self, tweak: Tweak, reset: Callable[[], object]) -> None:
        super().__init__(tweak, reset)
        span = tweak.most - tweak.least
        self._step = tweak.step * max(1, span / tweak.step // _MOST_STOPS)
        self._slider = _Slider(tweak.label, math.ceil(round(span / self._step, 6)))
        self._box = box = _NumberBox(decimals=tweak.decimals)
        box.setKeyboardTracking(False)
        box.setRange(tweak.least, tweak.most)
        box.setSingleStep(tweak.step)
        box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        box.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        box.setAlignment(Qt.AlignmentFlag.AlignRight)
        box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        box.setAccessibleName(f"{tweak.label}, as a number")
        box.setProperty("kind", "tweak")
        self._fill(box, self._slider)
        self._slider.valueChanged.connect(lambda at: self._move(tweak.least + at * self._step))
        box.valueChanged.connect(self._move)

    def _move(self, number: float) -> None:
        rounded = round(number, self._box.decimals())
        self.moved.emit(min(max(rounded, self._tweak.least), self._tweak.most))

    def _show(self, value: Value) -> None:
        with QSignalBlocker(self._box), QSignalBlocker(self._slider):
            if (decimals := self._tweak._replace(value=value).decimals) > self._box.decimals():
                self._box.setDecimals(decimals)
            if self._box.value() != value:  # Or what is being typed would go.
                self._box.setValue(float(value))
            stop = round((float(value) - self._tweak.least) / self._step)
            self._slider.setValue(self._slider.maximum() if value == self._tweak.most else stop)


class _ColourRow(TweakRow):
    """A row for a colour. Its picker opens in the row, since a dialog would cover the game."""

    def __init__(self, tweak: Tweak, reset: Callable[[], object]) -> None:
        super().__init__(tweak, reset)
        self._colour = ""
        self._sliders: list[_Slider] = []
        self._code = QLineEdit(maxLength=16)
        self._code.setAccessibleName(f"{tweak.label}, as a colour code")
        self._code.setProperty("kind", "tweak")
        self._code.editingFinished.connect(self._take_code)
        self._lines = column(self._code, gap=4, margins=(0, 2, 0, 4))
        self._picker = frame("", self._lines)
        self._swatch = button("", self._toggle, "swatch")
        self._swatch.setAccessibleName(tweak.label)
        self._swatch.setCheckable(True)
        self._swatch.setFixedSize(38, 22)
        self._fill(self._swatch, self._picker)
        self._picker.hide()

    def _toggle(self) -> None:
        if not self._sliders:
            before: QWidget = self._swatch
            for index, (part, most) in enumerate(_PARTS.items()):
                self._sliders.append(slider := _Slider(f"{self._tweak.label}, {part}", most))
                slider.valueChanged.connect(self._take_sliders)
                self._lines.insertWidget(index, slider)
                self.setTabOrder(before, before := slider)
            self.setTabOrder(before, self._code)
            self._show(self._colour)
        self._picker.setVisible(self._swatch.isChecked())
        reveal(self)

    def _mixed(self, part: int = 0, at: int | None = None) -> str:
        """Return the sliders' colour, or what it would be with slider `part` moved to `at`."""
        parts = [each.value() for each in self._sliders]
        parts[part] = parts[part] if at is None else at
        return QColor.fromHsl(*parts).name()

    def _take_sliders(self) -> None:
        self.moved.emit(self._mixed())

    def _take_code(self) -> None:
        typed = as_colour("#" + self._code.text().strip().removeprefix("#"))
        self._code.setText(typed or self._colour)
        if typed and typed != self._colour:
            self.moved.emit(typed)

    def _show(self, value: Value) -> None:
        if value != self._colour:
            self._colour = str(value)
            self._swatch.setStyleSheet(f"QPushButton {{ background: {value}; }}")
            self._swatch.setAccessibleDescription(self._colour)
            self._code.setText(self._colour)
        if self._sliders and self._mixed() != value:  # Grey has no hue, so the sliders keep theirs.
            now = QColor(self._colour)
            parts = (max(now.hslHue(), 0), now.hslSaturation(), now.lightness())
            for slider, at in zip(self._sliders, parts, strict=True):
                with QSignalBlocker(slider):
                    slider.setValue(at)
        for part, slider in enumerate(self._sliders):
            stops = [slider.maximum() * each // 6 for each in range(7)]
            hues = [QColor.fromHsl(at, 230, 140).name() for at in stops] if part == 0 else []
            slider.set_colours(hues or [self._mixed(part, at) for at in stops])


class _SwitchRow(TweakRow):
    def __init__(self, tweak: Tweak, reset: Callable[[], object]) -> None:
        super().__init__(tweak, reset)
        self._switch = _Switch(checkable=True)
        self._switch.setAccessibleName(tweak.label)
        self._switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._switch.setCursor(Qt.CursorShape.PointingHandCursor)
        self._switch.clicked.connect(lambda: self.moved.emit(self._switch.isChecked()))
        self._fill(self._switch)

    def _show(self, value: Value) -> None:
        self._switch.setChecked(bool(value))


class _WordsRow(TweakRow):
    def __init__(self, tweak: Tweak, reset: Callable[[], object]) -> None:
        super().__init__(tweak, reset)
        self._words, self._is_showing = str(tweak.value), False
        self._field = WordsField(tweak.label)
        self._field.setPlainText(self._words)
        self._too_long = label(f"Too long: the most is {MAX_TEXT} characters.", "small")
        self._too_long.setProperty("tone", "bad")
        self._field.textChanged.connect(self._take)
        self._fill(QWidget(), self._field, self._too_long)
        self._too_long.hide()
        self.setFocusProxy(self._field)

    def _take(self) -> None:
        words = self._field.words()
        self._too_long.setHidden(is_fit := self._tweak.allows(words))
        if is_fit and words != self._words and not self._is_showing:
            self._words = words
            self.moved.emit(words)

    def _show(self, value: Value) -> None:
        if value != self._words:
            self._words, self._is_showing = str(value), True
            self._field.replace(self._words)
            self._is_showing = False


class _ChoiceRow(TweakRow):
    def __init__(self, tweak: Tweak, reset: Callable[[], object]) -> None:
        super().__init__(tweak, reset)
        self._list = _Choices()
        self._list.setProperty("compact", True)
        self._list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._list.addItems(tweak.choices)
        self._list.setMinimumWidth(1)  # A long choice must not widen the panel.
        self._list.setAccessibleName(tweak.label)
        self._list.activated.connect(lambda index: self.moved.emit(tweak.choices[index]))
        if max(map(len, tweak.choices)) <= _SHORT_CHOICE:
            self._fill(self._list)
        else:
            self._fill(QWidget(), self._list)
            self.setFocusProxy(self._list)

    def _show(self, value: Value) -> None:
        self._list.setCurrentIndex(self._list.findText(str(value)))


class _Slider(QSlider):
    def __init__(self, name: str, most: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(most)
        self.setPageStep(max(1, most // 10))
        self.setAccessibleName(name)
        self.setProperty("kind", "tweak")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_colours(self, colours: list[str]) -> None:
        stops = ", ".join(f"stop:{n / (len(colours) - 1):.3f} {c}" for n, c in enumerate(colours))
        sheet = (
            f"QSlider::groove {{ background: qlineargradient(x1:0, y1:0, x2:1, y2:0, {stops}); }}"
            "QSlider::sub-page { background: transparent; }"
        )
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Move the handle to a click beside it, so that it can be dragged on from there."""
        at, room = round(event.position().x() - _HANDLE / 2), self.width() - _HANDLE
        now = QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), room)
        if event.button() == Qt.MouseButton.LeftButton and abs(at - now) > _HANDLE / 2:
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), at, room))
        self.setPageStep(0)
        super().mousePressEvent(event)
        self.setPageStep(max(1, self.maximum() // 10))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # The wheel scrolls the panel, and changes nothing on its way.


class _NumberBox(QDoubleSpinBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _Choices(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _Switch(QAbstractButton):
    def sizeHint(self) -> QSize:
        return QSize(38, 22)

    def paintEvent(self, event: QPaintEvent) -> None:
        track, is_on = QRectF(1, self.height() / 2 - 10, self.width() - 2, 20), self.isChecked()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colour("text" if self.hasFocus() else "line"), 1))
            painter.setBrush(colour("accent" if is_on else "raised"))
            painter.drawRoundedRect(track, 10, 10)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("on_accent" if is_on else "muted"))
            x = track.right() - 10 if is_on else track.left() + 10
            painter.drawEllipse(QPointF(x, track.center().y()), 7, 7)
