"""Tells the creator that a damaged database has been kept aside, whichever process met it."""

import asyncio
import contextlib
from collections.abc import Callable

from PySide6.QtCore import QFileSystemWatcher
from PySide6.QtWidgets import QWidget

from studio.base.sqlite.damaged_files import damaged_folder, take_notices
from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.sheet import Sheet

_TITLE = "The studio has mended its data"


class DamageNotifier(QFileSystemWatcher):
    def __init__(
        self, window: QWidget, operations: Operations, refresh: Callable[[], None]
    ) -> None:
        super().__init__(window)
        self._window, self._operations, self._refresh = window, operations, refresh
        self._dialog_task: asyncio.Task[object] | None = None
        with contextlib.suppress(OSError):
            self.addPath(str(damaged_folder()))
        self.directoryChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        is_free = self._dialog_task is None or self._dialog_task.done()
        if is_free and self._window.isVisible() and (notices := take_notices()):
            self._dialog_task = self._operations.start(self._show(notices))

    async def _show(self, notices: list[str]) -> None:
        while notices:
            self._refresh()
            sheet = Sheet(self._window, _TITLE)
            words = label("\n\n".join(notices), "muted", wrap=True)
            words.setMaximumWidth(504)
            answer = row(STRETCH, button("Carry on", sheet.accept, "primary"))
            sheet.fill(label(_TITLE, "heading"), words, 8, answer)
            await sheet.ask()
            notices = take_notices()
