"""Remembers whose each left-out path is. No checkpoint holds these, so the log cannot tell."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from studio.games.checkpoints.exclusions import LeftOut
from studio.games.checkpoints.storage.store_folder import replace_file

Owners = dict[bytes, tuple[int, ...] | None]
"""For each path, its stamp if it is the agent's, or None if it is the creator's."""

_FILE = "left-out"


def load(store: Path) -> Owners:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode((store / _FILE).read_bytes(), type=Owners)
    return {}


def with_owners(
    store: Path, left_out: list[LeftOut], is_agents: Callable[[str, bool], bool]
) -> list[LeftOut]:
    """Mark what the agent made, and remember it. Its stamp shows if the creator changes it."""
    known, marked = load(store), []
    for each in left_out:
        stamp = known.get(os.fsencode(each.path), ())
        is_theirs = stamp is not None and (stamp == each.stamp or is_agents(each.path, not stamp))
        marked.append(each._replace(is_agents=is_theirs))
    now = {os.fsencode(each.path): each.stamp if each.is_agents else None for each in marked}
    if now != known:
        replace_file(store / _FILE, msgspec.msgpack.encode(now))
    return marked
