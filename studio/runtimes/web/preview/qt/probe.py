"""Loads an empty page, as a process of its own: where Chromium cannot start, it aborts."""

import os
import re
import sys

from studio.runtimes import NO_NAMESPACES_STATUS

ALIVE = "the preview works"
NO_NAMESPACES = "The page's process is in the same namespaces as the studio."


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ.pop("DISPLAY", None)
    from PySide6.QtCore import QTimer
    from PySide6.QtWebEngineCore import QWebEnginePage
    from PySide6.QtWidgets import QApplication

    from studio.runtimes.web.preview.qt.environment import prepare

    def end(works: bool) -> None:
        words, status = "The page did not load.", 1
        try:
            if works:
                is_weak = _lacks_namespaces(page.renderProcessPid())
                words, status = (NO_NAMESPACES, NO_NAMESPACES_STATUS) if is_weak else (ALIVE, 0)
            print(words, flush=True)
        finally:
            os._exit(status)  # Qt would run on after an error, such as that the studio has gone.

    prepare()
    app = QApplication(["probe"])
    page = QWebEnginePage()
    page.loadFinished.connect(end)
    page.renderProcessTerminated.connect(lambda: end(False))
    QTimer.singleShot(60_000, lambda: end(False))
    page.setHtml("<p>")
    app.exec()


def _lacks_namespaces(renderer: int) -> bool:
    """Tell whether Chromium was refused its namespaces. Qt's then goes on without a word."""
    if sys.platform != "linux" or os.geteuid() == 0:
        return False

    def depth(process: int) -> int:
        with open(f"/proc/{process}/status") as status:
            return len("".join(re.findall(r"(?m)^NSpid:(.*)", status.read())).split())

    return depth(renderer) <= depth(os.getpid())


if __name__ == "__main__":
    main()
