"""What is wrong with this machine, why it matters, and the button that mends it."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QApplication, QWidget

from studio.base.errors import StudioError
from studio.sandbox import SetupProblem
from studio.setup.sandbox_check import apply_fix, command_to_type, is_administrator
from studio.ui.operations import Operations
from studio.ui.sheet import Sheet
from studio.ui.text_block import TextBlock
from studio.ui.widgets import STRETCH, busy_bar, button, code_box, frame, label, row, set_words

Check = Callable[[], Awaitable[SetupProblem | None]]


class SetupDialog(Sheet):
    """Accepts itself once `check` passes."""

    def __init__(
        self, window: QWidget, operations: Operations, problem: SetupProblem, check: Check
    ) -> None:
        super().__init__(window, "One thing to set up")
        self._check = check
        self._title = label(kind="heading", wrap=True)
        self._why = label(kind="muted", wrap=True)
        self._command = TextBlock("Command", kind="command")
        copy = button("Copy", self._copy, "quiet")
        self._command_box = frame("inset", row(self._command, copy, margins=(12, 8, 12, 8)))
        self._hint = label(kind="small", wrap=True)
        self._progress = busy_bar()
        self._outcome = label(wrap=True)
        self._outcome.setProperty("tone", "bad")
        self._details = code_box("Technical details")
        self._details.setMaximumHeight(140)
        self._again = button("Check again", lambda: operations.start(self._work(fix=False), self))
        self._fix = button("", lambda: operations.start(self._work(fix=True), self), "primary")
        details = button("Details", self._toggle_details, "quiet", "caret-right")
        self.fill(
            label("ONE THING TO SET UP", "eyebrow"),
            *(self._title, self._why, self._command_box, self._hint),
            *(self._progress, self._outcome, self._details, 8),
            row(details, STRETCH, button("Later", self.reject), self._again, self._fix),
        )
        for widget in (self._progress, self._outcome, self._details):
            widget.hide()
        self._show(problem)

    def _show(self, problem: SetupProblem) -> None:
        self._remedy = next((fix for fix in problem.fixes if fix.command), None)
        self._title.setText(problem.title)
        self._why.setText(problem.detail)
        self._details.appendPlainText(f"{problem.code}\n{problem.evidence}".strip())
        self._command_box.setVisible(self._remedy is not None)
        self._fix.setVisible(self._remedy is not None)
        hint = " ".join(fix.label for fix in problem.fixes if not fix.command)
        if self._remedy:
            self._command.setPlainText(command_to_type(self._remedy))
            set_words(self._fix, self._remedy.label)
            hint = "" if is_administrator() else "Your computer will ask for your password."
        self._hint.setText(hint)
        self._hint.setVisible(bool(hint))
        (self._fix if self._remedy else self._again).setFocus()

    async def _work(self, *, fix: bool) -> None:
        self._set_busy(True)
        try:
            if fix and self._remedy:
                await apply_fix(self._remedy, self._details.appendPlainText)
            problem = await self._check()
            if problem is None:
                self.accept()
                return
            self._set_busy(False, "It isn’t working yet.")
            self._show(problem)
        except StudioError as error:
            self._set_busy(False, str(error))

    def _set_busy(self, busy: bool, outcome: str = "") -> None:
        self._progress.setVisible(busy)
        self._outcome.setText(outcome)
        self._outcome.setVisible(bool(outcome))
        self._fix.setEnabled(not busy)
        self._again.setEnabled(not busy)

    def _toggle_details(self) -> None:
        self._details.setVisible(self._details.isHidden())

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._command.toPlainText())
