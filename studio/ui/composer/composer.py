"""The message box, with its attachments and its buttons."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QDropEvent, QImage, QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QSizePolicy, QWidget
from shiboken6 import isValid

from studio.base.records.conversation import File, Picture
from studio.core import Studio
from studio.ui.composer.attachment_chips import AttachmentChips
from studio.ui.composer.attachment_keeper import AttachmentKeeper
from studio.ui.composer.attachments import (
    PointedPicture,
    Source,
    attachments_of,
    can_attach,
    file_of,
    read_attachments,
    sources_in,
)
from studio.ui.composer.model_button import ModelButton
from studio.ui.composer.slash_list import SlashList
from studio.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    frame,
    icon_button,
    restyle,
    row,
    set_tip,
)
from studio.ui.widgets.file_dialogs import choose_files
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.theme import set_icon
from studio.workspace.selection_text import Selection, without_places

_LINES = (2, 8)  # It grows from the first to the second, and then scrolls.
_COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
_DRAFT_MS = 300
_UPDATE_SECONDS = 10


def _is_named(item: object, name: str) -> bool:
    return isinstance(item, File) and item.name == name


class _Editor(QPlainTextEdit):
    offered = Signal(object)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return can_attach(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if can_attach(source):
            self.offered.emit(sources_in(source))
        else:
            super().insertFromMimeData(source)


class _Drops(QObject):
    """An event filter that takes dropped files and pictures."""

    offered = Signal(object)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or not can_attach(event.mimeData()):
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the source deletes its file.
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self.offered.emit(sources_in(event.mimeData()))
        return True


class Composer(QFrame):
    """The message box. Its draft is stored under `place` until `clear`, and survives a restart."""

    submitted = Signal()
    queued = Signal()
    stop_wanted = Signal()

    def __init__(
        self, studio: Studio, operations: Operations, place: str, *, hint: str, verb: str
    ) -> None:
        super().__init__()
        self._studio, self._operations, self._place, self._hint = studio, operations, place, hint
        self._busy = False
        self._keeper = AttachmentKeeper(operations)
        self._reading = asyncio.Lock()
        self.setProperty("kind", "composer")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        self._editor = _Editor(placeholderText=hint, tabChangesFocus=True)
        self._editor.setAccessibleName("Message")
        self._editor.installEventFilter(self)
        self._editor.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.setFocusProxy(self._editor)
        self._editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._attachments, self.commands = AttachmentChips(), SlashList()
        self.model = ModelButton(lambda: studio.saved_models(or_none=True))
        self.chips = row(self.model, gap=6)
        self._chips = frame("", self.chips)
        self._send = button(verb, self.submitted.emit, "primary")
        self._queue = button("Queue", self.queued.emit)
        set_tip(self._queue, "Send it once the agent has finished (Alt+Enter)")
        self._stop = button("Stop", self.stop_wanted.emit)
        set_icon(self._stop, "stop-fill", "text")
        attach = icon_button("Attach pictures or files", self._choose, "plus", "chip")
        attach.setFixedWidth(30)
        actions = row(attach, self._chips, STRETCH, self._queue, self._send, self._stop, gap=6)
        parts = (self.commands, self._attachments, self._editor, actions)
        self.setLayout(column(*parts, gap=4, margins=(12, 8, 12, 12)))

        self._draft_timer = QTimer(self, singleShot=True, interval=_DRAFT_MS)
        self._draft_timer.timeout.connect(self._keep_text)
        self._show_draft()
        self._editor.textChanged.connect(self._on_change)
        self._editor.offered.connect(self._attach)
        self._drops = _Drops(self)
        self._drops.offered.connect(self._attach)
        self.take_drops_on(self._editor.viewport())
        self._attachments.changed.connect(self._on_attachments)
        self.commands.chosen.connect(self.set_text)
        self._update()

    @property
    def text(self) -> str:
        return self._editor.toPlainText().strip()

    @property
    def pictures(self) -> list[Picture]:
        held = (item for item in self._attachments.items if isinstance(item, Picture))
        return [Picture(item.media_type, item.data) for item in held]

    @property
    def message(self) -> str:
        """The text to send: what is typed, then the place of each part that was pointed at."""
        held = enumerate((item for item in self._attachments.items if isinstance(item, Picture)), 1)
        places = [
            item.place.in_words(number) for number, item in held if isinstance(item, PointedPicture)
        ]
        return "\n\n".join([self.text, *places]).strip()

    @property
    def files(self) -> list[File]:
        return [file for file in map(file_of, self._attachments.items) if file]

    def set_text(self, text: str) -> None:
        """Replace what is typed, as one step that Undo takes back."""
        cursor = self._editor.textCursor()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)
        self._editor.setTextCursor(cursor)

    def point_at(self, picture: QImage, place: Selection) -> None:
        self._attach([(picture, place)])
        self.setFocus()

    def attach_file(self, file: File) -> None:
        self._attachments.set_items([*self._attachments.items, file])
        self.setFocus()

    def update_file(self, file: File) -> None:
        """Put a file in the place of the attached one of its name."""
        self._attachments.set_items(
            [file if _is_named(item, file.name) else item for item in self._attachments.items]
        )

    @contextlib.contextmanager
    def updating(self, name: str, on_removed: Callable[[], object]) -> Iterator[None]:
        """Show that an attached file is being worked on, for the length of the block."""

        def follow() -> None:
            if not any(_is_named(item, name) for item in self._attachments.items):
                on_removed()

        self._attachments.set_updating(name, True)
        self._attachments.changed.connect(follow)
        try:
            yield
        finally:
            if isValid(self):
                self._attachments.changed.disconnect(follow)
                self._attachments.set_updating(name, False)

    async def files_updated(self) -> None:
        """Wait a little for the files that are being worked on."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._attachments.is_up_to_date.wait(), _UPDATE_SECONDS)

    def take_back(self, text: str, pictures: Sequence[Picture], files: Sequence[File]) -> None:
        """Put a message back in the box, ahead of whatever is there."""
        self.set_text(f"{without_places(text)}\n{self.text}".strip())
        attached = attachments_of(text, pictures, files)
        self._attachments.set_items([*attached, *self._attachments.items])
        self.setFocus()

    def take_typing(self, event: QKeyEvent) -> bool:
        """Take over a key that types something and that found no use. Say whether it was one."""
        is_command = event.modifiers() & _COMMAND_KEYS
        if is_command or not event.text().strip() or not event.text().isprintable():
            return False
        self.setFocus()
        self._editor.insertPlainText(event.text())
        return True

    def move_to(self, place: str) -> None:
        """Put the present draft aside, and show the one that was left at `place`."""
        if place != self._place:
            self._keep_text()
            self._place = place
            self._show_draft()
            self._update()

    def clear(self) -> None:
        self._editor.clear()
        self._attachments.set_items([])
        self._keep_text()

    def keep_draft(self) -> None:
        """Store the draft now, with its attachments."""
        self._keep_text()
        self._keeper.wait()

    def set_busy(self, busy: bool, hint: str = "") -> None:
        self._busy = busy
        self._editor.setPlaceholderText(hint or self._hint)
        self._editor.viewport().update()  # Qt would leave the old hint on show.
        set_tip(self._send, "The agent reads it at its next step (Enter)" if busy else "Enter")
        self._update()

    def take_drops_on(self, area: QWidget) -> None:
        """Attach the files and pictures that are dropped on `area`."""
        area.setAcceptDrops(True)
        area.installEventFilter(self._drops)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            restyle(self, active=event.type() == QEvent.Type.FocusIn)
        elif event.type() in (QEvent.Type.Show, QEvent.Type.FontChange):
            self._fit()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if self.commands.takes(event.key()):
                return True
            is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                later = self._busy and event.modifiers() & Qt.KeyboardModifier.AltModifier
                (self._queue if later else self._send).click()
                return True
        return super().eventFilter(watched, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._attachments.arrange()

    def _show_draft(self) -> None:
        self._editor.setPlainText(self._studio.store.draft(self._place))
        self._editor.moveCursor(QTextCursor.MoveOperation.End)
        self._attachments.show_stored(self._keeper.load(self._place))

    def _keep_text(self) -> None:
        self._draft_timer.stop()
        self._operations.attempt(lambda: self._studio.store.keep_draft(self._place, self.text))

    def _on_attachments(self) -> None:
        self._keeper.keep(self._place, self._attachments.items)
        self._update()

    def _on_change(self) -> None:
        self._draft_timer.start()
        self._update()
        self._operations.attempt(lambda: self.commands.offer_for(self._editor.toPlainText()))

    def _update(self) -> None:
        filled = bool(self.text or self._attachments.items)
        for sends in (self._send, self._queue):
            sends.setEnabled(filled and not self._reading.locked())
        self._chips.setHidden(self._busy and filled)
        self._queue.setVisible(self._busy and filled)
        self._send.setVisible(filled or not self._busy)
        self._stop.setVisible(self._busy)

    def _fit(self) -> None:
        lines = min(max(int(self._editor.document().size().height()), _LINES[0]), _LINES[1])
        self._editor.setFixedHeight(lines * self._editor.fontMetrics().lineSpacing() + 14)

    def _choose(self) -> None:
        async def choose() -> None:
            self._attach(await choose_files(self, "Attach pictures or files"))

        self._operations.start(choose(), self)

    def _attach(self, sources: Sequence[Source]) -> None:
        async def read() -> None:
            try:
                async with self._reading:
                    self._update()
                    more = await asyncio.to_thread(
                        read_attachments, sources, self._attachments.items
                    )
                    self._attachments.set_items([*self._attachments.items, *more])
            finally:
                if isValid(self):
                    self._update()

        self._operations.start(read(), self)
