"""What is wrong with this machine, why it matters, and the button that mends it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.setup.fixing import apply_remedy, command_to_type, is_administrator
from studio.setup.problems import Problem, Progress, Remedy
from studio.setup.report import bug_report, without_secrets
from studio.setup.sandbox_check import forget_findings
from studio.ui.setup.sign_in_panel import SignInPanel
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    code_box,
    column,
    frame,
    label,
    restyle,
    row,
    set_caption,
)
from studio.ui.widgets.desktop import copy_text
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.sheet import Sheet
from studio.ui.widgets.text_block import TextBlock

Check = Callable[[], Awaitable[Problem | None]]

_STEPS = 1000
_LOG_LINES = 500
_BY_HAND = "This does the same in a terminal:"


class Workaround(NamedTuple):
    """A remedy that needs a choice in the window. The dialog ends if `take` returns True."""

    label: str
    take: Callable[[QWidget], Awaitable[bool]]


class SetupDialog(Sheet):
    """Shows a problem and its remedies, and accepts itself once `check` passes.

    If the check finds another problem, the dialog shows that one.
    """

    def __init__(
        self,
        window: QWidget,
        operations: Operations,
        problem: Problem,
        check: Check | None,
        workaround: Workaround | None = None,
    ) -> None:
        """Build the dialog.

        With no `check`, the creator asked for the remedy: it begins at once.
        """
        super().__init__(window, "One thing to set up")
        self._operations, self._check, self._workaround = operations, check, workaround
        self._task: asyncio.Task[object] | None = None
        self._can_stop = False
        self._sign_in = SignInPanel()
        self._title = label(kind="heading", wrap=True)
        self._why = label(kind="muted", wrap=True)
        self._command = TextBlock("Command", kind="command")
        copy = button("Copy", lambda: copy_text(self._command.toPlainText()), "quiet")
        command = frame("inset", row(self._command, copy, margins=(12, 8, 12, 8)))
        self._command_box = frame("", column(label(_BY_HAND, "small"), command, 6, gap=4))
        self._hint = label(kind="small", wrap=True)
        self._bar, self._doing = busy_bar(), OneLine(kind="small")
        self._stop = button("Stop", self._cancel, "quiet")
        doing = row(self._doing, self._stop)
        doing.setStretch(0, 1)
        self._progress = frame("", column(doing, self._bar, gap=4))
        self._outcome = label(wrap=True)
        self._outcome.setProperty("tone", "bad")
        self._log = code_box("Technical details")
        self._log.setMaximumHeight(110)
        self._log.setMaximumBlockCount(_LOG_LINES)
        report = button("Copy report", self._copy_report, "quiet", "copy")
        self._details = frame("", column(self._command_box, self._log, row(report, STRETCH), gap=2))
        self._again = button("Check again", lambda: self._begin(None))
        self._fix = button("", lambda: self._begin(self._remedy), "primary")
        self._other = button("Show another way", self._show_other, "quiet")
        self._workaround_button = button(
            workaround.label if workaround else "", self._take_workaround
        )
        details = button("Details", self._toggle_details, "quiet", "caret-right")
        self.fill(
            label("ONE THING TO SET UP", "eyebrow"),
            *(
                self._title,
                self._why,
                self._hint,
                row(self._workaround_button, self._other, STRETCH),
            ),
            *(self._sign_in, self._progress, self._outcome, self._details, 8),
            row(details, STRETCH, button("Later", self.reject), self._again, self._fix),
        )
        for widget in (self._progress, self._outcome, self._details):
            widget.hide()
        # It opens unasked, perhaps mid-sentence, and a space must not press one of its buttons.
        self._title.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._title.setFocus()
        self._show(problem)
        if check is None:
            self._again.hide()
            self._begin(self._remedy)

    def reject(self) -> None:
        self._cancel()
        super().reject()

    def _show(self, problem: Problem) -> None:
        self._problem = problem
        usable = [each for each in problem.remedies if each.command or each.action]
        self._usable, self._remedy = usable, next(iter(usable), None)
        self._title.setText(problem.title)
        self._why.setText(without_secrets(problem.detail))
        self._log.appendPlainText(without_secrets(f"{problem.code}\n{problem.evidence}".strip()))
        self._show_remedy()

    def _show_remedy(self) -> None:
        remedy = self._remedy
        self._command_box.setVisible(remedy is not None and self._check is not None)
        self._fix.setVisible(remedy is not None)
        hints = [each.label for each in self._problem.remedies if each not in self._usable]
        if remedy:
            self._command.setPlainText(command_to_type(self._problem, remedy))
            set_caption(self._fix, remedy.label)
            asks = remedy.administrator and not is_administrator()
            hints.insert(0, "Your computer will ask for your password." if asks else remedy.about)
        self._hint.setText(" ".join(filter(None, hints)))
        self._hint.setVisible(bool(self._hint.text()))
        self._other.setVisible(len(self._usable) > 1)
        self._workaround_button.setVisible(self._workaround is not None)
        restyle(self._workaround_button, kind="" if remedy else "primary")

    def _show_other(self) -> None:
        if self._remedy:
            self._remedy = self._usable[(self._usable.index(self._remedy) + 1) % len(self._usable)]
            self._show_remedy()

    def _take_workaround(self) -> None:
        async def take(way: Workaround) -> None:
            try:
                if await way.take(self):
                    self.accept()
            except StudioError as error:
                self._set_busy(False, str(error))

        if self._workaround:
            self._task = self._operations.start(take(self._workaround), self)

    def _begin(self, remedy: Remedy | None) -> None:
        self._can_stop = remedy is not None and remedy.action is not None
        self._set_busy(True)
        self._task = self._operations.start(self._work(remedy), self)

    async def _work(self, remedy: Remedy | None) -> None:
        try:
            if remedy:
                await apply_remedy(remedy, self._show_progress)
            self._show_progress(Progress("Checking…"))
            forget_findings()
            problem = await self._check() if self._check else None
        except StudioError as error:
            self._set_busy(False, without_secrets(str(error)))
            return
        except Exception:
            self._set_busy(False, "Something unexpected went wrong. Try again.")
            raise
        if problem is None:
            self.accept()
        else:
            self._set_busy(False, "It isn’t working yet." * (problem.code == self._problem.code))
            self._show(problem)

    def _cancel(self) -> None:
        """Stop the remedy.

        A system's package manager is never cut short; only the wait for it ends.
        """
        if self._task:
            self._task.cancel()
        self._set_busy(False)

    def _show_progress(self, progress: Progress) -> None:
        text = without_secrets(progress.text)
        self._doing.setText(text)
        self._sign_in.show_prompt(progress.sign_in)
        if progress.sign_in:
            self._command_box.hide()
        self._bar.setMaximum(0 if progress.done is None else _STEPS)
        if progress.done is None:
            self._log.appendPlainText(text)
        else:
            self._bar.setValue(round(progress.done * _STEPS))

    def _set_busy(self, busy: bool, outcome: str = "") -> None:
        self._progress.setVisible(busy)
        self._sign_in.show_prompt(None)
        self._show_remedy()
        self._stop.setVisible(self._can_stop)
        self._outcome.setText(outcome)
        self._outcome.setVisible(bool(outcome))
        for each in (self._fix, self._again, self._other, self._workaround_button):
            each.setEnabled(not busy)

    def _toggle_details(self) -> None:
        self._details.setVisible(self._details.isHidden())

    def _copy_report(self) -> None:
        copy_text(bug_report([self._problem], self._log.toPlainText()))
