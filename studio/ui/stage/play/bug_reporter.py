"""“That was a bug”: attaches the last moments of play to the message that is being typed."""

import asyncio
import secrets
from collections.abc import Callable

import msgspec
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QImage

from studio.base.records.conversation import File, Picture
from studio.base.records.recording import SUFFIX, BugReport
from studio.runtimes.view import GameView
from studio.ui.stage.commands import command
from studio.ui.stage.play.screen import GameScreen
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.pictures import picture_from_image
from studio.workspace.bug_reports.files import has_changed_since
from studio.workspace.bug_reports.replaying import replay_report
from studio.workspace.bug_reports.text import MAX_CONSOLE_LINES, verdict_of

_PICTURE_WIDTH = 1024


class BugReporter(QObject):
    def __init__(
        self, context: StageContext, screen: GameScreen, pause: QAction, full_screen: QAction
    ) -> None:
        super().__init__(screen)
        self._context, self._screen = context, screen
        self._pause, self._full_screen = pause, full_screen
        self._is_taking = False
        self._tasks: set[asyncio.Task[object]] = set()
        self.console_lines: Callable[[int], list[str]] = lambda count: []
        """Gives the last lines that the running game has printed."""
        self.action = command(screen, "That was a bug", self._begin)
        self.action.setToolTip("That was a bug: attach the last moments to your message")
        screen.view_made.connect(lambda view: view.bug_reported.connect(self.action.trigger))
        screen.currentChanged.connect(self._update)
        screen.restarted.connect(self._update)
        self._update()

    async def release(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _update(self) -> None:
        view = self._screen.view  # That of a game that has crashed is still there.
        self.action.setEnabled(view is not None and "recording" in view.features)

    def _begin(self) -> None:
        if (view := self._screen.view) and not self._is_taking:
            self._is_taking = True
            self._tasks.add(task := self._context.operations.start(self._report(view), self))
            task.add_done_callback(self._tasks.discard)

    async def _report(self, view: GameView) -> None:
        context, name = self._context, f"bug-{secrets.token_hex(2)}{SUFFIX}"
        composer, tell = context.pane.composer, self._screen.notice_given.emit
        try:
            tell("Keeping the last moments…")
            report = await self._take(view)
        finally:
            self._is_taking = False
        self._full_screen.setChecked(False)
        composer.attach_file(File(name, msgspec.json.encode(report)))
        if report.recording.play:
            tell("Attached. Now say what went wrong.")
            replaying = asyncio.ensure_future(replay_report(context.workspace, report))
            with composer.updating(name, on_removed=replaying.cancel):
                try:
                    await asyncio.wait([replaying])
                finally:
                    replaying.cancel()
                    await asyncio.wait([replaying])
                if replaying.cancelled():
                    tell("")
                    return
                report = replaying.result()
                composer.update_file(File(name, msgspec.json.encode(report)))
        changed = await asyncio.to_thread(has_changed_since, context.game.folder, report.recording)
        tell(verdict_of(report, files_changed=changed))

    async def _take(self, view: GameView) -> BugReport:
        """Pause the game, which would be lost while the creator types, and gather its report."""
        mask = self._context.access.mask
        self._pause.setChecked(self._pause.isEnabled())
        self._screen.wanted.emit()  # Another tab or a check may be in its place.
        recording, image = await view.last_moments()
        if recording.ending == "frozen":
            self._pause.setChecked(False)  # So that the offer to restart it shows.
        recording = msgspec.structs.replace(
            recording, state=recording.state and mask(recording.state)
        )
        pictures = () if image.isNull() else ((0.0, await asyncio.to_thread(_picture_of, image)),)
        return BugReport(recording, pictures, tuple(self.console_lines(MAX_CONSOLE_LINES)))


def _picture_of(image: QImage) -> Picture:
    width = min(image.width(), _PICTURE_WIDTH)
    return picture_from_image(
        image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
    )
