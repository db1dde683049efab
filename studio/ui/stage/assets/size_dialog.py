"""Asks what to do about a replacement whose size differs from the picture's that it replaces."""

from PySide6.QtWidgets import QWidget

from studio.pictures.sheets import Size
from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.sheet import Sheet


class SizeDialog(Sheet):
    def __init__(self, window: QWidget, old: Size, new: Size) -> None:
        super().__init__(window, "Another size")
        self._keeps_size = False
        fit = button("Fit it", self.accept, "primary")
        fit.setDefault(True)
        sizes = f"The new picture is {new.w}×{new.h} pixels, and the game’s is {old.w}×{old.h}."
        advice = (
            "Fitted to the old size, it takes exactly the old one’s place. At its own size it "
            "keeps all its detail, but the game may draw it larger or smaller."
        )
        self.fill(
            label("Fit it to the old size?", "heading"),
            label(sizes, wrap=True),
            label(advice, "muted", wrap=True),
            8,
            row(STRETCH, button("Cancel", self.reject), button("Keep its size", self._keep), fit),
        )

    async def choose(self) -> bool | None:
        """Ask, and return whether the new size stays, or None to replace nothing."""
        return self._keeps_size if await self.ask() else None

    def _keep(self) -> None:
        self._keeps_size = True
        self.accept()
