"""The Levels tab: edits the game's levels.json, saves it, and plays a level."""

import asyncio
import contextlib

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from studio.base.records import events
from studio.ui.stage.files.session import ConflictCard, EditSession
from studio.ui.stage.levels.editor import LevelEditor
from studio.ui.stage.levels.verdict import VerdictCard
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, restyle, row
from studio.workspace.editing.open_file import OpenFile
from studio.workspace.editing.unsaved import UnsavedStore
from studio.workspace.levels.checking import changed_levels
from studio.workspace.levels.format import LevelSet, read_levels
from studio.workspace.levels.history import LevelHistory
from studio.workspace.tweaks.json_spans import UnreadableJson

_HOW = "Pick a tile, then click or drag on the map. The right button erases."
_ADDED = "The new level begins as a copy. Paint over it, or choose “Clear the map” under ⋯."


class LevelsTab(QWidget):
    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context, self._history = context, LevelHistory(self._on_history)
        store = UnsavedStore(context.game.id, "levels")
        self._file = OpenFile(context.workspace, context.levels_path, store, self._history)
        self._session = EditSession(context, self._file, self)
        self._is_released = False
        self._just_added = ""
        """The file's text as it was right after a level was last added."""

        self._save = button("Save", self.save)
        play = button("Play this level", lambda: self._start_saving(then_play=True), "primary")
        for each in (self._save, play):
            restyle(each, compact=True)
        self._editor = LevelEditor(self._history, context.operations, self._save, play)
        self._verdict = VerdictCard(context)
        heading, self._why = (
            label("The levels can’t be shown", "title"),
            label(kind="muted", wrap=True),
        )
        for words in (heading, self._why):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        fix = button("Fix this", lambda: context.pane.chat_actions.fix([self._why.text()]))
        choices = row(STRETCH, button("Open the file", self._open_text), fix, STRETCH)
        self._room = QStackedWidget()
        self._room.addWidget(self._editor)
        notice = column(STRETCH, heading, self._why, 6, choices, STRETCH, margins=(40, 0, 40, 0))
        self._room.addWidget(frame("card", notice))
        self._status = label(kind="small", wrap=True)
        self._status.setMinimumWidth(1)
        conflict = ConflictCard(context, self._session)
        layout = column(conflict, self._room, self._verdict, self._status)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._editor.setEnabled(False)

        self._session.changed.connect(self._show_state)
        self._session.saved.connect(self._check)
        self._editor.added.connect(self._note_added)
        self._verdict.progressed.connect(self._show_state)
        context.chat_event.connect(self._on_event)

    def save(self) -> None:
        self._start_saving(then_play=False)

    async def release(self) -> None:
        self._is_released = True
        await self._session.release()
        await self._verdict.release()

    def showEvent(self, event: QShowEvent) -> None:
        self._look()

    def event(self, event: QEvent) -> bool:
        """Take Undo and Redo ahead of the menus, where they are for text."""
        is_key = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if is_key and isinstance(event, QKeyEvent):
            keys, history = QKeySequence.StandardKey, self._history
            for key, act in ((keys.Undo, history.undo), (keys.Redo, history.redo)):
                if event.matches(key):
                    if event.type() == QEvent.Type.KeyPress:
                        act()
                    event.accept()
                    return True
        return super().event(event)

    def _start_saving(self, *, then_play: bool) -> None:
        async def save() -> None:
            history, session = self._history, self._session
            await asyncio.wait([session.save()])
            is_saved = not self._file.is_edited and not self._is_released
            if then_play and is_saved and history.found:
                self._context.scene_wanted.emit(history.found.levels[history.index].scene)

        if self._history.found:
            self._context.operations.start(save(), self)

    def _check(self) -> None:
        before, after = (
            _levels_in(e.text if e else "") for e in (self._file.replaced, self._file.base)
        )
        if after and not self._is_released:
            self._verdict.check(changed_levels(before, after))

    def _note_added(self) -> None:
        self._just_added = self._history.text()
        self._show_state()

    def _open_text(self) -> None:
        mistake = self._history.mistake
        self._context.file_wanted.emit(self._file.path, mistake.line if mistake else 0)

    def _on_event(self, event: object) -> None:
        if isinstance(event, events.Rewound | events.Playtested):  # The verdict is out of date.
            self._verdict.clear()
        if self.isVisible() and isinstance(event, events.ToolResult | events.TurnFinished):
            self._look()

    def _look(self) -> None:
        if self._file.base is None:  # The game may keep it in another folder now.
            self._file.path = self._context.levels_path or self._file.path
        if not self._is_released:
            self._session.refresh()

    def _on_history(self) -> None:
        self._editor.setEnabled(True)
        self._editor.follow()
        if self._session.is_edited or self._file.is_edited:
            self._session.note_edit()
        self._show_state()

    def _show_state(self) -> None:
        file, history = self._file, self._history
        why = f"{file.path}: {file.problem}" if file.problem and not file.base else ""
        if file.base and (mistake := history.mistake):
            why = f"{file.path}, line {mistake.line}: {mistake.what} The file was left as it is."
        self._why.setText(self._context.access.mask(why))
        self._room.setCurrentIndex(bool(why))
        if self._save.hasFocus() and not file.is_edited:
            self._editor.setFocus()
        self._save.setEnabled(file.is_edited and not file.has_conflict)
        failure = self._session.failure or file.warning
        lacking = history.found.lacking(history.index) if history.found else []
        unsaved = _ADDED if history.text() == self._just_added else "Not saved yet."
        words = [unsaved if file.is_edited else self._verdict.words]
        words += [f"This level still needs its {each.name}." for each in lacking[:3]]
        self._status.setText("" if why else failure or " ".join(words).strip() or _HOW)
        restyle(self._status, tone="bad" if failure else "warning" if lacking else "")


def _levels_in(text: str) -> LevelSet | None:
    with contextlib.suppress(UnreadableJson):
        return read_levels(text)
    return None
