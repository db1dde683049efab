"""One file, or a zip for itch.io: choose, wait, read what the checks found, and save."""

from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QImageReader, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from studio.base.errors import StudioError
from studio.games.checkpoints import Checkpoint
from studio.runtimes.export_result import Prepared, WrittenExport
from studio.ui.share.export_form import PlaceChoice, SystemChoice, VersionChoice
from studio.ui.share.steps import BRIEF, TALL, TEXT_WIDTH, Answer, StepSheet, TextBox, inset
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import label
from studio.ui.widgets.desktop import show_folder
from studio.workspace.export.preparation import prepare
from studio.workspace.export.summary import advice, contents, notes
from studio.workspace.export.writer import would_replace, write

_COVER_SIZE = (189, TALL)
# The form's heading and sentence, and the heading of a failed check.
_ZIP = (
    "Export for itch.io",
    "The game is packed up, played as itch.io would show it, and saved as a zip.",
    "It may not work on itch.io",
)
_ONE_FILE = (
    "Export as one file",
    "The game is packed up, tested, and saved as one page that plays by double click.",
    "It may not work as one file",
)
_PROGRAM = (
    "Export as a program",
    "The game is packed up, tested, and saved as a zip with a program in it.",
    "The program may not work",
)
_WORDS = {"zip": _ZIP, "file": _ONE_FILE, "program": _PROGRAM}


class ExportSheet(StepSheet):
    working, failed = "Exporting", "The game was not exported"

    def __init__(
        self,
        window: QWidget,
        context: StageContext,
        history: list[Checkpoint],
        checkpoint_id: str | None,
        way: Literal["file", "zip", "program"],
    ) -> None:
        super().__init__(window, "Export", context.operations)
        self._workspace, self._readiness = context.workspace, context.readiness
        self._title, self._purpose, self._doubt = _WORDS[way]
        self._system = SystemChoice() if way == "program" else None
        self._version = VersionChoice(history, offers_pictures=way == "zip")
        if checkpoint_id:
            self._version.choose(checkpoint_id)
        self._place = PlaceChoice(self._workspace.game, ".html" if way == "file" else ".zip")
        self._cover = QLabel()
        self._cover.setAccessibleName("Cover")
        self._cover.setFixedSize(*_COVER_SIZE)
        self._main, self._notes = (
            TextBox("Result", TALL),
            TextBox("What was left out or changed", 80),
        )
        self._result, self._notes_box = inset(self._cover, self._main), inset(self._notes)
        self._advice = label(wrap=True)
        self._advice.setFixedWidth(TEXT_WIDTH)
        self._form = [each for each in (self._system, self._version) if each]
        self.arrange(*self._form, self._result, self._place, self._notes_box, self._advice)

    def show_form(self) -> None:
        back, go = Answer("Back", self.reject), Answer("Export", lambda: self.begin(self._export))
        parts = (*self._form, self._place)
        self.show_page(self._title, self._purpose, *parts, back=back, go=go, takes_enter=True)

    async def _export(self) -> None:
        need = self._workspace.runtime.needs.to_export
        try:
            await self._build_and_save()
        except StudioError as error:
            if not (need and error.code == f"{need}_missing"):
                raise
            if not await self._readiness.find_and_fix(need):
                raise
            await self._build_and_save()

    async def _build_and_save(self) -> None:
        async with prepare(
            self._workspace,
            self._place.out,
            checkpoint_id=self._version.checkpoint_id,
            target=self._system.target if self._system else "web",
            ask_to_install=self.ask_to_install,
            on_progress=self.show_progress,
        ) as prepared:
            if prepared.warnings:
                text = "\n\n".join(warning.message for warning in prepared.warnings)
                about = "Nothing is saved yet. You can ask the agent to fix this first."
                parts = self._result_parts(text, prepared)
                await self.wait_for("Export anyway", self._doubt, about, *parts)
            written = await self._write(prepared)
            self._advice.setText(" ".join(advice(prepared)))
            parts = self._result_parts(_saved(prepared, written), prepared)
        self.show_page(
            "Your game is ready",
            "It did not pass every check." if prepared.warnings else "It passed every check.",
            *parts,
            self._advice,
            aside=Answer("Show folder", lambda: show_folder(written.path.parent)),
            go=Answer("Done", self.accept),
            takes_enter=True,
        )

    async def _write(self, prepared: Prepared) -> WrittenExport:
        pictures, agreed = self._version.with_pictures, None
        while True:
            out = self._place.out
            if out != agreed and (taken := would_replace(prepared, out, pictures=pictures)):
                about = "They cannot be brought back. To keep them, give another name."
                parts = (self.message("\n".join(each.name for each in taken)), self._place)
                await self.wait_for("Save", "Replace these files?", about, *parts)
                agreed = out
                continue
            self.show_progress("Saving")
            try:
                return await write(prepared, out, pictures=pictures)
            except StudioError as error:
                parts = (self.message(error.message), self._place)
                await self.wait_for("Try again", "It was not saved", error.next_step, *parts)

    def _result_parts(self, text: str, prepared: Prepared) -> list[QWidget]:
        self._main.setPlainText(text)
        self._notes.setPlainText(notes(prepared))
        cover = _small_cover(prepared.cover) if prepared.cover else QPixmap()
        self._cover.setPixmap(cover)
        self._cover.setVisible(not cover.isNull())
        self._main.setFixedHeight(BRIEF if cover.isNull() and "\n" not in text else TALL)
        return [self._result, *([self._notes_box] if self._notes.toPlainText() else [])]


def _saved(prepared: Prepared, written: WrittenExport) -> str:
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
