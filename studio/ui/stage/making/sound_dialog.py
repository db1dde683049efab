"""Makes a sound effect by ear: a preset, another take of it, its pitch and its length."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QSlider, QWidget

from studio.base.errors import StudioError
from studio.base.records.conversation import File
from studio.ui.stage.making.file_name import FileName
from studio.ui.stage.stage_context import StageContext
from studio.ui.views import asset_previewer
from studio.ui.widgets.basic import STRETCH, button, frame, label, restyle, row
from studio.ui.widgets.fields import captioned
from studio.ui.widgets.sheet import Sheet
from studio.ui.widgets.theme import colour
from studio.workspace.sounds.presets import (
    MAX_PITCH,
    MAX_SECONDS,
    MIN_SECONDS,
    PRESETS,
    length_of,
    make_wav,
    voices_of,
)
from studio.workspace.sounds.synth import outline

if TYPE_CHECKING:
    from studio.ui.views.interface import AssetPreviewer

_COLUMNS = 5
_BARS = 100
_LENGTH_STEPS = 8  # This many double the length.


class SoundDialog(Sheet):
    """Once accepted, `file` is the sound that was last shown."""

    def __init__(self, window: QWidget, context: StageContext) -> None:
        super().__init__(window, "Make a sound")
        self._context = context
        self._preset, self._variation, self._wav = next(iter(PRESETS)), 0, b""
        self._task: asyncio.Task[object] | None = None
        self._player: AssetPreviewer | None = None

        presets, group = QGridLayout(), QButtonGroup(self)
        presets.setSpacing(6)
        for index, name in enumerate(PRESETS):
            chip = button(name.capitalize(), partial(self._choose, name), "chip")
            chip.setCheckable(True)
            chip.setChecked(name == self._preset)
            group.addButton(chip)
            presets.addWidget(chip, *divmod(index, _COLUMNS))
        self._wave, self._about = _Wave(), label(kind="small", wrap=True)
        self._pitch = self._slider("Pitch", MAX_PITCH)
        self._length = self._slider("Length", _LENGTH_STEPS)
        self._back = button("Back", partial(self._step, -1))
        another = button("Try another", partial(self._step, 1), icon="shuffle")
        takes = row(button("Listen", self._make, icon="play"), another, self._back, 4, self._about)
        takes.setStretch(4, 1)
        self._name = FileName(".wav")
        self._add = button("Add to the game", self._accept, "primary")
        self._add.setDefault(True)
        self.fill(
            *(label("Make a sound", "heading"), presets, 2),
            *(frame("inset", row(self._wave, margins=(12, 6, 12, 6))), takes, 2),
            *(row(captioned(self._pitch), captioned(self._length), gap=20), 6),
            row(self._name, 8, STRETCH, button("Cancel", self.reject), self._add),
        )
        another.setFocus()  # On a preset, the focus ring would look like a second choice.
        self._make(aloud=False)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._task:
            self._task.cancel()
        if self._player:
            self._player.release()

    def _slider(self, name: str, most: int) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(-most, most)
        slider.setTracking(False)
        slider.setPageStep(2)
        slider.setProperty("kind", "tweak")
        slider.setAccessibleName(name)
        slider.valueChanged.connect(lambda: self._make())
        return slider

    def _choose(self, preset: str) -> None:
        if preset != self._preset:
            self._preset, self._variation = preset, 0
        self._make()

    def _step(self, by: int) -> None:
        self._variation += by
        self._make()

    def _make(self, *, aloud: bool = True) -> None:
        if self._task:
            self._task.cancel()
        self._name.suggest(self._preset)
        self._back.setEnabled(self._variation > 0)
        self._add.setEnabled(False)
        work = self._render(aloud)
        self._task = self._context.operations.start_reporting(work, self, self._show_error)

    async def _render(self, aloud: bool) -> None:
        natural = length_of(voices_of(self._preset, self._variation))
        seconds = natural * 2 ** (self._length.value() / _LENGTH_STEPS)
        seconds = min(MAX_SECONDS, max(MIN_SECONDS, seconds))
        recipe = self._preset, self._variation, self._pitch.value(), seconds
        self._wav = await asyncio.to_thread(make_wav, *recipe)
        self._wave.show_peaks(outline(self._wav, _BARS))
        self._about.setText(f"Version {self._variation + 1} · {seconds:.2f} s")
        restyle(self._about, tone="")
        self._add.setEnabled(True)
        if aloud:
            if not self._player and await self._context.readiness.ensure("preview", unasked=True):
                self._player = self._player or asset_previewer(self)
            if not self._player or not await self._player.play(self._wav, "sound.wav"):
                raise StudioError("The sound could not be played here.", "You can still add it.")

    def _show_error(self, error: StudioError) -> None:
        self._about.setText(str(error))
        restyle(self._about, tone="bad")

    def _accept(self) -> None:
        self.file = File(self._name.name(), self._wav)
        self.accept()


class _Wave(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(64)
        self.setAccessibleName("The sound’s shape")
        self._peaks: list[float] = []

    def show_peaks(self, peaks: list[float]) -> None:
        self._peaks = [peak / max(peaks) for peak in peaks]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        step = self.width() / _BARS
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("accent"))
            for index, peak in enumerate(self._peaks):
                height = max(2, peak * self.height())
                bar = QRectF(index * step, (self.height() - height) / 2, step - 2, height)
                painter.drawRoundedRect(bar, 1, 1)
