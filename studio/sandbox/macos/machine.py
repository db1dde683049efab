"""The parts of a Mac that the backend works with."""

import os
import stat
from typing import NamedTuple

from ..errors import Fix, SetupProblem
from ..host.interpreter import python_command
from ..policy.base_policy import SystemLayout
from ..policy.secret_paths import Row
from .layout import MACOS, SANDBOX_EXEC
from .watcher.processes import Processes, system_library

_WATCHER = os.path.join(os.path.dirname(os.path.realpath(__file__)), "watcher")


class Mac(NamedTuple):
    sandbox_exec: str
    watcher: list[str]
    processes: Processes
    short_folder: str
    """Holds every sandbox's private folders. A Unix socket's path ends at 103 bytes."""
    files: SystemLayout

    @property
    def layout(self) -> SystemLayout:
        """The system's layout, with the short folder as a secret, since it holds the profiles."""
        own: Row = ("the sandboxes' own files", "user", (f"{self.short_folder}/",))
        return self.files._replace(secrets=(*self.files.secrets, own))

    def claim_short_folder(self) -> str:
        """Make the short folder, and raise SetupProblem unless it is private.

        It lies where every user can write, so another could have made it first.
        """
        os.makedirs(self.short_folder, mode=0o700, exist_ok=True)
        status = os.lstat(self.short_folder)
        is_private = stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o077
        if not is_private or status.st_uid != os.getuid():
            raise SetupProblem(
                "sandbox_broken",
                "The sandbox’s folder isn’t private",
                f"{self.short_folder} is a link, or other users of this Mac can get into it, so "
                "the agent stays off.",
                (Fix(f"In Finder, go to {self.short_folder} and move it to the Trash.", ()),),
            )
        return self.short_folder


def this_mac() -> Mac:
    # Not /tmp, from which macOS removes whatever has lain unused for three days.
    short_folder = f"/private/var/tmp/playpen-{os.getuid()}"
    watcher = python_command(_WATCHER, "watch")
    return Mac(SANDBOX_EXEC, watcher, Processes(system_library()), short_folder, MACOS)
