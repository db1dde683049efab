"""A picture of each saved state of a game. Checkpoints of equal files share one.

A picture is a nicety: failing to keep one never fails anything else.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from studio.base.paths import CHECKPOINT_LOG
from studio.base.temp_files import draft_in
from studio.games.library import Game
from studio.games.library.thumbnails import best_screenshot


class Pictures:
    def __init__(self, store: Path) -> None:
        self.folder = store / "pictures"

    def of(self, content: str) -> bytes:
        """Read the picture of a saved state. It is empty if there is none."""
        try:
            return (self.folder / content).read_bytes()
        except OSError:
            return b""

    def keep(self, content: str, picture: bytes) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            with draft_in(self.folder) as draft:
                draft.write_bytes(picture)
                draft.replace(self.folder / content)

    def keep_best(self, content: str, screenshots: Sequence[str]) -> None:
        """Keep the best of a play-test's screenshots: one of play, if there is one."""
        with contextlib.suppress(OSError):
            if best := best_screenshot(screenshots):
                self.keep(content, best.read_bytes())

    def keep_preview(
        self, content: str, game: Game, paths: Callable[[], Iterable[str]], *, is_saved: bool
    ) -> None:
        """Keep the game's thumbnail, if it is newer than its `paths` and the last checkpoint.

        Content that `is_saved` is the last checkpoint's, and its paths must be older than that.
        The top folder's own time says nothing, as each sandboxed run touches it.
        """
        with contextlib.suppress(OSError):
            if not (self.folder / content).exists():
                taken = game.thumbnail.stat().st_mtime_ns
                log = self.folder.with_name(CHECKPOINT_LOG)
                saved = log.stat().st_mtime_ns if log.exists() else 0
                if saved >= taken:
                    return
                limit = saved if is_saved else taken - 1
                statuses = (os.lstat(game.folder / path) for path in paths())
                if all(max(each.st_mtime_ns, each.st_ctime_ns) <= limit for each in statuses):
                    self.keep(content, game.thumbnail.read_bytes())
