"""Runs what the creator asks for, and presents what goes wrong. There is one for each window."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QObject

from studio.base.errors import StudioError

_log = logging.getLogger(__name__)


class Operations:
    def __init__(self, present: Callable[[str], None]) -> None:
        self.present = present
        self._tasks: set[asyncio.Task[object]] = set()

    def start(
        self, work: Coroutine[Any, Any, object], owner: QObject | None = None
    ) -> "asyncio.Task[object]":
        """Run `work` as a task, and present its failure. It is canceled if `owner` is destroyed."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_done)
        if owner is not None:
            owner.destroyed.connect(lambda: task.cancel())
        return task

    def start_reporting(
        self,
        work: Coroutine[Any, Any, object],
        owner: QObject,
        report: Callable[[StudioError], object],
    ) -> "asyncio.Task[object]":
        """Run `work` as `start` does, but pass a StudioError to `report`."""

        async def reporting() -> None:
            try:
                await work
            except StudioError as error:
                report(error)

        task = self.start(reporting(), owner)
        task.add_done_callback(lambda _: work.close())  # It may be canceled before it has begun.
        return task

    def attempt(self, action: Callable[[], object]) -> None:
        """Call `action`, and present a StudioError."""
        try:
            action()
        except StudioError as error:
            self.present(str(error))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _on_done(self, task: "asyncio.Task[object]") -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, StudioError):
            self.present(str(error))
        elif error:
            _log.error("An operation failed unexpectedly.", exc_info=error)
            self.present(f"Something unexpected went wrong ({type(error).__name__}). Try again.")
