"""Loads an empty page, as a process of its own: where Chromium cannot start, it aborts."""

import os

ALIVE = "the preview works"


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ.pop("DISPLAY", None)
    from PySide6.QtCore import QTimer
    from PySide6.QtWebEngineCore import QWebEnginePage
    from PySide6.QtWidgets import QApplication

    from studio.runtimes.web.preview.qt.environment import prepare

    def end(works: bool) -> None:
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


if __name__ == "__main__":
    main()
