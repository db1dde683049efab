"""What a checkpoint leaves out. In doubt a thing is saved: that costs only room."""

from collections.abc import Callable

from studio.files.folder import Folder

MAX_FILE_BYTES = 200 * 2**20  # A little over the largest file that itch.io takes in a web game.
DRAFT_PREFIX = ".studio-rewind-"  # A file that a rewind is still writing.


IsGenerated = Callable[[Folder, str, str], bool]
"""Given a folder's parent, name and path, tells whether it holds packages or build output."""


def is_never_saved(name: str) -> bool:
    """Tell whether a name is left out at any depth, be it a file, a link or a folder."""
    return name.casefold() == ".git" or name.startswith(DRAFT_PREFIX)
