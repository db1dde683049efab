"""Runs the self-test, and shows its report."""

import asyncio

from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.sandbox.host.cancellation import uninterrupted
from studio.self_test.report import STEPS, StepResult, as_text, has_passed
from studio.self_test.runner import run_self_test
from studio.ui.widgets.basic import (
    STRETCH,
    busy_bar,
    button,
    code_box,
    label,
    restyle,
    row,
    set_caption,
)
from studio.ui.widgets.desktop import copy_text
from studio.ui.widgets.sheet import Sheet

_ABOUT = (
    "The studio makes, plays, rewinds and exports a small throw-away game. That takes about a "
    "minute, costs nothing, and leaves your own games alone."
)
_FAILED = "Something did not work. Copy the report, and send it on: it holds no key or password."


async def show_self_test(window: QWidget) -> None:
    dialog = _SelfTestDialog(window)
    testing = asyncio.create_task(dialog.run())
    try:
        await dialog.ask()
    finally:
        dialog.is_open = False
        testing.cancel()
        await uninterrupted(asyncio.wait([testing]))


class _SelfTestDialog(Sheet):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window, "Self-test")
        self.is_open = True
        self._seen: dict[str, StepResult] = {}
        self._report, self._bar, self._outcome = code_box("Report"), busy_bar(), label(wrap=True)
        self._report.setFixedHeight(270)
        self._report.setLineWrapMode(self._report.LineWrapMode.WidgetWidth)
        self._bar.setMaximum(len(STEPS))
        self._copy = button(
            "Copy report", lambda: copy_text(self._report.toPlainText()), "", "copy"
        )
        self._close = button("Stop", self.accept)
        self.fill(
            *(label("Self-test", "heading"), label(_ABOUT, "muted", wrap=True)),
            *(self._report, self._bar, self._outcome, 8),
            row(self._copy, STRETCH, self._close),
        )
        for widget in (self._outcome, self._copy):
            widget.hide()

    async def run(self) -> None:
        try:
            results = await run_self_test(self._show_step)
        except StudioError as error:
            self._finish(str(error), is_well=False)
        else:
            self._finish(as_text(results), is_well=has_passed(results))

    def _show_step(self, result: StepResult) -> None:
        if self.is_open:
            self._seen[result.step] = result
            self._report.setPlainText("\n".join(map(str, self._seen.values())))
            self._bar.setValue(len(self._seen) - (result.status == "running"))

    def _finish(self, report: str, *, is_well: bool) -> None:
        self._report.setPlainText(report)
        self._outcome.setText("Everything works." if is_well else _FAILED)
        restyle(self._outcome, tone="good" if is_well else "bad")
        set_caption(self._close, "Done")
        restyle(self._close, kind="primary")
        self._bar.hide()
        self._outcome.show()
        self._copy.show()
