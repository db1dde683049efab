"""Short notes on one game, which the agent keeps and the creator can edit.

They lie in the studio's data, so no sandboxed process can read or change them.
"""

import re
import threading
from pathlib import Path

from studio.base.config.config_files import ConfigError, read_text, write_whole
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.text import with_unix_line_ends

MAX_CHARACTERS = 3000  # They go with every request to the model.

_VERSION = "1"
_writing = threading.Lock()


def read_memory(game_id: str) -> str:
    """Read a game's notes, which are empty if there are none. Raises `bad_memory`."""
    path = _path(game_id)
    try:
        return read_text(path).strip()
    except FileNotFoundError:
        return ""
    except (OSError, ConfigError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise StudioError(
            f"The notes in {path} cannot be read: {why}.",
            "Correct or remove that file.",
            code="bad_memory",
        ) from None


def write_memory(game_id: str, text: str, *, replacing: str | None = None) -> None:
    """Replace a game's notes. Raises `too_long`.

    `replacing` is the text as it was read; if it has changed since, raise `memory_changed`.
    """
    text = _tidied(text)
    if len(text) > MAX_CHARACTERS:
        raise StudioError(
            f"The notes would have {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.",
            "Shorten or remove some.",
            code="too_long",
        )
    with _writing:
        now = read_memory(game_id)
        if replacing is not None and _tidied(replacing) != now:
            raise StudioError(
                "The notes have changed since they were read, so nothing was saved.",
                "Read them again.",
                code="memory_changed",
            )
        write_whole(_path(game_id), f"{text}\n".encode(errors="replace"))


def revised(notes: str, old: str, new: str) -> str:
    """Add `new` as a line or, given `old`, put `new` (if any) in place of the line that has it."""
    lines, old, new = notes.split("\n"), old.strip(), " ".join(new.split())
    if not old:
        if not new:
            raise StudioError("Give `new` to add a note, `old` to remove one, or both.")
        return notes if new in lines else f"{notes}\n{new}".strip()
    found = [at for at, line in enumerate(lines) if line.strip() == old]
    found = found[:1] or [at for at, line in enumerate(lines) if old in line]
    if len(found) != 1:
        raise StudioError(f"`old` must be in exactly one line, and it is in {len(found)}.")
    lines[found[0] : found[0] + 1] = [new] if new else []
    return "\n".join(lines).strip()


def _tidied(text: str) -> str:
    return with_unix_line_ends(text.removeprefix("\ufeff")).strip()


def _path(game_id: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,100}", game_id):
        raise StudioError(f"There is no game {game_id[:80]!r}.", code="no_game")
    return data_folder("memory", _VERSION) / f"{game_id}.md"
