"""Parts of the window that need no studio behind them."""

import asyncio
from types import SimpleNamespace

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from studio.base.records import events
from studio.ui.chat.chat_view import ChatView
from studio.ui.chat.steps import StepList, StepRow
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.sheet import Sheet
from tests.support.waiting import until


def test_a_step_gets_its_result_even_if_a_notice_comes_in_between(qtbot, tmp_path):
    view = ChatView(lambda _: False, SimpleNamespace(folder=tmp_path))
    qtbot.addWidget(view)
    for event in (
        events.ToolCall("a", "run_command", '{"command": "false"}'),
        events.Notice("Five steps of this turn have failed."),
        events.ToolResult("a", "run_command", "error", "Exit 1"),
        events.ToolCall("b", "run_command", '{"command": "true"}'),
        events.ToolResult("b", "run_command", "ok", "Exit 0"),
    ):
        view.add(event)
    runs = [each.findChildren(StepRow) for each in view.findChildren(StepList)]
    assert [[step.result and step.result.id for step in run] for run in runs] == [["a"], ["b"]]


async def test_a_question_starts_on_cancel_so_that_a_stray_key_loses_nothing(qtbot):
    qtbot.addWidget(window := QWidget())
    window.show()
    asked = asyncio.create_task(confirm(window, "Clear it?", "For good.", "Clear it"))
    await until(lambda: QApplication.focusWidget() and window.findChild(Sheet))
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Space)
    assert await asked is False
