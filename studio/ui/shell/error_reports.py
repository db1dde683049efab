"""Catches what nobody expected, wherever it is raised, and offers a report of it.

Invariant: a report tells where an error arose, and never its message or a variable's value.
Those can hold a key or the creator's words, in a shape that no filter would know.
"""

import asyncio
import contextlib
import errno
import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from studio.base.errors import StudioError
from studio.setup.report import bug_report, without_secrets
from studio.ui.widgets.basic import STRETCH, button, code_box, label, row, set_caption
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.sheet import Sheet

_MOST_KEPT, _MOST_FRAMES, _MOST_CAUSES = 10, 30, 4
_STORY_HINT = "What were you doing, and what went wrong? What you write here is copied too."
_QUIET_SECONDS = 120  # After the report is closed. One fault tends to bring others in its wake.


def describe(error: BaseException) -> str:
    """Describe an error and its causes by their types and stack frames, with no message."""
    lines: list[str] = []
    cause: BaseException | None = error
    for depth in range(_MOST_CAUSES):
        if cause is None:
            break
        lines.append(f"{'Caused by ' * bool(depth)}{type(cause).__name__}{_detail(cause)}")
        for frame, line in list(traceback.walk_tb(cause.__traceback__))[-_MOST_FRAMES:]:
            place = "/".join(PurePath(frame.f_code.co_filename).parts[-3:])
            lines.append(f"  {place}, line {line}, in {frame.f_code.co_name}")
        inner = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else None
        cause = inner or cause.__cause__ or cause.__context__
    return "\n".join(lines)


def _detail(error: BaseException) -> str:
    if isinstance(error, AttributeError | NameError | ImportError) and error.name:
        return f" ({error.name})"
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return f" ({errno.errorcode[error.errno]})"
    return ""


class _LogHandler(logging.Handler):
    """Passes on the exception of each error that is logged."""

    def __init__(self, caught: Callable[[BaseException | None], None]) -> None:
        super().__init__(logging.ERROR)
        self._caught = caught

    def emit(self, record: logging.LogRecord) -> None:
        self._caught(record.exc_info[1] if record.exc_info else None)


class ErrorReports:
    def __init__(
        self, window: QWidget, operations: Operations, save_state: Callable[[], None]
    ) -> None:
        """Set up with no errors. `save_state` saves the drafts and the layout."""
        self._window, self._operations, self._save_state = window, operations, save_state
        self._counts: dict[str, int] = {}
        self._dialog_task: asyncio.Task[object] | None = None
        self._quiet_until = 0.0

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        """Catch errors in slots, threads, tasks and the loop, and those that are only logged."""
        loop = asyncio.get_running_loop()

        def caught(error: BaseException | None) -> None:
            if isinstance(error, StudioError):
                loop.call_soon_threadsafe(self._operations.present, str(error))
            elif isinstance(error, Exception):
                loop.call_soon_threadsafe(self._record, describe(error))

        def in_loop(_: object, context: dict[str, Any]) -> None:
            # Asyncio also tells of each connection that its other end has dropped.
            if not isinstance(error := context.get("exception"), ConnectionError):
                caught(error)

        hooks, logger, logged = (
            (sys.excepthook, threading.excepthook),
            logging.getLogger("studio"),
            _LogHandler(caught),
        )
        sys.excepthook = lambda _kind, error, _trace: caught(error)
        threading.excepthook = lambda raised: caught(raised.exc_value)
        loop.set_exception_handler(in_loop)
        logger.addHandler(logged)
        try:
            yield
        finally:
            logger.removeHandler(logged)
            loop.set_exception_handler(None)
            sys.excepthook, threading.excepthook = hooks

    def show(self) -> None:
        if self._dialog_task is None or self._dialog_task.done():
            self._dialog_task = self._operations.start(self._show())

    def _record(self, fault: str) -> None:
        """Count an error. For a new one, save the drafts, print it, and offer the report."""
        if fault in self._counts:
            self._counts[fault] += 1
        elif len(self._counts) < _MOST_KEPT:
            self._counts[fault] = 1
            with contextlib.suppress(Exception):
                self._save_state()
            with contextlib.suppress(OSError):
                print(f"studio: unexpected {fault}", file=sys.stderr)
            if time.monotonic() >= self._quiet_until:
                self.show()

    def _report(self) -> str:
        faults = (f"{text}\n  ({n} times)" if n > 1 else text for text, n in self._counts.items())
        return bug_report([], "\n\n".join(faults) or "Nothing unexpected has happened.")

    async def _show(self) -> None:
        title = "Something unexpected went wrong" if self._counts else "Report a problem"
        try:
            await ReportSheet(self._window, title, self._report).ask()
        finally:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS * bool(self._counts)


class ReportSheet(Sheet):
    def __init__(self, window: QWidget, title: str, report: Callable[[], str]) -> None:
        super().__init__(window, title)
        self._report = report
        about = (
            "Your games, your chats and what you have typed are kept. This report helps the "
            "studio’s makers. It holds no key and nothing from your chats, and is sent nowhere: "
            "copy it, and pass it on."
        )
        self._box = code_box("Report", report())
        self._box.setFixedHeight(150)
        self._story = QPlainTextEdit(placeholderText=_STORY_HINT, tabChangesFocus=True)
        self._story.setAccessibleName("What happened")
        self._story.setProperty("kind", "field")
        self._story.setFixedHeight(90)
        self._copy = button("Copy the report", self._copy_it)
        self._story.textChanged.connect(lambda: set_caption(self._copy, "Copy the report"))
        answers = row(self._copy, STRETCH, button("Carry on", self.accept, "primary"))
        self.fill(
            label(title, "heading"),
            label(about, "muted", wrap=True),
            self._story,
            self._box,
            8,
            answers,
        )

    def _copy_it(self) -> None:
        self._box.setPlainText(report := self._report())
        if story := without_secrets(self._story.toPlainText().strip()):
            report = f"What happened:\n{story}\n\n{report}"
        QApplication.clipboard().setText(report)
        set_caption(self._copy, "Copied")
