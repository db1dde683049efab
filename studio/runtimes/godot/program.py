"""Finds the Godot program, and what a confined run must be able to read to start it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.sandbox.host.guest_paths import find_program

OLDEST = (4, 5)  # The first with `Logger`, through which the probe hears of errors.
_NAMES = ("godot", "godot4")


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


def missing() -> StudioError:
    return StudioError(
        "This game needs Godot {}.{} or newer, and this computer has none.".format(*OLDEST),
        "Install it from godotengine.org.",
        code="godot_missing",
    )
