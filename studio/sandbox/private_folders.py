"""A sandbox's own folders on the host: home, scratch and /tmp, and its game's package cache."""

import contextlib
import os
from collections.abc import Iterator

from . import launch
from .host.file_lock import locked_folder
from .host.locations import locations, make_private_folder, package_cache
from .policy.paths import join
from .protection.safe_dirs import remove_tree


class PrivateFolders:
    """One sandbox's folders, which `close` removes.

    They are locked while in use, which tells them from what a crash left.
    """

    def __init__(self, game: str | None, all_sandboxes: str | None = None) -> None:
        """Make the folders in `all_sandboxes`, by default in the studio's cache."""
        cache = os.path.realpath(join(locations().cache, "sandbox"))
        all_sandboxes = all_sandboxes or make_private_folder(join(cache, "private"))
        self.root = join(all_sandboxes, os.urandom(6).hex())
        self._lock = contextlib.ExitStack()
        with remove_abandoned(all_sandboxes):
            os.mkdir(self.root, 0o700)
            self._lock.enter_context(locked_folder(self.root))
        self.mounts = {
            launch.HOME: join(self.root, "home"),
            launch.SCRATCH: join(self.root, "scratch"),
            launch.TMP: join(self.root, "tmp"),
            launch.CACHE: join(self.root, "cache"),
        }
        if game is not None:
            self.mounts[launch.CACHE] = package_cache(game)
        for folder in self.mounts.values():
            make_private_folder(folder)
        # Or `git stash -u` and `git clean` would stop halfway, at the sandbox's placeholder.
        settings = make_private_folder(join(self.mounts[launch.HOME], ".config/git"))
        with open(join(settings, "ignore"), "w") as ignore:
            ignore.write("/.claude/\n")

    def close(self) -> None:
        for name in ("home", "scratch", "tmp", ""):
            remove_tree(join(self.root, name).rstrip("/"))
        self._lock.close()


@contextlib.contextmanager
def remove_abandoned(all_sandboxes: str) -> Iterator[None]:
    """Remove what crashes left, and keep other processes from sweeping until the block ends."""
    with locked_folder(all_sandboxes):
        for name in os.listdir(all_sandboxes):
            _remove_if_abandoned(join(all_sandboxes, name))
        yield


def _remove_if_abandoned(folder: str) -> None:
    with contextlib.suppress(OSError), locked_folder(folder, wait=False):
        remove_tree(folder)
