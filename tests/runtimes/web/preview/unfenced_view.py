"""The control for the fence's tests: shows the URL given in a web view with no fence at all."""

import sys

from PySide6.QtCore import QUrl
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication

if __name__ == "__main__":
    app = QApplication(["unfenced"])
    view = QWebEngineView()
    view.load(QUrl(sys.argv[1]))
    view.show()
    app.exec()
