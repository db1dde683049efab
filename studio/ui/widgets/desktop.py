"""Hands a folder, an address or a text to the desktop."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from studio.base.errors import StudioError


def show_folder(folder: Path) -> None:
    """Open a folder in the file manager. A file is refused, as the desktop might run it."""
    if not folder.is_dir():
        raise StudioError(f"The folder {folder} is not there.")
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
        raise StudioError("No file manager could be opened.", f"The folder is {folder}.")


def open_in_browser(address: str) -> None:
    url = QUrl(address)
    if url.scheme() not in ("http", "https") or not QDesktopServices.openUrl(url):
        raise StudioError("No browser could be opened.", f"The address is {address}.")


def copy_text(text: str) -> None:
    QGuiApplication.clipboard().setText(text)
