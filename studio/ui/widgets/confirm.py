"""Asks before something that cannot be undone."""

import asyncio

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.sheet import Sheet
from studio.ui.widgets.text_block import TextBlock


async def confirm(over: QWidget, question: str, about: str, verb: str) -> bool:
    """Ask a question, and return whether the creator chose `verb`. Cancel has the focus."""
    sheet = Sheet(over, question)
    cancel = button("Cancel", sheet.reject)
    sheet.fill(
        *(label(question, "heading"), TextBlock("About", about, "muted"), 8),
        row(STRETCH, cancel, button(verb, sheet.accept, "primary")),
    )
    cancel.setFocus()
    return await sheet.ask()


async def confirm_putting_back(over: QWidget) -> bool:
    """Ask before a file leaves the quarantine."""
    about = "Other programs on your computer may then run it by themselves, with no protection."
    return await confirm(over, "Put this file back in the game?", about, "I trust it")


async def confirm_opening(over: QWidget, address: str) -> bool:
    """Ask before a link of the agent's is opened, as its address can carry data out."""
    about = f"The agent wrote this link. The site learns all that is in it.\n\n{address}"
    return await confirm(over, "Open this page in your browser?", about, "Open it")


async def confirm_replacing_key(over: QWidget, stored: str | None, typed: str) -> bool:
    """Ask before a key takes the place of another, which a service seldom shows again."""
    about = "The studio forgets its earlier key for this service, for both models and pictures."
    return stored in (None, typed) or await confirm(over, "Replace your key?", about, "Replace it")


class WritingSheet(Sheet):
    """A dialog that asks before it is canceled, if something was written in a box of text."""

    _asking: "asyncio.Task[None] | None" = None

    async def ask(self) -> bool:
        try:
            return await super().ask()
        finally:
            if self._asking:
                self._asking.cancel()

    async def may_discard(self) -> bool:
        """Ask if there is any writing, and return whether it may go."""
        about = "What you have written here is not saved."
        if self._written() and not await confirm(self, "Discard your text?", about, "Discard it"):
            return False
        self.mark_saved()
        return True

    def mark_saved(self) -> None:
        for box in self._written():
            box.document().setModified(False)

    def reject(self) -> None:
        async def ask_first() -> None:
            if await self.may_discard():
                self.reject()

        if not self._written():
            super().reject()
        elif self._asking is None or self._asking.done():
            self._asking = asyncio.ensure_future(ask_first())

    def _written(self) -> list[QPlainTextEdit]:
        boxes = self.findChildren(QPlainTextEdit)
        return [each for each in boxes if each.document().isModified() and not each.isReadOnly()]
