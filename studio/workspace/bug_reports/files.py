"""Finds a recording in a game's folder, and tells whether the game is still the one recorded."""

from collections.abc import Callable
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.records.recording import (
    MAX_FILE_BYTES,
    RECORDINGS_FOLDER,
    SUFFIX,
    Recording,
    decode_recording,
)
from studio.base.text import one_line
from studio.files.game_files import GameFiles, join
from studio.workspace.played_files import played_files

_TWEAKS = "tweaks.json"  # A recording holds the moves of its tweaks.


def read_recording(folder: Path, name: str, may_read: Callable[[str], bool]) -> Recording:
    """Read a recording by its file's name. Blocks, and raises StudioError."""
    game = GameFiles(folder)
    listed = game.listing(RECORDINGS_FOLDER).files
    known = sorted(n for n in listed if n.endswith(SUFFIX) and may_read(join(RECORDINGS_FOLDER, n)))
    wanted = name.rpartition("/")[2].removesuffix(SUFFIX) + SUFFIX
    path = join(RECORDINGS_FOLDER, wanted)
    if wanted not in known or (data := game.read(path, MAX_FILE_BYTES + 1)) is None:
        there = f"It has: {one_line(', '.join(known[:20]))}." if known else "It has none."
        message = f"The game has no recording “{one_line(name)[:80]}”."
        raise StudioError(message, there, code="bad_checks")
    return decode_recording(wanted, data)


def has_changed_since(folder: Path, recording: Recording) -> bool:
    """Whether a file that the game may load was written after the recording began. Blocks."""
    try:
        return any(
            max(each.status.st_mtime, each.status.st_ctime) > recording.began
            for each in played_files(folder)
            if each.name != _TWEAKS
        )
    except OSError:
        return True
