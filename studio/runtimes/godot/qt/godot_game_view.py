"""The widget in which a Godot game is played. It paints pixels that the confined game drew."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QSizePolicy, QWidget

from studio.base.errors import StudioError
from studio.base.text import clip
from studio.runtimes.godot.live.framebuffer import BYTES_A_PIXEL
from studio.runtimes.godot.live.launches import Launches
from studio.runtimes.godot.live.messages import Answer, Frame, Message, Output, Sound
from studio.runtimes.godot.live.run import LiveRun, screen_size, stretches
from studio.runtimes.godot.live.speaker import Speaker
from studio.runtimes.godot.qt.console import Console
from studio.runtimes.godot.qt.game_input import GameInput
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.view import GameView
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted

FROZEN_SECONDS = 5
_LOADING_SECONDS = 30
_ANSWER_SECONDS = 3
_CLOSING_SECONDS = 4
_RESIZE_MS = 200
_SLOW_3D = "3D is slow here, with no graphics card. Open in Godot for full speed"
_NO_SOUND = "No sound device"


class GodotGameView(GameView):
    features = frozenset({"pause", "mute", "picture", "tweaks", "scenes"})

    def __init__(
        self,
        target: Callable[[], GodotTarget],
        launches: Launches,
        runs: set[asyncio.Task[None]],
        on_missing: Callable[[str], object],
        parent: QWidget | None = None,
    ) -> None:
        """`target` gives the newest version. `runs` holds each run until its process has gone."""
        super().__init__(parent)
        self._target, self._launches, self._runs = target, launches, runs
        self._task: asyncio.Task[None] | None = None
        self._run: LiveRun | None = None
        self._speaker, self._console = Speaker(), Console(self, on_missing)
        self._input = GameInput(self, self._order)
        self._image, self._pixels = QImage(), b""
        self._frame: Frame | None = None
        self._waiting: dict[int, Callable[[Answer], object]] = {}
        self._numbers = itertools.count()
        self._start_scene: str | None = None
        self._muted = self._paused = self._is_frozen = False
        self._hidden = True
        self._frames = self._silent_seconds = 0
        self._counted_since = time.monotonic()

        self._each_second = QTimer(self, interval=1000)
        self._each_second.timeout.connect(self._measure)
        self._reading = QTimer(self, singleShot=True, interval=0)  # Once for a burst of frames.
        self._reading.timeout.connect(self._read_screen)
        self._resizing = QTimer(self, singleShot=True, interval=_RESIZE_MS)
        self._resizing.timeout.connect(self._fit_window)
        self.setAccessibleDescription("Shift+Escape leaves the game.")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def area(self) -> QRect:
        size = self.page_size.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        if abs(size.width() - self.page_size.width()) <= 2:  # Not worth a blur.
            size = self.page_size
        spare = self.size() - size
        return QRect(QPoint(spare.width() // 2, spare.height() // 2), size)

    @property
    def page_size(self) -> QSize:
        return self.size() if self._image.isNull() else self._image.size()

    @property
    def caveat(self) -> str:
        if self._frame and self._frame.is_3d:
            return _SLOW_3D
        return _NO_SOUND if self._speaker.has_failed else ""

    def reload(self) -> None:
        self._task = asyncio.ensure_future(self._play(self._task, self._leave_run()))
        self._runs.add(self._task)
        self._task.add_done_callback(self._runs.discard)

    def set_paused(self, paused: bool) -> None:
        self._paused = paused
        self._apply_pause()

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        self._order("mute", muted)

    def set_full_screen(self, is_on: bool) -> None:
        self._input.takes_escape = is_on

    def picture(self) -> QImage:
        return self._image.convertToFormat(QImage.Format.Format_RGB888)

    def title(self) -> str:
        return self._target().project.text("application/config/name")

    def apply_tweaks(self, values: Mapping[str, object], answer: Callable[[bool], object]) -> None:
        self._ask(lambda said: answer(said.was_taken), "tweaks", dict(values))

    async def scenes(self) -> list[str] | None:
        answers: asyncio.Queue[Answer] = asyncio.Queue()
        self._ask(answers.put_nowait, "scenes")
        with contextlib.suppress(TimeoutError):
            return (await asyncio.wait_for(answers.get(), _ANSWER_SECONDS)).names
        return None

    def set_start_scene(self, name: str | None) -> None:
        self._start_scene = name

    async def let_game_save(self) -> None:
        if self._leave_run() and self._task:
            await asyncio.wait([self._task], timeout=_CLOSING_SECONDS)

    def release(self) -> None:
        self._leave_run()
        self.removeEventFilter(self._input)  # It would hear of the focus as the widget dies.
        self._speaker.close()
        for run in self._runs:
            run.cancel()

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.Show, QEvent.Type.Hide):  # Also as the window is minimised.
            self._hidden = kind == QEvent.Type.Hide
            self._apply_pause()
        elif kind == QEvent.Type.Resize:
            self._resizing.start()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.area
        with QPainter(self) as painter:
            if self._image.isNull():
                painter.fillRect(area, Qt.GlobalColor.black)
                painter.setPen(Qt.GlobalColor.lightGray)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Starting the game…")
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(area, self._image)
            painter.setClipRegion(QRegion(self.rect()) - QRegion(area))
            painter.fillRect(self.rect(), Qt.GlobalColor.black)

    def _leave_run(self) -> bool:
        """Stop listening to the game and ask it to close. Say whether it is likely to."""
        self._input.let_go()
        self._input.follow(0, 0)
        self._order("close")
        may_close = self._frame is not None and self._run is not None and not self._is_frozen
        self._run = self._frame = None
        self._waiting.clear()
        self._each_second.stop()
        return may_close

    async def _play(self, before: asyncio.Task[None] | None, may_close: bool) -> None:
        if before:  # Two runs must not share the saves.
            try:
                patience = _CLOSING_SECONDS if may_close else 0  # A second reload leaves it that.
                await uninterrupted(asyncio.wait([before], timeout=patience))
            finally:
                before.cancel()
                await asyncio.wait([before])
        try:
            async with self._launches.run(self._target()) as run:
                self._begin(run)
                ending = await run.follow(partial(self._hear, run))
                if self._run is run:
                    self._end(*ending)
        except (StudioError, SandboxError, OSError) as error:
            self._end("The game could not start", str(error))

    def _begin(self, run: LiveRun) -> None:
        self._run, self._image, self._is_frozen, self._silent_seconds = run, QImage(), False, 0
        self._console.start_afresh()
        self._order("mute", self._muted)
        self._fit_window()
        if (scene := self._start_scene) is not None:
            self._ask(partial(self._on_jump, scene), "jump", scene)
        self._apply_pause()
        self.update()

    def _end(self, headline: str, advice: str) -> None:
        self._leave_run()
        self.ending = headline, clip(advice)
        self.crashed.emit()

    def _order(self, *words: object) -> None:
        if self._run:
            self._run.order(*words)

    def _ask(self, hear: Callable[[Answer], object], verb: str, *arguments: object) -> None:
        self._waiting[number := next(self._numbers)] = hear
        self._order(verb, number, *arguments)

    def _on_jump(self, scene: str, answer: Answer) -> None:
        if not answer.was_taken:
            self.scene_missing.emit(scene)

    def _hear(self, run: LiveRun, message: Message) -> None:
        if run is not self._run:
            return
        if isinstance(message, Frame):
            self._on_frame(message)
        elif isinstance(message, Output):
            self._console.hear(message)
        elif isinstance(message, Sound) and not (self._muted or self._paused or self._hidden):
            self._speaker.play(message.rate, message.samples)
        elif isinstance(message, Answer) and (hear := self._waiting.pop(message.number, None)):
            hear(message)

    def _on_frame(self, frame: Frame) -> None:
        is_first, self._frame = self._frame is None, frame
        self._frames += 1
        self._silent_seconds = 0
        self._input.follow(frame.mouse_mode, frame.cursor)
        if frame.is_drawn:
            self._reading.start()
        self._set_frozen(False)
        if is_first:
            self.loaded.emit(True)

    def _read_screen(self) -> None:
        if self._run is None or self._frame is None:
            return
        screen = self._run.screen
        window = QRect(*self._frame.window) & QRect(0, 0, screen.width, screen.height)
        if window.isEmpty() or not (pixels := screen.rows(window.y(), window.height())):
            return
        if window.x():
            pixels = pixels[window.x() * BYTES_A_PIXEL :] + bytes(window.x() * BYTES_A_PIXEL)
        before, row = self.area, screen.width * BYTES_A_PIXEL
        self._image = QImage(
            pixels, window.width(), window.height(), row, QImage.Format.Format_RGB32
        )
        self._pixels = pixels  # The image does not own them.
        self.update(self.area if self.area == before else self.rect())

    def _fit_window(self) -> None:
        """Have a game that stretches draw no more pixels than are shown, as each costs time."""
        if self._run and stretches(self._target()) and not self._hidden:
            whole = QSize(*screen_size(self._target()))
            size = whole.scaled(
                self.size() * self.devicePixelRatio(), Qt.AspectRatioMode.KeepAspectRatio
            )
            size = size.boundedTo(whole).expandedTo(QSize(64, 64))
            self._order("resize", size.width(), size.height())

    def _apply_pause(self) -> None:
        held = self._paused or self._hidden
        self._input.set_paused(held)
        self._order("pause", held)
        if held or self._run is None:
            self._each_second.stop()
        elif not self._each_second.isActive():
            self._frames, self._counted_since = 0, time.monotonic()
            self._each_second.start()
            self._resizing.start()

    def _measure(self) -> None:
        now, frames = time.monotonic(), self._frames
        seconds, self._frames, self._counted_since = now - self._counted_since, 0, now
        self.measured.emit(min(round(frames / seconds), 1000))
        self._silent_seconds += 1
        if self._silent_seconds > (FROZEN_SECONDS if self._frame else _LOADING_SECONDS):
            self._input.let_go()
            self._set_frozen(True)

    def _set_frozen(self, is_frozen: bool) -> None:
        if is_frozen != self._is_frozen:
            self._is_frozen = is_frozen
            self.frozen.emit(is_frozen)
