"""Asks how long the agent may keep improving the game by itself."""

from PySide6.QtWidgets import QSpinBox, QWidget

from studio.chat.limits import MAX_ROUNDS
from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.sheet import Sheet

_ABOUT = (
    "The agent plays the game, has it reviewed and mends what the review names, round after round. "
    "Each round is saved, so you can go back. A paid model charges for every round."
)


class ImproveDialog(Sheet):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window, "Keep improving")
        self._rounds = QSpinBox(minimum=1, maximum=MAX_ROUNDS, value=3)
        self._tokens = QSpinBox(minimum=0, maximum=100_000_000, singleStep=100_000)
        self._tokens.setSpecialValueText("No limit")
        self._tokens.setGroupSeparatorShown(True)
        fields = []
        for name, field in (("Rounds", self._rounds), ("Stop after tokens", self._tokens)):
            field.setAccessibleName(name)
            field.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
            field.setFixedWidth(160)
            fields.append(row(label(name), STRETCH, field))
        go = button("Start", self.accept, "primary")
        go.setDefault(True)
        self.fill(
            *(label("Keep improving", "heading"), label(_ABOUT, "muted", wrap=True), 6),
            *fields,
            8,
            row(STRETCH, button("Cancel", self.reject), go),
        )

    @property
    def limits(self) -> tuple[int, int | None]:
        """The most rounds, and the most tokens if the creator has set a limit."""
        return self._rounds.value(), self._tokens.value() or None
