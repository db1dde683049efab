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
        if works and _lacks_namespaces(page.renderProcessPid()):
            print(NO_NAMESPACES, flush=True)
            os._exit(NO_NAMESPACES_STATUS)
        print(ALIVE if works else "The page did not load.", flush=True)
        os._exit(not works)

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
