"""The system's dialogs for choosing files and folders, awaited without blocking anything else."""

import asyncio
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QToolButton, QWidget

from studio.ui.widgets.theme import set_icon

# The buttons of Qt's own dialog, which is used where the desktop has none. Its icons are black.
_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus",
    "listModeButton": "squares-four",
    "detailModeButton": "list",
}


async def choose_folder(over: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(over, title, str(Path.home()))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(await _chosen(dialog)), None)


async def choose_file(over: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(over, title, str(Path.home()))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return next(iter(await _chosen(dialog)), None)


async def choose_files(over: QWidget, title: str) -> list[Path]:
    dialog = QFileDialog(over, title, str(Path.home()))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return await _chosen(dialog)


async def choose_new_file(over: QWidget, title: str, name: str) -> Path | None:
    """Ask where to save a file. The dialog asks before it gives one that exists."""
    dialog = QFileDialog(over, title, str(Path.home()))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    return next(iter(await _chosen(dialog)), None)


async def _chosen(dialog: QFileDialog) -> list[Path]:
    closed = asyncio.Event()
    dialog.finished.connect(lambda: closed.set())
    dialog.open()
    for each in dialog.findChildren(QToolButton):
        if glyph := _ICONS.get(each.objectName()):
            set_icon(each, glyph, "text")
    try:
        await closed.wait()
        chosen = dialog.selectedFiles() if dialog.result() == QDialog.DialogCode.Accepted else []
        return [Path(each) for each in chosen]
    finally:
        dialog.deleteLater()
