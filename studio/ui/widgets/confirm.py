"""Asks before something that cannot be undone."""

from PySide6.QtWidgets import QWidget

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
