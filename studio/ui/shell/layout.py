"""How the creator left the window. A damaged file is replaced, and a newer version's is left."""

import contextlib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QWidget

from studio.base.config.config_files import ConfigError, read_text, write_whole
from studio.base.errors import StudioError
from studio.base.paths import data_folder

_FIRST_SIZE = (1280, 800)
_FRAME = (16, 48)  # Room for a border and a title bar, whose sizes are unknown until it is shown.


class _Versioned(msgspec.Struct):
    version: int


class WindowLayout(msgspec.Struct):
    version: Literal[1] = 1
    geometry: bytes = b""
    """Qt's own record, which it fits to the screens that are there when it is restored."""
    chat_width: Annotated[int, msgspec.Meta(ge=0, le=20_000)] = 0
    """In pixels, or 0 for the usual width."""
    welcomed: bool = False

    @classmethod
    def load(cls) -> "WindowLayout":
        with contextlib.suppress(OSError, ConfigError, msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(read_text(_path()), type=cls)
        return cls()

    def save(self) -> None:
        with contextlib.suppress(OSError, StudioError):
            if not _is_newer():
                write_whole(_path(), msgspec.json.encode(self))

    def note(self, window: QWidget) -> None:
        """Record the window's present size and position."""
        self.geometry = bytes(window.saveGeometry().data())

    def place(self, window: QWidget) -> None:
        """Restore the window's size and position, or give it a first size that fits."""
        if self.geometry and window.restoreGeometry(self.geometry):
            # It is a game that fills the screen, and none is open yet.
            window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        else:
            room = window.screen().availableSize()
            window.resize(QSize(*_FIRST_SIZE).boundedTo(room - QSize(*_FRAME)))


def _is_newer() -> bool:
    with contextlib.suppress(OSError, ConfigError, msgspec.DecodeError, RecursionError):
        return (
            msgspec.json.decode(read_text(_path()), type=_Versioned).version
            > WindowLayout().version
        )
    return False


def _path() -> Path:
    return data_folder() / "window.json"
