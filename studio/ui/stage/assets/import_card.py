"""The card above the assets: how a change is getting on, and then what came of it."""

from PySide6.QtWidgets import QFrame

from studio.ui.stage.assets.controller import AssetController
from studio.ui.widgets.basic import (
    busy_bar,
    button,
    column,
    icon_button,
    label,
    restyle,
    row,
    set_tip,
)

_WARNINGS_SHOWN = 4


class ImportCard(QFrame):
    def __init__(self, controller: AssetController) -> None:
        super().__init__()
        self._controller = controller
        self.setProperty("kind", "card")
        self._text, self._warnings = label(wrap=True), label(kind="small", wrap=True)
        self._warnings.setProperty("tone", "warning")
        self._bar = busy_bar()
        self._undo, self._stop = button("Undo", controller.undo), button("Cancel", controller.stop)
        self._finish = button("Finish adding", controller.finish_adding)
        self._close = icon_button("Dismiss", lambda: controller.report(None), "x")
        for words in (self._text, self._warnings):
            words.setMinimumWidth(1)  # A long name must not widen the window.
        first = row(self._text, self._finish, self._undo, self._stop, self._close)
        first.setStretch(0, 1)
        self.setLayout(column(first, self._warnings, self._bar, gap=6, margins=(14, 10, 10, 10)))
        controller.reported.connect(self._show)
        self._show()

    def _show(self) -> None:
        progress = self._controller.progress
        outcome = None if progress else self._controller.outcome
        text, warnings = (outcome.text, list(outcome.warnings)) if outcome else (progress, [])
        set_tip(self._warnings, " ".join(warnings))
        if more := len(warnings[_WARNINGS_SHOWN:]):
            warnings[_WARNINGS_SHOWN:] = [f"And {more} more. Point here to read them."]
        self._text.setText(text)
        self._warnings.setText("\n".join(warnings))
        self._text.setVisible(bool(text))
        self._warnings.setVisible(bool(warnings))
        self._bar.setVisible(bool(progress))
        self._stop.setVisible(bool(progress))
        self._undo.setVisible(bool(outcome and outcome.checkpoint))
        self._finish.setVisible(bool(outcome and outcome.sources))
        self._close.setVisible(not progress)
        restyle(self, tone="warning" if warnings else "")
        if self.parentWidget() or not (text or warnings):
            self.setVisible(bool(text or warnings))
