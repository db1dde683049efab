"""The card under an open picture: how it is sliced into frames, and those frames in motion."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QImage, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QSpinBox, QWidget

from studio.pictures.pixels import Pixels
from studio.pictures.sheets import MAX_FRAMES, USUAL_MS, Frame, Sheet, Size, Slicing, sliced
from studio.ui.stage.assets.picture_canvas import checkerboard, place_of
from studio.ui.widgets.basic import (
    OneLine,
    button,
    column,
    frame,
    icon_button,
    restyle,
    row,
    set_tip,
)
from studio.ui.widgets.fields import captioned, chooser
from studio.ui.widgets.theme import set_icon
from studio.workspace.assets.editing.sheet_files import SheetFile
from studio.workspace.assets.names import printable

_SIDE = 96
_SHORTEST_MS = 10
_TAGS_SHOWN = 200


def first_guess(picture: Pixels) -> Slicing:
    """Guess the frames from where a picture is transparent, or else from a strip's shape."""
    width, height = picture.width, picture.height
    if grid := picture.grid:
        size = max(1, width // max(1, grid.columns)), max(1, height // max(1, grid.rows))
        return Slicing(*size, count=max(1, grid.filled))
    return Slicing(height if width % height == 0 and height <= 256 else width, height)


class Animation(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The animation")
        self.setFixedSize(_SIDE, _SIDE)
        self.is_paused = False
        self._image, self._density = QImage(), 1.0
        self._run: Sequence[Frame] = ()
        self._at = 0
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._show(self._at + 1))

    def play(self, image: QImage, width: int, run: Sequence[Frame]) -> None:
        """Loop these frames of a sheet that is `width` wide, of which `image` is a drawing."""
        self._image, self._density, self._run = image, image.width() / width, run
        self._show(0)

    def set_paused(self, is_paused: bool) -> None:
        self.is_paused = is_paused
        self._show(self._at)

    def showEvent(self, event: QShowEvent) -> None:
        self._show(self._at)

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), checkerboard())
            if not self._run:
                return
            now = self._run[self._at]
            whole, place = now.source_size or now.frame, place_of(now)
            times = _SIDE / max(1, whole.w, whole.h)
            times = int(times) or times
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, times < 1)
            painter.translate((_SIDE - whole.w * times) // 2, (_SIDE - whole.h * times) // 2)
            painter.scale(times, times)
            if trim := now.sprite_source_size:
                painter.translate(trim.x, trim.y)
            if now.rotated:
                painter.translate(0, now.frame.h)
                painter.rotate(-90)
            source = QRectF(place.topLeft() * self._density, place.size() * self._density)
            painter.drawImage(QRectF(0, 0, place.width(), place.height()), self._image, source)

    def _show(self, at: int) -> None:
        self._at = at % max(1, len(self._run))
        self._timer.stop()
        if self._run[1:] and self.isVisible() and not self.is_paused:
            self._timer.start(max(_SHORTEST_MS, round(self._run[self._at].duration or USUAL_MS)))
        self.update()


class FramesCard(QFrame):
    changed = Signal()

    def __init__(self, save: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.sheet: Sheet | None = None
        self._image, self._size, self._name = QImage(), Size(1, 1), ""
        self._file = SheetFile("")
        self._animation = Animation()

        self._boxes = [
            self._number("Width", "A frame’s width, in pixels"),
            self._number("Height", "A frame’s height, in pixels"),
            self._number("Gap", "The pixels between two frames", 0),
            self._number("Frames", "How many frames there are, row by row"),
            self._number("Speed", "Frames a second"),
        ]
        self._fields = frame("", row(*map(captioned, self._boxes), gap=6))
        self._about = OneLine(kind="small")
        self._which = chooser("Animation")
        self._which.setProperty("small", True)
        self._which.activated.connect(self._play)
        self._pause = icon_button("Pause the animation", self._toggle, "pause", "chip")
        self._pause.setProperty("round", True)
        self._save = button("Save the frames", save, "primary")
        self._own = button("Set the frames myself", self._take_over)
        for each in (self._save, self._own):
            each.setProperty("compact", True)
        last = row(self._pause, self._which, self._own, self._save, gap=6)
        controls = column(self._about, self._fields, last, gap=6)
        self.setLayout(row(self._animation, controls, gap=12, margins=(10, 8, 10, 10)))

    @property
    def is_unsaved(self) -> bool:
        """Whether the frames on show are worth saving, and differ from those in the game."""
        saved, sheet = self._file.sheet, self.sheet
        return bool(sheet and (sheet != saved if saved else sheet.frames[1:]))

    def show_picture(self, image: QImage, picture: Pixels, name: str, file: SheetFile) -> None:
        self._image, self._size, self._name = image, Size(picture.width, picture.height), name
        self._file, self._guess = file, first_guess(picture)
        if file.sheet and not file.sheet.meta.slicing:
            self._show(file.sheet)
        else:
            self._fill((file.sheet and file.sheet.meta.slicing) or self._guess)

    def _number(self, name: str, tip: str, least: int = 1) -> QSpinBox:
        box = QSpinBox(minimum=least)
        box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        box.setCorrectionMode(QSpinBox.CorrectionMode.CorrectToNearestValue)
        box.setAccessibleName(name)
        box.setProperty("small", True)
        box.setMinimumWidth(1)
        set_tip(box, tip)
        box.valueChanged.connect(lambda: self._on_number(box))
        return box

    def _take_over(self) -> None:
        first = self.sheet and (self.sheet.frames[0].source_size or self.sheet.frames[0].frame)
        self._fill(Slicing(max(1, first.w), max(1, first.h)) if first else self._guess)
        self._boxes[0].setFocus()

    def _fill(self, slicing: Slicing) -> None:
        size = self._size
        values = (slicing.width, slicing.height, slicing.gap, slicing.count, slicing.fps)
        limits = (size.w, size.h, max(size.w, size.h), MAX_FRAMES, 60)
        for box, value, most in zip(self._boxes, values, limits, strict=True):
            with QSignalBlocker(box):
                box.setMaximum(most)
                box.setValue(value)
        self._slice()

    def _on_number(self, box: QSpinBox) -> None:
        self._slice(takes_all=box in self._boxes[:3])

    def _slice(self, *, takes_all: bool = False) -> None:
        """Cut the picture as the fields say. With `takes_all` every cell is a frame."""
        width, height, gap, _, fps = (box.value() for box in self._boxes)
        count, size = self._boxes[3], self._size
        cells = ((size.w + gap) // (width + gap)) * ((size.h + gap) // (height + gap))
        with QSignalBlocker(count):
            count.setMaximum(min(cells, MAX_FRAMES))
            if takes_all:
                count.setValue(count.maximum())
        self._show(sliced(Slicing(width, height, gap, count.value(), fps), size, self._name))

    def _show(self, sheet: Sheet) -> None:
        self.sheet, is_own = sheet, sheet.meta.slicing is not None
        chosen, file = self._which.currentText(), printable(self._file.path.rpartition("/")[2])
        self._which.clear()
        self._which.addItem("All frames")
        self._which.addItems([printable(tag.name) for tag in sheet.meta.frame_tags[:_TAGS_SHOWN]])
        self._which.setCurrentText(chosen)
        bounds, tone = QRectF(0, 0, self._size.w, self._size.h), ""
        if self._file.problem:
            about, tone = self._file.problem, "warning"
        elif any(
            not place.isEmpty() and not bounds.contains(place)
            for place in map(place_of, sheet.frames)
        ):
            about, tone = f"Some frames of {file} lie outside the picture.", "warning"
        elif not self.is_unsaved and self._file.sheet:
            about = f"{len(sheet.frames):,} frame{'s' * (len(sheet.frames) > 1)}, from {file}"
        elif self.is_unsaved:
            about = (
                f"Saving replaces {file}." if self._file.sheet else "Check the frames, then save."
            )
        else:
            about = "A sprite sheet? Type the size of one frame."
        self._about.setText(about)
        set_tip(self._about, about)
        restyle(self._about, tone=tone)
        self._fields.setVisible(is_own)
        self._own.setVisible(not is_own)
        self._save.setVisible(is_own)
        self._save.setEnabled(self.is_unsaved)
        self._play()
        self.changed.emit()

    def _play(self) -> None:
        if sheet := self.sheet:
            index, frames = self._which.currentIndex(), sheet.frames
            if index > 0:
                frames = [frames[n] for n in sheet.meta.frame_tags[index - 1].run(len(frames))]
            self._animation.play(self._image, self._size.w, frames)

    def _toggle(self) -> None:
        self._animation.set_paused(is_paused := not self._animation.is_paused)
        name = "Play the animation" if is_paused else "Pause the animation"
        self._pause.setAccessibleName(name)
        set_tip(self._pause, name)
        set_icon(self._pause, "play" if is_paused else "pause")
