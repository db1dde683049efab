"""What the window needs from a runtime in order to show its games."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, runtime_checkable

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

if TYPE_CHECKING:
    from studio.runtimes.session import PreviewTarget
    from studio.runtimes.view import CheckView, GameView
    from studio.sandbox import ProcessSandbox


class PreviewOptions(NamedTuple):
    id: str
    """Short, lowercase hex. Previews of one id share an address."""
    title: str
    saves: Path | None
    """The folder for the game's own saves. None keeps them in memory."""
    on_missing: Callable[[str], object]
    """Gets the path of each file that the game asked for and does not have."""
    on_error: Callable[[str], object]
    """Gets each failure of what serves the game."""


class Preview(Protocol):
    """Serves one game to the window. It outlives the views that it makes."""

    async def serve(self, target: "PreviewTarget") -> None:
        """Serve this from now on. A view that is open shows it after its `reload`."""

    def make_view(self, parent: QWidget, set_up: "Callable[[GameView], object]") -> "GameView":
        """Make a view, pass it to `set_up`, and start the game in it. The caller releases it."""

    def make_check_view(self, parent: QWidget) -> "CheckView | None":
        """Make a view for one check, or return None if this runtime cannot show checks.

        It never has the game's saves. A preview that makes one must make no other view.
        """

    def set_live_updates(self, allowed: bool) -> None:
        """Let a saved file change the running game by itself, or hold that off."""

    async def address_for_browser(self) -> str:
        """Return an address at which the creator's own browser can play it. Raises StudioError."""

    async def close(self) -> None: ...


@runtime_checkable
class StartsEarly(Protocol):
    """A preview whose engine is slow to start."""

    async def start_starter(self, sandbox: "ProcessSandbox", game: Path) -> None:
        """Start the runtime's starter out of sight, for a view to take over. Raises StudioError."""


Drawing = Literal["picture", "font", "wave"]


class AssetPreviewer(Protocol):
    """Decodes a game's files, which are untrusted, outside the studio's own process."""

    async def draw(
        self, drawing: Drawing, data: bytes, name: str, width: int, height: int
    ) -> QImage | None:
        """Draw the file of that name. Return None if it cannot be decoded."""

    async def play(self, data: bytes, name: str) -> bool:
        """Play a sound to its end. Return False if it cannot be decoded."""

    def release(self) -> None:
        """End its process. The next call starts another."""
