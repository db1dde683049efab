"""Remembers where dropped files came from, also after a restart."""

import contextlib
import os
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.games.library import Game
from studio.sandbox.host.locations import locations
from studio.workspace.assets.import_scan import IncomingFile, open_original
from studio.workspace.assets.import_write import ImportTarget, digest_in, digest_of
from studio.workspace.assets.inventory import Stamp, stamp_of


class _Copy(NamedTuple):
    target: ImportTarget
    stamp: Stamp | None
    """The original's stamp, when it was last looked at."""
    digest: bytes | None
    """The digest of what was put into the game."""


class _StoredCopy(msgspec.Struct):
    path: bytes
    original: bytes
    stamp: Stamp | None
    digest: bytes | None


def sources_file(game: Game) -> Path:
    return Path(locations().data, "asset-sources", "1", game.id)


class SourceTracker:
    """The originals of the files that were added. Its calls block."""

    def __init__(
        self, game: Path, watch: Callable[[Collection[Path]], None], file: Path | None = None
    ) -> None:
        """With a `file`, they are kept there. Failing to keep them fails nothing else."""
        self._game, self._watch, self._file = game, watch, file
        self._loaded: dict[str, _Copy] | None = None

    @property
    def has_any(self) -> bool:
        """Whether any is being tracked. This alone does not block."""
        return bool(self._loaded)

    @property
    def _copies(self) -> dict[str, _Copy]:
        if self._loaded is None:
            self._loaded = _load(self._file) if self._file else {}
        return self._loaded

    @_copies.setter
    def _copies(self, copies: dict[str, _Copy]) -> None:
        self._loaded = copies
        if self._file:
            _save(self._file, copies)

    def resume(self) -> None:
        """Track again the originals that were tracked when the game was last open."""
        if originals := [o for c in self._copies.values() if (o := c.target.item.original)]:
            self._watch(originals)

    def follow(self, targets: Sequence[ImportTarget]) -> None:
        """Start tracking the originals of files that have just been put into the game."""
        copies = dict(self._copies)
        for target in targets:
            copies.pop(target.path, None)
            if target.item.original:
                stamp, digest = _stamp(target), digest_in(self._game, target.path)
                is_current = digest_of(target.item) == digest  # Or it was saved meanwhile.
                copies[target.path] = _Copy(target, stamp if is_current else None, digest)
        self._copies = copies
        self._watch([original for c in copies.values() if (original := c.target.item.original)])

    def rename(self, old: str, new: str) -> None:
        """Go on tracking the original of a file that has been renamed."""
        if copy := self._copies.get(old):
            others = {path: each for path, each in self._copies.items() if path != old}
            self._copies = others | {new: copy._replace(target=copy.target._replace(path=new))}

    def saved_again(self) -> dict[str, Stamp]:
        """Find the originals that have changed. A missing or empty one is still being saved."""
        stamps = ((path, _stamp(copy.target), copy.stamp) for path, copy in self._copies.items())
        return {path: now for path, now, before in stamps if now and now[0] and now != before}

    def take_saved(self) -> tuple[list[ImportTarget], list[str]]:
        """Return the files to copy again, and the paths that would lose a change in the game."""
        targets, kept = [], []
        for path, stamp in self.saved_again().items():
            copy = self._copies[path] = self._copies[path]._replace(stamp=stamp)
            in_game, original = digest_in(self._game, path), digest_of(copy.target.item)
            if in_game is None or original in (None, in_game):
                continue
            if in_game == copy.digest:
                targets.append(copy.target)
            else:
                kept.append(path)
        if self._file and not targets:  # Or `follow` saves, once they have been copied.
            _save(self._file, self._copies)
        return targets, kept


def _stamp(target: ImportTarget) -> Stamp | None:
    with contextlib.suppress(OSError):
        return stamp_of(target.item.original.lstat()) if target.item.original else None
    return None


def _load(file: Path) -> dict[str, _Copy]:
    try:
        stored = msgspec.json.decode(file.read_bytes(), type=list[_StoredCopy])
    except (OSError, msgspec.DecodeError):
        return {}
    copies = {}
    for each in stored:
        path, original = os.fsdecode(each.path), Path(os.fsdecode(each.original))
        size = each.stamp[0] if each.stamp else 0
        item = IncomingFile(path, original.name, size, partial(open_original, original), original)
        copies[path] = _Copy(ImportTarget(item, path, "the same"), each.stamp, each.digest)
    return copies


def _save(file: Path, copies: dict[str, _Copy]) -> None:
    stored = [
        _StoredCopy(os.fsencode(path), os.fsencode(original), copy.stamp, copy.digest)
        for path, copy in copies.items()
        if (original := copy.target.item.original)
    ]
    with contextlib.suppress(StudioError):
        write_whole(file, msgspec.json.encode(stored))
