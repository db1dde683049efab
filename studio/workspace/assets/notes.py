"""Notes on a game's new assets, which go to the agent with the next message."""

import contextlib
import json
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.files.game_files import parent
from studio.games.access.restrictions import Restrictions
from studio.games.library import Game
from studio.runtimes.assets import AssetRoot
from studio.workspace.assets.formats import kind_of
from studio.workspace.assets.metadata import AssetMetadata
from studio.workspace.assets.names import printable

MAX_LINES = 40  # The agent can list the rest, and a small model has little room.
_MAX_FOLDERS = 10


class _Notes(msgspec.Struct):
    lines: dict[str, str] = {}
    """The line about each asset, by its path."""
    more: dict[str, int] = {}
    """How many files in each folder have no line."""


def line_about(
    path: str, metadata: AssetMetadata, place: AssetRoot, given_name: str = "", frames: str = ""
) -> str:
    """Describe an asset for the agent, with how to load it."""
    parts = [kind_of(path) or "file", metadata.extent]
    if metadata.unusable:
        parts.append(f"in {metadata.unusable} format, which the game’s browser cannot use")
    elif address := place.address_of(path):
        parts.append(f'load it as "{address}"')
    else:
        parts.append("import it, so that the bundler gives it an address")
    if given_name:
        parts.append(f"was named {json.dumps(printable(given_name), ensure_ascii=False)}")
    return f"{printable(path)}: {', '.join(filter(None, parts))}{f'. {frames}' * bool(frames)}"


def note(game: Game, lines: Mapping[str, str], others: Sequence[str] = ()) -> None:
    """Add to the notes. The newest assets keep their lines; `others` are only counted."""
    notes = _read(game)
    kept = [each for each in notes.lines.items() if each[0] not in lines]
    kept += [(printable(path), line) for path, line in lines.items()]
    folders = (printable(parent(path)) for path in (*dict(kept[:-MAX_LINES]), *others))
    more = Counter(notes.more) + Counter(folders)
    _write(game, _Notes(dict(kept[-MAX_LINES:]), dict(more)))


def take_back(game: Game, paths: Sequence[str]) -> None:
    """Drop the notes on these paths."""
    notes, gone = _read(game), set(map(printable, paths))
    more = Counter(notes.more) - Counter(map(parent, gone - notes.lines.keys()))
    _write(game, _Notes({p: line for p, line in notes.lines.items() if p not in gone}, dict(more)))


def _write(game: Game, notes: _Notes) -> None:
    draft = _file(game).with_suffix(".draft")
    try:
        draft.write_bytes(msgspec.json.encode(notes))
        draft.replace(_file(game))
    except OSError as error:
        message = f"The note for the agent could not be kept: {error.strerror}."
        raise StudioError(message, "Name the files in your message.") from None


def pending_lines(game: Game, restrictions: Callable[[], Restrictions]) -> tuple[str, ...]:
    """Return the waiting lines, without what has left the game or is hidden from the agent."""

    def is_present(path: str) -> bool:
        return os.path.lexists(game.folder / path) and not now.hides(game.folder / path)

    if (notes := _read(game)) == _Notes():
        return ()
    now = restrictions()
    more = [f"{n} more in {folder}/" for folder, n in notes.more.items() if is_present(folder)]
    if rest := more[_MAX_FOLDERS:]:
        more[_MAX_FOLDERS:] = [f"more in {len(rest)} other folders"]
    return (*(line for path, line in notes.lines.items() if is_present(path)), *more)


def clear_pending(game: Game) -> None:
    """Drop all notes, once they have gone with a message."""
    with contextlib.suppress(OSError):
        _file(game).unlink()


def _file(game: Game) -> Path:
    return data_folder("asset-notes", "1") / f"{game.id}.json"


def _read(game: Game) -> _Notes:
    try:
        return msgspec.json.decode(_file(game).read_bytes(), type=_Notes)
    except (OSError, ValueError, msgspec.DecodeError):
        return _Notes()
