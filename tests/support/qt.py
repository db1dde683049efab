"""One QApplication for the whole test run, on a private screen, started on first use."""

import asyncio
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


@functools.cache
def application() -> "QApplication":
    """Create the application, set up as the window sets it up."""
    from PySide6.QtWidgets import QApplication

    from studio.runtimes.web.preview.qt.environment import prepare
    from studio.ui.shell.import_hook import remove_import_hook

    if sys.platform == "linux":
        _, display = _private_screen()
        # Xvfb has no GPU, even on a machine that has one.
        os.environ.update(DISPLAY=display, QT_QPA_PLATFORM="xcb", LIBGL_ALWAYS_SOFTWARE="1")
    else:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    remove_import_hook()
    prepare()
    app = QApplication(["studio-tests"])
    app.setQuitOnLastWindowClosed(False)
    return app


def event_loop() -> asyncio.AbstractEventLoop:
    """Make a fresh asyncio loop that runs on Qt's."""
    app = application()
    import qasync

    class Loop(qasync.QEventLoop):
        """A loop whose tasks Qt may step while it is stopped, between fixtures and a test."""

        def call_later(self, delay, callback, *args, context=None):
            return super().call_later(delay, self._as_running, callback, *args, context=context)

        def _as_running(self, callback, *args):
            if asyncio._get_running_loop():
                return callback(*args)
            asyncio._set_running_loop(self)
            try:
                return callback(*args)
            finally:
                asyncio._set_running_loop(None)

    return Loop(app)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler

    warnings: list[str] = []

    def note(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
        if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg):
            warnings.append(text)

    previous = qInstallMessageHandler(note)
    try:
        yield warnings
    finally:
        qInstallMessageHandler(previous)


@functools.cache
def _private_screen() -> tuple[subprocess.Popen[bytes], str]:
    """Start Xvfb. With -terminate it ends with its last client, however the test run ends."""
    if shutil.which("Xvfb") is None:
        raise RuntimeError("Xvfb is missing. Run ./packaging/test, which installs it.")
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1200x24", "-terminate"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert server.stdout is not None
    with server.stdout:
        number = server.stdout.readline().strip().decode()
    if not number:
        raise RuntimeError(f"Xvfb ended with status {server.wait()} before it opened a screen.")
    return server, f":{number}"
