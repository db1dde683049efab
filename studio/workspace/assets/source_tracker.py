"""Remembers where dropped files came from, for as long as the game is open."""

import contextlib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from studio.workspace.assets.import_write import ImportTarget, digest_in, digest_of
from studio.workspace.assets.inventory import Stamp, stamp_of


class _Copy(NamedTuple):
    target: ImportTarget
    stamp: Stamp | None
    """The original's stamp, when it was last looked at."""
    digest: bytes | None
    """The digest of what was put into the game."""


class SourceTracker:
    """The originals of the files that were added. Its calls block."""

    def __init__(self, game: Path, watch: Callable[[Collection[Path]], None]) -> None:
        self._game, self._watch = game, watch
        self._copies: dict[str, _Copy] = {}

    @property
    def has_any(self) -> bool:
        return bool(self._copies)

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
        return targets, kept


def _stamp(target: ImportTarget) -> Stamp | None:
    with contextlib.suppress(OSError):
        return stamp_of(target.item.original.lstat()) if target.item.original else None
    return None
