"""Asks what to do about new assets whose names are taken."""

from PySide6.QtWidgets import QWidget

from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.sheet import Sheet
from studio.workspace.assets.import_summary import listed


class ReplaceDialog(Sheet):
    def __init__(self, window: QWidget, taken: list[str]) -> None:
        super().__init__(window, "Replace")
        self._taken, self._replaced = taken, list[str]()
        what = f"{len(taken):,} files" if taken[1:] else "this file"
        keep = button("Keep both", self.accept)
        keep.setDefault(True)
        advice = "You can undo a replacement. If you keep both, the new name gets a number."
        self.fill(
            label(f"Replace {what}?", "heading"),
            label(f"The game already has {listed(taken)}.", wrap=True),
            label(advice, "muted", wrap=True),
            8,
            row(
                *(STRETCH, button("Cancel", self.reject), keep),
                button("Replace", self._replace, "primary"),
            ),
        )

    async def choose(self) -> list[str] | None:
        """Ask, and return the paths to replace, or None to add nothing."""
        return self._replaced if await self.ask() else None

    def _replace(self) -> None:
        self._replaced = self._taken
        self.accept()
