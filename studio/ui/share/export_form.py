"""An export's first page: which version, where to, and with pictures or not."""

import os
import sys
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QWidget

from studio.games.checkpoints import Checkpoint
from studio.games.library import Game
from studio.runtimes.interface import ExportTarget
from studio.ui.widgets.basic import button, column, label, row

_SYSTEMS: dict[str, ExportTarget] = {"Windows": "windows", "macOS": "macos", "Linux": "linux"}


class VersionChoice(QWidget):
    def __init__(self, history: list[Checkpoint], *, offers_pictures: bool) -> None:
        super().__init__()
        self._versions = QComboBox()
        self._versions.setAccessibleName("Version")
        self._versions.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._versions.addItem("The game as it is now", None)
        for checkpoint in reversed(history):
            self._versions.addItem(_in_words(checkpoint), checkpoint.id)
        self._pictures = QCheckBox("Also save a cover and screenshots")
        self._pictures.setAccessibleName(self._pictures.text())
        self._pictures.setChecked(offers_pictures)
        self.setLayout(column(8, label("Version", "strong"), self._versions, 4, self._pictures))
        self._pictures.setVisible(offers_pictures)

    def choose(self, checkpoint_id: str) -> None:
        self._versions.setCurrentIndex(max(self._versions.findData(checkpoint_id), 0))

    @property
    def checkpoint_id(self) -> str | None:
        chosen: str | None = self._versions.currentData()
        return chosen

    @property
    def with_pictures(self) -> bool:
        return self._pictures.isChecked()


class SystemChoice(QWidget):
    """Which system a program is for. It starts on this computer's."""

    def __init__(self) -> None:
        super().__init__()
        self._systems = QComboBox()
        self._systems.setAccessibleName("For")
        self._systems.addItems([*_SYSTEMS])
        own = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "Linux")
        self._systems.setCurrentText(own)
        self.setLayout(column(8, label("For", "strong"), self._systems))

    @property
    def target(self) -> ExportTarget:
        return _SYSTEMS[self._systems.currentText()]


class PlaceChoice(QWidget):
    def __init__(self, game: Game, suffix: str) -> None:
        super().__init__()
        self._folder, self._suffix = usual_folder(game), suffix
        self._path = QLineEdit()
        self._path.setAccessibleName("Save as")
        choose = row(self._path, button("Choose…", self._choose))
        self.setLayout(column(8, label("Save as", "strong"), choose))
        self._path.setText(str(self._folder / f"{game.file_name}{suffix}"))

    @property
    def out(self) -> Path:
        """The export's path.

        A bare name goes into the usual folder, and one without the suffix gets it.
        """
        typed = os.path.expanduser(self._path.text().strip() or "game")
        has_suffix = typed.lower().endswith(self._suffix)
        return self._folder / (typed if has_suffix else typed + self._suffix)

    def _choose(self) -> None:
        dialog = QFileDialog(self, "Save the game as", str(self.out), f"*{self._suffix}")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.setDefaultSuffix(self._suffix)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self._path.setText)
        dialog.open()


def usual_folder(game: Game) -> Path:
    named = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
    is_fit = os.path.isdir(named) and not Path(named).resolve().is_relative_to(game.folder)
    return Path(named) if is_fit else Path.home()


def _in_words(checkpoint: Checkpoint) -> str:
    what = "Before a rewind" if checkpoint.reason == "before_rewind" else checkpoint.label
    when = datetime.fromisoformat(checkpoint.created).astimezone()
    return f"{when:%d %b, %H:%M}   {' '.join(what.split())}"
