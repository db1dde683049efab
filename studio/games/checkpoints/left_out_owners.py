"""Remembers which left-out paths came during a step. No checkpoint holds them, so no log tells.

That decides what is worth the last of the disk, and what a rewind offers to delete. It does not
show who made them.
"""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from studio.games.checkpoints.exclusions import LeftOut
from studio.games.checkpoints.storage.store_folder import replace_file

Owners = dict[bytes, tuple[int, ...] | None]
"""For each path, its stamp if it came during a step, or else None."""

_FILE = "left-out"


def load(store: Path) -> Owners:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode((store / _FILE).read_bytes(), type=Owners)
    return {}


def with_owners(
    store: Path, left_out: list[LeftOut], is_in_step: Callable[[str, bool], bool]
) -> list[LeftOut]:
    """Mark what came during a step, and remember it. Its stamp shows if it changes later."""
    known, marked = load(store), []
    for each in left_out:
        stamp = known.get(os.fsencode(each.path), ())
        came = stamp is not None and (stamp == each.stamp or is_in_step(each.path, not stamp))
        marked.append(each._replace(came_in_step=came))
    now = {os.fsencode(each.path): each.stamp if each.came_in_step else None for each in marked}
    if now != known:
        replace_file(store / _FILE, msgspec.msgpack.encode(now))
    return marked
