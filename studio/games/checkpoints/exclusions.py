"""What a checkpoint leaves out, and why. In doubt a thing is saved: that costs only room."""

from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

MAX_FILE_BYTES = 200 * 2**20  # A little over the largest file that itch.io takes in a web game.
MAX_PLACE_BYTES, MAX_PLACE_FILES = 2**30, 20_000  # Of an opened folder that is no game.
DRAFT_PREFIX = ".studio-rewind-"  # A file that a rewind is still writing.

IsInstalled = Callable[[str, str], bool]
"""Given a folder's name and path, tells whether it holds only packages or a cache."""


class Selection(NamedTuple):
    """The part of a folder that a store holds. A game's holds all of it."""

    only: str | None = None
    """The name of its one file."""
    skipped: frozenset[str] = frozenset()

    def skips(self, path: str) -> bool:
        return path != self.only if self.only else path in self.skipped


WHOLE = Selection()

Cause = Literal[
    "large",
    "large_place",
    "no_room",
    "unreadable",
    "special",
    "deep",
    "repository",
    "git_name",
    "editor_data",
]

EDITOR_FOLDER = ".godot"
"""Mostly a cache, but the editor's settings, plug-ins and signing passwords are kept there too."""

_WHY: dict[Cause, str] = {
    "large": f"it is larger than {MAX_FILE_BYTES // 2**20} MiB",
    "large_place": f"it holds over {MAX_PLACE_BYTES // 2**30} GiB or {MAX_PLACE_FILES:,} files",
    "no_room": "there is no room for a copy of it",
    "unreadable": "it cannot be read",
    "special": "it is not an ordinary file",
    "deep": "it lies too many folders deep",
    "repository": "it is the history of a git repository",
    "git_name": "git gives that name a meaning at the top of a folder",
    "editor_data": "it holds the settings and export passwords of the creator’s Godot editor",
}


class LeftOut(NamedTuple):
    """Something that is in the game, is not saved, and cannot be made again."""

    path: str
    cause: Cause
    size: int
    stamp: tuple[int, ...]
    came_in_step: bool = False
    """Whether it came to be so during a step of the agent's, and has not changed since.

    The creator may still have made it, so this gives nobody leave to change it.
    """

    @property
    def why(self) -> str:
        return _WHY["large" if self.cause == "no_room" and not self.lacks_only_room else self.cause]

    @property
    def lacks_only_room(self) -> bool:
        return self.cause == "no_room" and self.size <= MAX_FILE_BYTES

    @property
    def is_read_only(self) -> bool:
        """Whether sandboxed processes must be kept from changing it, whoever made it."""
        return self.cause != "special"

    @property
    def is_expected(self) -> bool:
        """Whether it is another program's own folder, which the creator need not be warned of."""
        return self.cause in ("repository", "editor_data")


def paths_of(left_out: Collection[LeftOut]) -> list[str]:
    """List the paths that the creator would not expect to be left out."""
    return [each.path for each in left_out if not each.is_expected]
