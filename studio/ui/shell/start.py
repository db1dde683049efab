"""Opens the window, or says why it cannot."""

import asyncio
import contextlib
import gc
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from studio.base.errors import StudioError
from studio.setup.screen_check import find_screen_problem

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from studio.ui.shell.window import Window

# Each call from Qt into Python waits this long for a busy thread, and one repaint makes dozens.
_SWITCH_SECONDS = 0.0002
# A collection stops every thread. With these the usual ones are small, and a full one is rare.
_COLLECT_AFTER = (10_000, 1, 100)


def open_window(folder: Path | None) -> int:
    """Run the window until it closes, and return the exit status."""
    try:
        if folder is not None:
            from studio.games.library import game_folder

            folder = game_folder(folder)
    except StudioError as error:
        print(f"studio: {error}", file=sys.stderr)
        return 1
    if problem := find_screen_problem():
        from studio.setup.report import describe_problem

        print(f"studio: {' '.join(describe_problem(problem).splitlines())}", file=sys.stderr)
        return 1
    from studio.ui.shell.single_instance import claim

    try:
        if (only_one := claim(folder)) is None:
            return 0
    except (StudioError, OSError) as error:
        only_one = None  # The window tells of a data folder that cannot be used.
        if getattr(error, "code", "") == "not_answering":
            print(f"studio: {error}", file=sys.stderr)
            return 1
    # The window takes keys from the keyring alone, and Chromium's processes inherit this table.
    os.environ.pop("STUDIO_API_KEY", None)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(0)  # Starting makes many objects, and no garbage.
    app = _application()
    import qasync

    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
        status = runner.run(_run(folder))
    if only_one:
        only_one.release()
    return status


def _application() -> "QApplication":
    from PySide6.QtWidgets import QApplication

    from studio.ui.shell.import_hook import remove_import_hook
    from studio.ui.views import prepare_application
    from studio.ui.widgets.theme import style_application

    remove_import_hook()
    prepare_application()
    app = QApplication(["playpen-studio"])
    app.setApplicationName("playpen-studio")
    app.setDesktopFileName("playpen-studio")  # Wayland finds the icon by it.
    app.setQuitOnLastWindowClosed(False)
    style_application(app)
    return app


async def _run(folder: Path | None) -> int:
    import shiboken6

    from studio.core import Studio
    from studio.setup.report import bug_report
    from studio.ui.shell.error_reports import describe
    from studio.ui.shell.window import Window

    try:
        async with Studio(attended=True) as studio:
            window = Window(studio)
            gc.freeze()
            gc.set_threshold(*_COLLECT_AFTER)
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                with contextlib.suppress(NotImplementedError, AttributeError):
                    loop = asyncio.get_running_loop()
                    loop.add_signal_handler(getattr(signal, name), window.quitting.now)
            with window.error_reports.catching(), _taking_requests(window):
                window.begin()
                if folder is not None:
                    window.open_folder(folder)
                await window.quitting.decided.wait()
            await window.release()
        shiboken6.delete(window)
    except StudioError as error:
        await _show_fatal(str(error))
        return 1
    except Exception as error:
        words = "Something unexpected went wrong, and the studio must close. Your games are kept."
        await _show_fatal(words, bug_report([], describe(error)))
        return 1
    return 0


@contextlib.contextmanager
def _taking_requests(window: "Window") -> Iterator[None]:
    """Act on the requests of later starts until the block ends.

    A start that comes as the window closes waits, and then opens its own.
    """
    from PySide6.QtCore import QFileSystemWatcher, QTimer

    from studio.ui.shell.single_instance import requests_folder, take_requests

    def take() -> None:
        for folder in take_requests(box):
            window.come_forward()
            if folder is not None:
                window.open_folder(folder)

    watcher = QFileSystemWatcher(window)
    with contextlib.suppress(OSError):
        watcher.addPath(str(box := requests_folder()))
        watcher.directoryChanged.connect(take)
        QTimer.singleShot(0, watcher, take)
    try:
        yield
    finally:
        watcher.blockSignals(True)


async def _show_fatal(words: str, report: str = "") -> None:
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    print(f"studio: {words}\n{report}".strip(), file=sys.stderr)
    box = QMessageBox(QMessageBox.Icon.Critical, "Playpen Studio", words)
    box.setDetailedText(report)
    box.setTextFormat(Qt.TextFormat.PlainText)
    closed = asyncio.Event()
    box.finished.connect(lambda: closed.set())
    box.show()
    await closed.wait()
