"""Puts back the files that a package manager changed without permission."""

from collections.abc import Iterable
from pathlib import Path

from studio.base.temp_files import draft_in
from studio.files.game_files import GameFiles, join
from studio.games.checkpoints.exclusions import DRAFT_PREFIX
from studio.runtimes.web.npm.lock_files import OWNERS, read_whole
from studio.runtimes.web.project import Project


class ManifestBackup:
    """The content of some files of a game, held in memory."""

    def __init__(self, files: GameFiles, paths: Iterable[str]) -> None:
        self._files = files
        self._before = {path: read_whole(files, path) for path in paths}
        self._modes = {
            path: (files.top / path).stat().st_mode & 0o777
            for path, data in self._before.items()
            if data is not None
        }

    def changed(self, path: str) -> bool:
        before = self._before[path]
        return self._files.read(path, len(before or b"") + 1) != before

    def restore(self, but: Iterable[str] = ()) -> None:
        """Put back each file that has changed, removing one that was missing. Raises OSError."""
        for path in filter(self.changed, self._before.keys() - set(but)):
            if (before := self._before[path]) is None:
                above, _, name = path.rpartition("/")
                with self._files.enter(above) as folder:
                    folder.remove(name)
            else:
                write(self._files, path, before, self._modes[path])


def locks_of(folder: Path, project: Project) -> ManifestBackup:
    """Back up the lock files that exist; a script may make a first one. Blocks."""
    files = GameFiles(folder)
    return ManifestBackup(files, filter(files.has, (join(project.install_root, n) for n in OWNERS)))


def write(files: GameFiles, path: str, data: bytes, mode: int = 0o644) -> None:
    """Write a game's file whole or not at all, and never through a link."""
    above, _, name = path.rpartition("/")
    with files.enter(above) as folder, draft_in(files.top / above, DRAFT_PREFIX) as draft:
        folder.make_file(draft.name, [data], mode)
        folder.rename(draft.name, name)
