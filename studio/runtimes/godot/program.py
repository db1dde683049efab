"""Finds the Godot program, and what a confined run must be able to read to start it."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.sandbox.host.guest_paths import find_program
from studio.sandbox.host.locations import tools_folder

OLDEST = (4, 5)  # The first with `Logger`, through which the probe hears of errors.
_NAMES = ("godot", "godot4")
_USUAL_PLACES = (
    *("/Applications", "~/Applications", "~/Downloads", "~/Desktop", "~/.local/bin", "/opt/godot"),
    "~/.local/share/Steam/steamapps/common/Godot Engine",
    "~/Library/Application Support/Steam/steamapps/common/Godot Engine",
)
# On Windows too it must be the one for Linux, as that is where the sandbox is.
_DOWNLOADED = (
    ("Godot*.app/Contents/MacOS/Godot",)
    if sys.platform == "darwin"
    else ("Godot_v4*_linux.x86_64", "Godot_v4*_linux.arm64", "godot.x11.opt.tools.64")
)
_MAX_TRIED = 3  # Of each kind in each place, as each is started to learn its version.


class Godot(NamedTuple):
    file: Path
    """The program's real path on the host."""

    @property
    def readable(self) -> Path:
        """The program, or the folder that holds it with its libraries."""
        above = self.file.parent.parent
        if self.file.parent.name == "MacOS" and above.name == "Contents":
            return above.parent
        is_unpacked = self.file.parent.name == "bin" and (above / "root/usr/bin/godot").exists()
        return above if is_unpacked else self.file


def candidates(game: Path) -> Iterator[Godot]:
    """Yield each program that may be a Godot, the preferred first, and none of the game's own.

    It blocks, and runs nothing. `launch.find_godot` asks each for its version.
    """
    for name in _NAMES:
        if found := find_program(name, game):
            yield Godot(Path(os.path.realpath(found.file)))
    for place in (
        f"{glob.escape(str(own_folder()))}/*-stable",
        *map(os.path.expanduser, _USUAL_PLACES),
    ):
        for pattern in _DOWNLOADED:
            for each in sorted(glob.glob(os.path.join(place, pattern)), reverse=True)[:_MAX_TRIED]:
                file = Path(os.path.realpath(each))
                if file.is_file() and os.access(file, os.X_OK) and not file.is_relative_to(game):
                    yield Godot(file)


def own_folder() -> Path:
    """Return where the studio keeps what it has downloaded of Godot."""
    return Path(tools_folder(), "godot")


def missing() -> StudioError:
    return StudioError(
        "This game needs Godot {}.{} or newer, and this computer has none.".format(*OLDEST),
        "Open the game in the window to download it, or run `studio doctor --fix godot_missing`.",
        code="godot_missing",
    )
