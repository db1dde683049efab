"""Exports a game for itch.io: choose, wait, read what the checks found, and save."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImageReader, QPixmap
from PySide6.QtWidgets import QLabel, QLayout, QPlainTextEdit, QWidget

from studio.base.errors import StudioError
from studio.games.checkpoints import Checkpoint
from studio.runtimes.detect import checkpoints_of
from studio.runtimes.export_result import Prepared, Written
from studio.runtimes.interface import InstallPlan
from studio.sandbox import SandboxError
from studio.ui.export.export_form import PlaceChoice, VersionChoice
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    frame,
    label,
    row,
    set_caption,
)
from studio.ui.widgets.desktop import show_folder
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.sheet import Sheet
from studio.workspace.export.preparation import prepare
from studio.workspace.export.summary import advice, contents, notes
from studio.workspace.export.writer import write
from studio.workspace.workspace import Workspace

_COVER_SIZE = (189, 150)
_BRIEF_HEIGHT = 62  # Three lines.
_TEXT_WIDTH = 504  # The sheet's, within its margins.


async def export_from_window(
    window: QWidget, operations: Operations, workspace: Workspace, checkpoint_id: str | None = None
) -> None:
    try:
        history = await asyncio.to_thread(checkpoints_of(workspace.game).history)
    except StudioError as error:  # The present game can be exported all the same.
        operations.present(str(error))
        history = []
    dialog = ExportDialog(window, operations, workspace, history)
    if checkpoint_id:
        dialog.choose(checkpoint_id)
    try:
        await dialog.ask()
    finally:
        await dialog.stop()


class ExportDialog(Sheet):
    """The export's pages. Each is a heading, some of the shared parts, and two buttons."""

    def __init__(
        self,
        window: QWidget,
        operations: Operations,
        workspace: Workspace,
        history: list[Checkpoint],
    ) -> None:
        super().__init__(window, "Export")
        self._operations, self._workspace = operations, workspace
        self._work: asyncio.Task[object] | None = None
        self._is_stopping = False
        self._go_on = asyncio.Event()
        self._heading = label(kind="heading")
        self._about = label(kind="muted", wrap=True)
        self._version, self._place = VersionChoice(history), PlaceChoice(workspace.game)
        self._bar, self._line = busy_bar(), OneLine(kind="small")
        self._cover = QLabel()
        self._cover.setAccessibleName("Cover")
        self._cover.setFixedSize(*_COVER_SIZE)
        self._main = _TextBox("Result", _COVER_SIZE[1])
        self._result = frame("inset", row(self._cover, self._main, gap=14, margins=(12,) * 4))
        self._notes = _TextBox("What was left out or changed", 96)
        self._notes_box = frame("inset", row(self._notes, margins=(12, 8, 12, 8)))
        self._upload = label(wrap=True)
        self._folder = button("Show folder", self._show_folder)
        self._back = button("", self._on_back)
        self._next = button("", self._on_next, "primary")
        self._next.setDefault(True)
        self._parts: tuple[QWidget, ...] = (
            *(self._version, self._result, self._place, self._bar, self._line),
            *(self._notes_box, self._upload),
        )
        for words in (self._about, self._upload, self._line):
            words.setFixedWidth(_TEXT_WIDTH)
        answers = row(self._folder, STRETCH, self._back, self._next)
        self.fill(self._heading, self._about, *self._parts, 8, answers)
        self._show_form()

    def choose(self, checkpoint_id: str) -> None:
        self._version.choose(checkpoint_id)

    async def stop(self) -> None:
        """Cancel the export, and wait until its temporary files are gone."""
        self._is_stopping = True
        if self._work:
            self._work.cancel()
            await asyncio.wait([self._work])

    def _show(self, heading: str, about: str, *parts: QWidget, back: str, go: str = "") -> None:
        self._heading.setText(heading)
        self._about.setText(about)
        self._about.setVisible(bool(about))
        for part in sorted(self._parts, key=lambda part: part in parts):
            part.setVisible(part in parts)
        for target, words in ((self._back, back), (self._next, go)):
            set_caption(target, words)
            target.setVisible(bool(words))
        self._folder.setVisible(self._upload in parts)
        self._fit()
        # A held Enter or Space must not run on through "Export anyway" or "Stop".
        is_safe = go in ("Export", "Done")
        self._next.setDefault(is_safe)
        (self._next if is_safe else self).setFocus()

    def _fit(self) -> None:
        """Fit the present page and centre again, so a tall page stays inside a small window."""
        for layout in self.findChildren(QLayout):
            layout.invalidate()
        if own := self.layout():
            own.activate()
        if self.isVisible():
            middle = self._window.mapToGlobal(self._window.rect().center())
            self.move(self.pos() + middle - self.frameGeometry().center())

    def _show_form(self) -> None:
        about = "The game is built afresh, played as itch.io would show it, and saved as a zip."
        parts = (self._version, self._place)
        self._show("Export for itch.io", about, *parts, back="Cancel", go="Export")

    def _show_progress(self, step: str, line: str = "") -> None:
        if not self._is_stopping:
            if self._bar.isHidden():
                self._show("Exporting", step, self._bar, self._line, back="Stop")
            self._about.setText(f"{step}…")
            self._line.setText(line)

    def _result_parts(self, text: str, prepared: Prepared | None = None) -> list[QWidget]:
        self._main.setPlainText(text)
        self._notes.setPlainText(notes(prepared) if prepared else "")
        cover = _small_cover(prepared.cover) if prepared and prepared.cover else QPixmap()
        self._cover.setPixmap(cover)
        self._cover.setVisible(not cover.isNull())
        is_brief = cover.isNull() and "\n" not in text
        self._main.setFixedHeight(_BRIEF_HEIGHT if is_brief else _COVER_SIZE[1])
        return [self._result, *([self._notes_box] if self._notes.toPlainText() else [])]

    def _show_folder(self) -> None:
        self._operations.attempt(lambda: show_folder(self._place.out.parent))

    def _on_next(self) -> None:
        if self._upload.isVisible():
            self.accept()
        elif self._work and not self._work.done():
            self._go_on.set()
        else:
            self._is_stopping = False
            self._show_progress("Getting ready")
            self._work = self._operations.start(self._export())

    def _on_back(self) -> None:
        if self._version.isVisible():
            self.reject()
        else:
            self._operations.start(self._back_to_form(), self)

    async def _back_to_form(self) -> None:
        self._show_progress("Stopping")
        await self.stop()
        self._show_form()

    async def _export(self) -> None:
        try:
            async with prepare(
                self._workspace,
                self._place.out,
                checkpoint_id=self._version.checkpoint_id,
                ask_to_install=self._ask_to_install,
                on_progress=self._show_progress,
            ) as prepared:
                if prepared.warnings:
                    await self._warn(prepared)
                written = await self._write(prepared)
                self._upload.setText(" ".join(advice(prepared)))
                parts = self._result_parts(_saved(prepared, written), prepared)
        except (StudioError, SandboxError) as error:
            self._show_failure(error)
        except Exception:
            self._show_form()
            raise
        else:
            about = (
                "It did not pass every check." if prepared.warnings else "It passed every check."
            )
            self._show("Your game is ready", about, *parts, self._upload, back="", go="Done")

    def _show_failure(self, error: StudioError | SandboxError) -> None:
        if not self._is_stopping:
            message, next_step = str(error), ""
            if isinstance(error, StudioError):
                message, next_step = error.message.strip(), error.next_step
            parts = self._result_parts(message)
            self._show("The game was not exported", next_step, *parts, back="Back")

    async def _ask_to_install(self, plan: InstallPlan) -> Sequence[str]:
        about = (
            "This version needs packages that are not on this computer. They go into a temporary "
            "copy, and your game does not change."
        )
        sites = "\n".join(f"- {host}" for host in plan.other_hosts)
        text = f"Besides the usual download site, the game asks for these sites:\n{sites}"
        parts = self._result_parts(text) if sites else []
        self._show("Download packages?", about, *parts, back="Back", go="Download")
        await self._wait_for_next_click()
        return plan.other_hosts

    async def _warn(self, prepared: Prepared) -> None:
        text = "\n\n".join(warning.message for warning in prepared.warnings)
        about = "Nothing is saved yet. You can ask the agent to fix this first."
        parts = self._result_parts(text, prepared)
        self._show("It may not work on itch.io", about, *parts, back="Back", go="Export anyway")
        await self._wait_for_next_click()

    async def _write(self, prepared: Prepared) -> Written:
        while True:
            self._show_progress("Saving")
            try:
                return await write(prepared, self._place.out, pictures=self._version.with_pictures)
            except StudioError as error:
                parts = [*self._result_parts(error.message), self._place]
                self._show("It was not saved", error.next_step, *parts, back="Back", go="Try again")
            await self._wait_for_next_click()

    async def _wait_for_next_click(self) -> None:
        self._go_on.clear()
        await self._go_on.wait()


class _TextBox(QPlainTextEdit):
    """Plain text that can be copied, and scrolls if there is much of it."""

    def __init__(self, name: str, height: int) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFixedHeight(height)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def _saved(prepared: Prepared, written: Written) -> str:
    lines = [f"{written.path.name} ({contents(prepared, written)})"]
    if written.cover:
        count = len(written.screenshots)
        lines.append(f"A cover and {count} screenshot{'' if count == 1 else 's'}")
    return "\n".join([*lines, "", f"Saved in {written.path.parent}"])


def _small_cover(path: Path) -> QPixmap:
    image = QImageReader(str(path), b"png").read()
    if image.isNull():
        return QPixmap()
    width, height = (2 * side for side in _COVER_SIZE)
    modes = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    pixmap = QPixmap.fromImage(image.scaled(width, height, *modes))
    pixmap.setDevicePixelRatio(2)
    return pixmap
