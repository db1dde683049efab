"""One game's store, as an operation sees it while it holds the lock."""

import contextlib
import functools
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.files.folder import Folder
from studio.games.checkpoints.exclusions import IsInstalled, Selection
from studio.games.checkpoints.scan import Scan, ScanOptions, scan
from studio.games.checkpoints.step_log import StepLog
from studio.games.checkpoints.storage import stat_cache, store_folder
from studio.games.checkpoints.storage.log import Log
from studio.games.checkpoints.storage.objects import Objects
from studio.games.library import Game

_THOROUGH = ScanOptions()
MAY_LIST = stat.S_IRUSR | stat.S_IXUSR


class Store:
    def __init__(
        self, game: Game, path: Path, is_installed: IsInstalled, selection: Selection
    ) -> None:
        self._selection = selection
        self.game, self.path, self._is_installed = game, path, is_installed
        self.objects, self.log = Objects(path), Log(path)
        self.steps = StepLog(path / "steps.jsonl", self.log)
        self.last_scan: Scan | None = None

    @functools.cached_property
    def aside(self) -> StepLog:
        """What the game held while a command ran whose changes count as the creator's."""
        return StepLog(self.path / "aside.jsonl", self.log)

    def scan(self, folder: Folder, options: ScanOptions = _THOROUGH) -> Scan:
        options = options._replace(selection=self._selection)
        self.last_scan = scan(self.path, self.objects, folder, self._is_installed, options)
        return self.last_scan

    @contextlib.contextmanager
    def folder(self) -> Iterator[Folder]:
        """Open the game's folder, first giving back its owner's right to list it."""
        path = self.game.folder
        with contextlib.ExitStack() as stack:
            try:
                mode = os.lstat(path).st_mode
                if stat.S_ISDIR(mode) and mode & MAY_LIST != MAY_LIST:
                    os.chmod(path, stat.S_IMODE(mode) | MAY_LIST)
                folder = stack.enter_context(Folder.open(path))
            except OSError as error:
                raise StudioError(
                    f"{whole_text(str(path))} cannot be opened: {error.strerror}.",
                    "Put the game’s folder back, or open the game from its new place.",
                    code="no_folder",
                ) from error
            yield folder


@contextlib.contextmanager
def opened(
    game: Game, path: Path, is_installed: IsInstalled, selection: Selection
) -> Iterator[Store]:
    """Hold a store's lock. If the block fails, what it stored and did not record is deleted."""
    with store_folder.locked(path):
        store = Store(game, path, is_installed, selection)
        try:
            yield store
        except BaseException as error:
            if store.objects.has_uncommitted or isinstance(error, store_folder.Damaged):
                stat_cache.forget(path)  # The next scan reads every file, and mends what it can.
                store.objects.roll_back()
            raise
        finally:
            store_folder.remove_half_written(path)
