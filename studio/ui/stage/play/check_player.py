"""Plays one check in the game's place, under a bar with its title, its keys and its verdict."""

import asyncio
import re
import secrets

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from studio.base.errors import StudioError
from studio.base.records.checks import CheckResult, CheckRun
from studio.base.text import one_line
from studio.runtimes.view import CheckView
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.ui.chat.cards.playtest_text import fault_of, shortened
from studio.ui.stage.stage_context import StageContext
from studio.ui.views import PREVIEWS
from studio.ui.views.interface import PreviewOptions
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    column,
    frame,
    restyle,
    row,
    set_caption,
    set_tip,
)
from studio.ui.widgets.text_block import TextBlock
from studio.workspace.checks.files import MAX_FILE_BYTES
from studio.workspace.checks.running import checks_of

_SPEEDS = (1, 4, 20)
_WHY_CHARACTERS = 300
_UNTOUCHED = "Your own game waits as you left it."
_ARROWS = {"ArrowLeft": "←", "ArrowUp": "↑", "ArrowRight": "→", "ArrowDown": "↓"}
_AROUND_A_KEY = re.compile(r"^(Key|Digit)|(Left|Right)$")


class CheckPlayer(QWidget):
    """Stops its check when it is hidden, as a hidden page gets no frames."""

    left = Signal()

    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context = context
        self._name = self._fault = ""
        self._work: asyncio.Task[object] | None = None
        self._view: CheckView | None = None

        self._state, self._title = OneLine(kind="group"), OneLine(kind="strong")
        self._why = TextBlock("Why", kind="small")
        self._leave = button("", self._go_back)
        heading = row(column(self._state, self._title, gap=2), STRETCH, self._leave)
        self._banner = frame("card", column(heading, self._why, gap=4, margins=(14, 8, 8, 8)))
        self._room = QStackedWidget()
        self._status, self._keys = OneLine(kind="small"), OneLine(kind="strong")
        self._keys.setAccessibleName("Keys held")
        self._again = button("Watch again", self._play_again, "chip", "arrow-clockwise")
        self._fix = button("Fix this", self._ask_for_fix, "chip")
        self._speeds = QButtonGroup(self)
        below = row(self._status, self._keys, STRETCH, self._fix, self._again, gap=6)
        for speed in _SPEEDS:
            chip = button(f"{speed}×", self._apply_speed, "chip")
            chip.setCheckable(True)
            set_tip(chip, "Real time" if speed == 1 else f"Up to {speed} times as fast")
            self._speeds.addButton(chip, speed)
            below.addWidget(chip)
        layout = column(self._banner, self._room, below, gap=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        context.working.connect(lambda working: self._fix.setEnabled(not working))
        self._fix.setEnabled(not any(c.busy for c in context.studio.chats.of(context.game)))

    def play(self, name: str, title: str) -> None:
        """Play the check of that name as it is now, on the game as it is now."""
        self._name = name
        self._speeds.button(1).setChecked(True)
        self._show_title(title)
        self._play_again()

    async def release(self) -> None:
        self._stop()
        if self._work:
            await asyncio.wait([self._work])

    def hideEvent(self, event: QHideEvent) -> None:
        if self._stop():
            self._show_state("STOPPED", "", is_over=True)

    def _stop(self) -> bool:
        work = self._work
        return work is not None and not work.cancelling() and work.cancel()

    def _go_back(self) -> None:
        had_focus = self._leave.hasFocus()
        self._stop()
        self.left.emit()
        if had_focus:
            self._context.pane.composer.setFocus()

    def _ask_for_fix(self) -> None:
        self._context.pane.chat_actions.fix([self._fault])
        self._go_back()

    def _play_again(self) -> None:
        self._stop()
        self._show_state("WATCHING A CHECK", "accent", is_over=False)
        self._status.setText("Getting ready…")
        self._work = self._context.operations.start(self._play(self._work), self)

    async def _play(self, last: "asyncio.Task[object] | None") -> None:
        if last:
            await asyncio.wait([last])
        self._drop_view()
        context = self._context
        if not await context.readiness.ensure(context.workspace.runtime.needs.to_show):
            self.left.emit()
            return
        try:
            result = await self._run(await self._read_check())
        except (StudioError, SandboxError, TimeoutError) as error:
            self._show_state("THIS CHECK CAN’T BE SHOWN", "warning", str(error), is_over=True)
            return
        verdict = ("PASSED", "good") if result.ok else ("FAILED", "bad")
        self._show_state(*verdict, result.message, is_over=True)
        self._show_time(result.game_seconds)
        self._fault = context.access.mask(fault_of(result))
        self._fix.setVisible(not result.ok)

    async def _read_check(self) -> CheckRun:
        checks = await checks_of(self._context.workspace)
        if self._name not in checks.names:
            raise StudioError("The game no longer has this check.")
        if checks.too_big.intersection(checks.source_of(self._name)):
            raise StudioError(f"One of its files is over the limit of {MAX_FILE_BYTES >> 10} KB.")
        return CheckRun(self._name, checks.files)

    async def _run(self, check: CheckRun) -> CheckResult:
        target = await self._context.workspace.live.start()
        options = PreviewOptions(
            id=secrets.token_hex(8),
            title=check.name,
            saves=None,
            on_missing=lambda path: None,
            on_error=lambda text: None,
        )
        preview = PREVIEWS[target.runtime](options)
        try:
            preview.set_live_updates(False)
            await preview.serve(target)
            self._view = view = preview.make_check_view(self._room)
            if view is None:
                raise StudioError("The checks of this kind of game can’t be watched yet.")
            view.setAccessibleName("The check")
            view.titled.connect(self._show_title)
            view.timed.connect(self._show_time)
            view.keys_changed.connect(self._show_keys)
            self._room.addWidget(view)
            self._apply_speed()
            return await view.play(check)
        finally:
            await uninterrupted(preview.close())

    def _drop_view(self) -> None:
        view, self._view = self._view, None
        if view:
            self._room.removeWidget(view)
            view.deleteLater()

    def _apply_speed(self) -> None:
        if self._view:
            self._view.set_speed(self._speeds.checkedId())

    def _show_title(self, title: str) -> None:
        self._title.setText(title := one_line(self._context.access.mask(title)))
        set_tip(self._title, title)

    def _show_time(self, seconds: float) -> None:
        self._status.setText(f"{int(seconds) // 60}:{int(seconds) % 60:02} of play")

    def _show_keys(self, codes: list[str]) -> None:
        names = (_ARROWS.get(code) or _AROUND_A_KEY.sub("", code) for code in codes)
        self._keys.setText(" + ".join(names))

    def _show_state(self, state: str, tone: str, why: str = "", *, is_over: bool) -> None:
        self._state.setText(state)
        restyle(self._state, tone=tone)
        restyle(self._banner, tone=tone)
        why = one_line(self._context.access.mask(why))
        self._why.setPlainText(shortened(why, _WHY_CHARACTERS))
        self._why.setVisible(bool(why))
        set_caption(self._leave, "Back to my game" if is_over else "Stop watching")
        set_tip(self._leave, _UNTOUCHED)
        self._status.clear()
        self._keys.clear()
        self._fix.hide()
        self._again.setVisible(is_over)
