"""One open file: its name, its editor, and what became of the last save."""

import asyncio
import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from studio.ui.stage.commands import command, menu_button
from studio.ui.stage.files.editor import CodeEditor
from studio.ui.stage.files.find_bar import FindBar, LineBar
from studio.ui.stage.files.highlighter import Highlighter
from studio.ui.stage.files.session import ConflictCard, EditSession
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    column,
    frame,
    icon_button,
    label,
    restyle,
    row,
    set_tip,
)
from studio.workspace.editing.open_file import OpenFile
from studio.workspace.editing.syntax import syntax_of
from studio.workspace.editing.unsaved import UnsavedStore

_MOST_QUOTED = 400  # Lines. The agent can read more for itself.
_UNFIT = "This file has characters that the editor would change, so it can only be read."


class FilePage(QWidget):
    def __init__(self, context: StageContext, path: str, store: UnsavedStore) -> None:
        super().__init__()
        self._context, self.path = context, path
        self.editor = editor = CodeEditor()
        self._file = OpenFile(context.workspace, path, store, self)
        self.session = EditSession(context, self._file, self)
        self.find_bar, self.line_bar = FindBar(editor), LineBar(editor)
        self._is_new = True
        self._was_saved = False
        self._selected_at_save: tuple[int, int] | None = None

        name = OneLine(path, "strong")
        set_tip(name, path)
        self._save = button("Save", self.session.save, "primary")
        restyle(self._save, compact=True)
        find = icon_button("Find and replace", self.find_bar.open, "magnifying-glass", "chip")
        restyle(find, round=True)
        entries = [
            command(self, "Undo", editor.undo),
            command(self, "Redo", editor.redo),
            command(self, "Go to line…", self.line_bar.open),
            command(self, "Add the selected lines to my message", self._quote),
            None,
            command(self, "Give up my changes", lambda: self.session.give_up(self.window())),
        ]
        more = menu_button("More for this file", "dots-three-bold", entries, below=True)
        self._tools = frame("", row(find, more, self._save, gap=4))
        self._why_not = label(kind="muted", wrap=True)
        heading = label("This file can’t be opened here", "title", wrap=True)
        for words in (heading, self._why_not):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._room = QStackedWidget()
        self._room.addWidget(editor)
        notice = column(STRETCH, heading, self._why_not, STRETCH, margins=(20, 0, 20, 0))
        self._room.addWidget(frame("card", notice))
        self._failure = label(kind="small", wrap=True)
        restyle(self._failure, tone="bad")
        self._failure.setMinimumWidth(1)
        self._status = OneLine(kind="small")
        self._status.setMinimumHeight(28)
        self._ask = button("Add to my message", self._quote, "chip")
        self._play = button("Play the new version", context.new_version_wanted.emit, "chip")
        restyle(self._play, tone="accent")
        self.top = row(name, self._tools, gap=6)
        self.top.setStretch(0, 1)
        above = (self.top, ConflictCard(context, self.session), self.find_bar, self.line_bar)
        below = row(self._status, STRETCH, self._ask, self._play, gap=4)
        layout = column(*above, self._room, self._failure, below, gap=6)
        layout.setStretch(len(above), 1)
        self.setLayout(layout)
        for each in (self.find_bar, self.line_bar, self._failure, self._ask, self._play):
            each.hide()
        self.setFocusProxy(editor)

        editor.edited.connect(self.session.note_edit)
        editor.cursorPositionChanged.connect(self._show_place)
        editor.selectionChanged.connect(self._show_place)
        self.session.changed.connect(self._show_state)
        self.session.saved.connect(self._on_saved)

    def text(self) -> str:
        base = self._file.base
        return base.text if base and self.editor.isReadOnly() else self.editor.text()

    def load(self, text: str) -> None:
        self.editor.load(text)
        self.editor.setReadOnly(self.editor.text() != text)
        self._was_saved = False

    def replace(self, text: str) -> None:
        self.editor.replace(text)
        self.editor.setReadOnly(self.editor.text() != text)

    async def open(self, line: int = 0) -> None:
        """Show the file as it is now, at a line if one is given."""
        await asyncio.wait([self.session.refresh()])
        if line:
            self.editor.go_to(line)
        if self._is_new and self._file.base:
            self._is_new = False
            if syntax := await asyncio.to_thread(syntax_of, self.path):
                Highlighter(self.editor, syntax)

    def _on_saved(self) -> None:
        self._was_saved, self._selected_at_save = True, self._selection()

    def _show_state(self) -> None:
        file, session = self._file, self.session
        self._room.setCurrentIndex(file.base is None)
        self._tools.setVisible(file.base is not None)
        self._why_not.setText(file.problem)
        if self._save.hasFocus() and not session.is_edited:
            self.editor.setFocus()
        self._save.setEnabled(session.is_edited and not file.has_conflict)
        self._failure.setText(
            _UNFIT if self.editor.isReadOnly() else session.failure or file.warning
        )
        self._failure.setVisible(bool(self._failure.text()))
        self._show_place()

    def _show_place(self) -> None:
        base, cursor = self._file.base, self.editor.textCursor()
        is_saved = self._was_saved and not self.session.is_edited
        parts = [
            "Not saved yet" if self.session.is_edited else "Saved" if is_saved else "",
            f"Line {cursor.blockNumber() + 1}",
            base.encoding.upper() if base and base.encoding != "utf-8" else "",
        ]
        self._status.setText(" · ".join(filter(None, parts)) if base else "")
        offers_play = is_saved and self._selection() in (None, self._selected_at_save)
        self._ask.setVisible(cursor.hasSelection() and not offers_play)  # Both do not fit.
        self._play.setVisible(offers_play)

    def _selection(self) -> tuple[int, int] | None:
        cursor = self.editor.textCursor()
        return (cursor.anchor(), cursor.position()) if cursor.hasSelection() else None

    def _quote(self) -> None:
        first, lines = self.editor.selected_lines()
        place = f"line {first}" if len(lines) == 1 else f"lines {first} to {first + len(lines) - 1}"
        quote = f"In {self.path}, {place}{' (not saved yet)' * self.session.is_edited}:\n"
        if len(lines) <= _MOST_QUOTED:
            text = self._context.access.mask("\n".join(lines))
            fence = "`" + max(["``", *re.findall("`+", text)], key=len)
            quote += f"{fence}\n{text}\n{fence}\n"
        composer = self._context.pane.composer
        composer.set_text(f"{composer.text}\n{quote}".lstrip())
        composer.setFocus()
