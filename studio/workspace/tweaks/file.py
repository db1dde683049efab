"""Finds, reads and saves a game's tweaks.json. Each function blocks.

Invariants:

- No link is followed, and the user's rules hold.
- A save changes only the named values, in the text as it is at that moment, all at once.
"""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from studio.base.config.config_files import ConfigError, decoded
from studio.base.errors import StudioError
from studio.base.text import encoding_of
from studio.files.folder import Folder
from studio.files.game_files import GameFiles, parent
from studio.games.access.restrictions import Restrictions
from studio.workspace.assets.import_write import check_allowed
from studio.workspace.data_files import places_of, replace_file
from studio.workspace.tweaks.format import Tweak, TweakSet, Value, read_tweaks, with_values
from studio.workspace.tweaks.json_spans import TweakMistake, UnreadableJson

NAME = "tweaks.json"
MAX_BYTES = 64 << 10  # Several times what the most tweaks need.
_TRIES = 5


class TweaksFile(NamedTuple):
    """A game's tweaks.json, as it was found."""

    path: str
    """Its path in the game or, if there is no file, where one belongs."""
    tweak_set: TweakSet | None
    """What it holds, or None if there is no file."""

    @property
    def tweaks(self) -> Mapping[str, Tweak]:
        return self.tweak_set.tweaks if self.tweak_set else {}

    @property
    def mistakes(self) -> tuple[TweakMistake, ...]:
        return self.tweak_set.mistakes if self.tweak_set else ()

    def describe(self, mistake: TweakMistake) -> str:
        """Word a mistake with its file and line."""
        return f"{self.path}{f', line {mistake.line}' if mistake.line else ''}: {mistake.what}"


def find_tweaks(game: Path, restrictions: Restrictions) -> TweaksFile:
    """Find and read the game's tweaks. Raises StudioError if a rule hides the file."""
    paths = places_of(game, NAME)
    for path in paths:
        if not os.path.lexists(game / path):
            continue
        try:
            with GameFiles(game).enter(parent(path)) as folder:
                status = folder.status(NAME)
                if status and stat.S_ISREG(status.st_mode) and restrictions.hides(game / path):
                    raise StudioError(
                        f"A rule or this chat’s profile hides {path}.",
                        "Change that above the message box, or in Settings under Rules.",
                        code="forbidden",
                    )
                return TweaksFile(path, read_tweaks(_read(folder)[0]))
        except FileNotFoundError:
            continue
        except UnreadableJson as error:
            return TweaksFile(path, TweakSet({}, (error.mistake,)))
        except OSError as error:
            is_linked = os.path.realpath(game / path) != str(GameFiles(game).top / path)
            what = "Its folder is a link." if is_linked else f"It cannot be read: {error.strerror}."
            return TweaksFile(path, TweakSet({}, (TweakMistake(what),)))
    return TweaksFile(paths[0], None)


def save_values(
    game: Path, restrictions: Restrictions, path: str, changes: Mapping[str, tuple[Value, Value]]
) -> dict[str, Value]:
    """Save changes, each an old and a new value, and return the values that were saved.

    One is dropped if somebody else has since changed that value, or made the new one unfit.
    Raises StudioError.
    """
    check_allowed(game, restrictions, [path])
    try:
        with GameFiles(game).enter(parent(path)) as folder:
            for _ in range(_TRIES):
                text, encoding, status = _read(folder)
                if not status.st_mode & stat.S_IWUSR:
                    raise UnreadableJson("It is marked as read-only.")
                tweaks = read_tweaks(text).tweaks
                values = {
                    name: new
                    for name, (old, new) in changes.items()
                    if name in tweaks and still_holds(tweaks[name], old, new)
                }
                if not values or replace_file(
                    folder, game / path, with_values(text, values).encode(encoding), status
                ):
                    return values
        why = "Another program keeps changing it."
    except UnreadableJson as error:
        why = str(error)
    except OSError as error:
        why = f"{error.strerror}."
    raise StudioError(f"{path} could not be saved. {why}", code="not_saved")


def still_holds(tweak: Tweak, old: Value, new: Value) -> bool:
    """Tell whether a change from `old` to `new` can be made to this tweak."""
    return type(tweak.value) is type(old) and tweak.value == old and tweak.allows(new)


def _read(folder: Folder) -> tuple[str, str, os.stat_result]:
    """Read the file's text, the encoding to save it in, and its status.

    It is always saved as UTF-8, the only encoding that a page reads. A UTF-8 BOM is kept.
    """
    if (status := folder.status(NAME)) and not stat.S_ISREG(status.st_mode):
        kind = "a link" if stat.S_ISLNK(status.st_mode) else "something else"
        raise UnreadableJson(f"It has to be an ordinary file, and is {kind}.")
    with folder.open_file(NAME) as file:
        status, data = os.fstat(file.fileno()), file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UnreadableJson(f"It is larger than {MAX_BYTES >> 10} KB.")
    try:
        return decoded(data), "utf-8-sig" if encoding_of(data) == "utf-8-sig" else "utf-8", status
    except ConfigError as error:
        raise UnreadableJson(f"I{str(error)[1:]}.") from None
