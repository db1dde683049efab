"""Reads the checks of a game, or of a copy of it."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.records import recording
from studio.base.records.checks import CHECKS_FOLDER
from studio.base.text import one_line, whole_text
from studio.files.game_files import GameFiles, decode, join
from studio.runtimes.detect import runtime_for

MAX_CHECKS = 100
MAX_FILES = 300
MAX_FILE_BYTES = 256 * 1024
MAX_BYTES = 4 << 20
MAX_RECORDING_BYTES = 16 << 20
_MAX_DEPTH = 3


class CheckSet(NamedTuple):
    files: Mapping[str, str]
    """The text of the checks, and of what lies beside them, by the path in their folder."""
    suffix: str
    too_big: frozenset[str] = frozenset()
    """The files that are past the limit. Each stands in `files` with no text."""

    @property
    def names(self) -> list[str]:
        checks = (path for path in self.files if path.endswith(self.suffix) and "/" not in path)
        return sorted(filter(None, (path.removesuffix(self.suffix) for path in checks)))

    def pick(self, names: Sequence[str]) -> list[str]:
        """Return these checks, or with none all. A name may also be given as its file's path."""
        bare = [name.rpartition("/")[2].removesuffix(self.suffix) for name in names]
        for name in bare:
            if name not in self.names:
                known = f"It has: {', '.join(self.names)}." if self.names else "It has no checks."
                message = f"The game has no check “{one_line(name)[:80]}”."
                raise StudioError(message, known, code="no_check")
        return list(dict.fromkeys(bare)) or self.names

    def source_of(self, name: str) -> dict[str, str]:
        """Return a check's file, and each file beside it that it names, directly or not."""
        found, waiting = {}, [name + self.suffix]
        while waiting:
            path = waiting.pop()
            found[path] = text = self.files[path]
            waiting += [
                other
                for other in self.files
                if other not in found and other.rpartition("/")[2] in text
            ]
        return found


def read_checks(folder: Path, may_read: Callable[[str], bool]) -> CheckSet:
    """Read the folder of checks, as far as it `may_read`. Blocks, and raises StudioError."""
    game, suffix = GameFiles(folder), runtime_for(folder).check_suffix
    kinds = (os.path.splitext(suffix)[1], ".json", ".mjs")
    files, too_big, folders = {}, set(), [""]
    while folders:
        listing = game.listing(join(CHECKS_FOLDER, inner := folders.pop()))
        if inner.count("/") < _MAX_DEPTH - 1:
            folders += [join(inner, name) for name in listing.folders if _is_visible(name)]
        for path in (join(inner, name) for name in listing.files if _is_visible(name)):
            if not path.endswith(kinds) or not may_read(join(CHECKS_FOLDER, path)):
                continue
            if (data := game.read(join(CHECKS_FOLDER, path), MAX_FILE_BYTES + 1)) is None:
                continue
            if len(data) > MAX_FILE_BYTES:
                too_big.add(path)
            files[path] = "" if path in too_big else decode(data)
            if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_BYTES:
                raise _too_much(f"over {MAX_FILES} scripts, or over {MAX_BYTES >> 20} MiB of them")
    files |= _recordings(game, files, may_read)
    found = CheckSet(files, suffix, frozenset(too_big))
    if len(found.names) > MAX_CHECKS:
        raise _too_much(f"{len(found.names)} checks, and the limit is {MAX_CHECKS}")
    return found


def _recordings(
    game: GameFiles, scripts: Mapping[str, str], may_read: Callable[[str], bool]
) -> dict[str, str]:
    """Read the recordings that a script names. The others cost nothing, however many they are."""
    found: dict[str, str] = {}
    for name in game.listing(recording.RECORDINGS_FOLDER).files:
        path = join(recording.RECORDINGS_FOLDER, name)
        is_named = name.endswith(recording.SUFFIX) and any(name in t for t in scripts.values())
        if is_named and _is_visible(name) and may_read(path):
            data = game.read(path, recording.MAX_FILE_BYTES + 1) or b""
            found[path.removeprefix(f"{CHECKS_FOLDER}/")] = decode(data)
        if sum(map(len, found.values())) > MAX_RECORDING_BYTES:
            raise _too_much(f"checks that play over {MAX_RECORDING_BYTES >> 20} MiB of recordings")
    return found


def _is_visible(name: str) -> bool:
    """Leave out what macOS and editors keep beside a file, and names that are not text."""
    return not name.startswith(".") and name == whole_text(name) == one_line(name)


def _too_much(what: str) -> StudioError:
    message = f"The game’s “{CHECKS_FOLDER}” folder holds {what}."
    return StudioError(message, "Merge or remove some.", code="bad_checks")
