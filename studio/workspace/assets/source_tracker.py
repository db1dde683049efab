"""Remembers where dropped files came from, for as long as the game is open."""

import contextlib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from studio.workspace.assets.import_write import ImportTarget, digest_in, digest_of
from studio.workspace.assets.inventory import Stamp, stamp_of


class _Copy(NamedTuple):
    berth: ImportTarget
    stamp: Stamp | None
    """Of the original, when it was last looked at."""
    digest: bytes | None
    """Of what was put into the game."""


class SourceTracker:
    """Its calls block."""

    def __init__(self, game: Path, watch: Callable[[Collection[Path]], None]) -> None:
        self._game, self._watch = game, watch
        self._copies: dict[str, _Copy] = {}

    @property
    def has_any(self) -> bool:
        return bool(self._copies)

    def follow(self, berths: Sequence[ImportTarget]) -> None:
        """These have just been put into the game."""
        copies = dict(self._copies)
        for berth in berths:
            copies.pop(berth.path, None)
            if berth.parcel.original:
                stamp, digest = _stamp(berth), digest_in(self._game, berth.path)
                is_current = digest_of(berth.parcel) == digest  # Or it was saved meanwhile.
                copies[berth.path] = _Copy(berth, stamp if is_current else None, digest)
        self._copies = copies
        self._watch([original for c in copies.values() if (original := c.berth.parcel.original)])

    def saved_again(self) -> dict[str, Stamp]:
        """One that is missing or empty is in the middle of being saved."""
        stamps = ((path, _stamp(copy.berth), copy.stamp) for path, copy in self._copies.items())
        return {path: now for path, now, before in stamps if now and now[0] and now != before}

    def take_saved(self) -> tuple[list[ImportTarget], list[str]]:
        """Those to copy again, and the paths that would lose a change made in the game."""
        berths, kept = [], []
        for path, stamp in self.saved_again().items():
            copy = self._copies[path] = self._copies[path]._replace(stamp=stamp)
            in_game, original = digest_in(self._game, path), digest_of(copy.berth.parcel)
            if in_game is None or original in (None, in_game):
                continue
            if in_game == copy.digest:
                berths.append(copy.berth)
            else:
                kept.append(path)
        return berths, kept


def _stamp(berth: ImportTarget) -> Stamp | None:
    with contextlib.suppress(OSError):
        return stamp_of(berth.parcel.original.lstat()) if berth.parcel.original else None
    return None
