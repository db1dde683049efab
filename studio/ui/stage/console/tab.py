"""The game's messages, what its installs, builds and servers print, and a line for commands."""

import asyncio

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.activity import Activity
from studio.chat.console.lines import ConsoleEntry, Kind, Lines, OutputBuffer, closing_lines
from studio.runtimes.view import GameView
from studio.ui.stage.console.lines import ConsoleLines
from studio.ui.stage.play.screen import GameScreen
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import busy_bar, button, column, restyle, row, set_tip

_READ_MS = 50
_INVITATION = "Type a command to run in the game’s folder"
_WAIT = "Commands can run once the agent has finished"


class _CommandLine(QLineEdit):
    """A command field. The arrow keys go through earlier commands, and back to the draft."""

    def __init__(self) -> None:
        super().__init__(placeholderText=_INVITATION)
        self.setAccessibleName("Command")
        self._earlier: list[str] = []
        self._place, self._draft = 0, ""

    def remember(self, command: str) -> None:
        self._earlier = [*(each for each in self._earlier if each != command), command]
        self._place = len(self._earlier)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            super().keyPressEvent(event)
            return
        if self._place == len(self._earlier):
            self._draft = self.text()
        step = -1 if event.key() == Qt.Key.Key_Up else 1
        self._place = min(max(self._place + step, 0), len(self._earlier))
        self.setText([*self._earlier, self._draft][self._place])


class ConsoleTab(QWidget):
    files_changed = Signal()
    """A command has changed the game's files."""

    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context = context
        self._lines, self._unread = Lines(context.access.mask), OutputBuffer()
        self._running: asyncio.Task[object] | None = None
        self._stopping = asyncio.Event()
        self._agent_works = False

        self._view = ConsoleLines(self._lines)
        self._filter = QLineEdit(placeholderText="Filter")
        self._filter.setAccessibleName("Filter the console")
        restyle(self._filter, small=True)
        self._problems = button("Problems only", self._narrow, "chip")
        self._problems.setCheckable(True)
        copy, clear = button("Copy", self._copy, "chip"), button("Clear", self._clear, "chip")
        set_tip(copy, "Copy all the lines that are listed")
        self._cleared: list[ConsoleEntry] = []
        self._undo = button("Undo clear", self._undo_clear, "chip")
        self._command = _CommandLine()
        self._run = button("Run", self._on_run)
        self._stop = button("Stop the command", self._stopping.set)
        self._bar = busy_bar()
        above = row(self._filter, self._problems, copy, self._undo, clear, gap=6)
        self.setLayout(
            column(above, self._view, self._bar, row(self._command, self._run, self._stop))
        )
        self._undo.hide()
        self._reading = QTimer(self, singleShot=True, interval=_READ_MS)

        self._reading.timeout.connect(self._read)
        self._view.place_chosen.connect(context.file_wanted)
        self._filter.textChanged.connect(self._narrow)
        self._command.returnPressed.connect(self._on_run)
        context.chat_event.connect(self._on_event)
        context.working.connect(self._set_working)
        self._show_state()

    def follow(self, screen: GameScreen) -> None:
        """Collect the output and the errors of the game on `screen`."""
        screen.printed.connect(lambda line: self._add("output", line))
        screen.error_reported.connect(lambda text: self._add("error", text))
        screen.blocked.connect(lambda url: self._add("error", f"Blocked: {url}"))
        screen.restarted.connect(self._forget_game)
        screen.view_made.connect(self._listen)

    def game_lines(self, count: int) -> list[str]:
        """List the last lines of the running game itself. Its errors outlast what it logs."""
        own = [e for e in self._lines.matching("", False) if e.kind in ("log", "warning", "error")]
        errors = [each for each in own if each.kind == "error"][-(count // 2) :]
        others = [each for each in own if each.kind != "error"][len(errors) - count :]
        kept = sorted([*errors, *others], key=lambda each: each.serial)
        return [str(each) if each.kind == "log" else f"{each.kind}: {each}" for each in kept]

    async def release(self) -> None:
        if running := self._running:
            running.cancel()
            await asyncio.wait([running])

    def _listen(self, view: GameView) -> None:
        view.logged.connect(self._on_logged)

    def _on_logged(self, is_warning: bool, text: str, file: str, line: int, times: int) -> None:
        place = f" ({file}:{line})" if file else ""
        self._add("warning" if is_warning else "log", text + place, times)

    def _on_event(self, event: events.Event | Activity) -> None:
        if isinstance(event, Activity) and event.card:
            self._add("output", event.text)
        elif isinstance(event, events.Installed):
            self._add("output" if event.ok else "failure", event.text)
        elif isinstance(event, events.Queued) and self._running:
            self._add("note", "Your message waits until this command ends or you stop it.")

    def _add(self, kind: Kind, text: str, times: int = 1) -> None:
        self._lines.add(kind, text, times)
        self._view.catch_up()

    def _forget_game(self) -> None:
        self._lines.forget_game()
        self._view.redraw()

    def _clear(self) -> None:
        self._cleared = self._lines.clear() or self._cleared
        self._undo.setVisible(bool(self._cleared))
        self._view.redraw()

    def _undo_clear(self) -> None:
        self._lines.bring_back(self._cleared)
        self._cleared = []
        self._undo.hide()
        self._view.redraw()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._view.all_text())

    def _narrow(self) -> None:
        self._view.narrow(self._filter.text(), self._problems.isChecked())

    def _set_working(self, working: bool) -> None:
        self._agent_works = working
        self._show_state()

    def _show_state(self) -> None:
        is_running = self._running is not None
        if self._run.hasFocus() or self._stop.hasFocus():
            self._command.setFocus()
        self._run.setVisible(not is_running)
        self._stop.setVisible(is_running)
        self._bar.setVisible(is_running)
        self._run.setEnabled(not self._agent_works)
        self._command.setPlaceholderText(_WAIT if self._agent_works else _INVITATION)

    def _on_run(self) -> None:
        if (command := self._command.text().strip()) and not self._running:
            self._command.remember(command)
            self._command.clear()
            self._filter.clear()  # Or the answer might not be seen.
            if self._problems.isChecked():
                self._problems.click()
            self._view.verticalScrollBar().setValue(self._view.verticalScrollBar().maximum())
            self._stopping.clear()
            self._running = self._context.operations.start(self._run_command(command), self)
            self._show_state()

    async def _run_command(self, command: str) -> None:
        self._add("command", command)
        try:
            if not await self._context.readiness.ensure("sandbox"):
                raise StudioError("Nothing ran, because the studio’s protection is not set up.")
            outcome = await self._context.chat.run_command(command, self._on_output, self._stopping)
        except StudioError as error:
            self._read(to_the_end=True)
            self._add("failure", str(error))
        else:
            self._read(to_the_end=True)
            for kind, text in closing_lines(outcome):
                self._add(kind, text)
            if outcome.checkpoint:
                self.files_changed.emit()
        finally:
            self._running = None
            self._show_state()

    def _on_output(self, stream: str, text: str) -> None:
        self._unread.feed(stream, text)
        if not self._reading.isActive():
            self._reading.start()

    def _read(self, *, to_the_end: bool = False) -> None:
        for kind, text in self._unread.take(to_the_end=to_the_end):
            self._lines.add(kind, text)
        self._view.catch_up()
